package patch

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const body = `*** Add File: a b.txt
+one
+
+three
*** Update File: /abs/old.py
*** Move to: new.py
@@ class Outer
@@     def inner():
 kept
 
-removed
+added
@@
+last
*** End of File
*** Delete File: gone
`

const clean = "*** Begin Patch\n" + body + "*** End Patch\n"

func TestSlipsGiveWhatTheCleanPatchDoes(t *testing.T) {
	want := []Section{
		{Op: Add, Path: "a b.txt", Text: "one\n\nthree\n"},
		{Op: Update, Path: "/abs/old.py", MoveTo: "new.py", Hunks: []Hunk{
			{Anchors: []string{"class Outer", "    def inner():"}, Lines: []Line{{Kept, "kept"}, {Kept, ""}, {Removed, "removed"}, {Added, "added"}}},
			{Lines: []Line{{Added, "last"}}, AtEnd: true},
		}},
		{Op: Delete, Path: "gone"},
	}
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for _, input := range []string{
		clean,
		strings.TrimSpace(clean),
		"\uFEFF\n  " + clean + "\n\n",
		body + "*** End Patch",
		"```diff\n" + clean + "```\n",
		"<<EOF\n" + clean + "EOF",
		"```bash\napply_patch <<'PATCH'\n" + clean + "PATCH\n```",
		"%%bash\napply_patch <<\"EOF\"\n" + clean + "EOF\n",
		clean + "*** End Patch\n",
		swap("\n", "\r\n"),
		swap("\n \n", "\n\n", "\n+\n", "\n\n"),
		swap("\n*** ", "\n\n*** "),
		swap(" Patch\n", " patch ***\n", "File: ", "file:  ", "gone", "gone "),
		swap("*** Delete", "*** End Patch\n*** Begin Patch\n*** Delete"),
		swap("@@ class Outer", "@@ -1,3 +1,3 @@ class Outer", "inner():", "inner(): @@", "+one", "@@\n+one"),
	} {
		if got, err := Parse(input); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q\ngave %+v, %v", input, got, err)
		}
	}
}

func TestAPatchCanQuoteAPatch(t *testing.T) {
	got, err := Parse("*** Begin Patch\n*** Update File: f\n *** Delete File: x\n *** Move to: y\n @@\n-*** End Patch\n *** End of File\n*** End Patch")
	if want := []string{"*** Delete File: x", "*** Move to: y", "@@", "*** End Patch", "*** End of File"}; err != nil || len(got) != 1 || !slices.Equal(got[0].Hunks[0].Old(), want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	wrap := func(s string) string { return "*** Begin Patch\n" + s + "\n*** End Patch" }
	for input, want := range map[string]string{
		"":                   "is empty",
		wrap(""):             "is empty",
		"--- a/f\n+++ b/f\n": `line 1 of the patch, "--- a/f", should be "*** Begin Patch"`,

		"cd sub && apply_patch <<EOF\n" + clean + "EOF":     "line 1 ",
		"*** Begin Patch\n*** Add File: f\n+*** End Patch":  `line 3 of the patch, "+*** End Patch", is the last`,
		clean + "That is all.":                              "is the last",
		wrap("*** Rename File: f"):                          "line 2 ",
		wrap("*** Add File:"):                               "names no file",
		wrap("*** Add File: f\n+a\nb"):                      `line 4 of the patch, "b", should start with "+"`,
		wrap("*** Delete File: f\n-a"):                      "takes no lines",
		wrap("*** Update File: f\n@@\n a"):                  "no change",
		wrap("*** Update File: f\n-a\nb"):                   `line 4 of the patch, "b", should start with " "`,
		wrap("*** Update File: f\n*** Move to:"):            "one new path",
		wrap("*** Update File: f\n@@ -3,0 +4 @@\n+by line"): "by number alone",
	} {
		if _, err := Parse(input); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q\ngave %v, want %s", input, err, want)
		}
	}
}

// FuzzParse checks that what Parse accepts is complete, and holds no text that the input lacks.
func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add("<<EOF\r\n*** Update File: f\r\n@@ -1 +1 @@ x\n\n-a\n\\ No newline at end of file\n+b\n\n***\n*** End Patch\nEOF")
	f.Fuzz(func(t *testing.T, input string) {
		sections, err := Parse(input)
		if (err == nil) == (len(sections) == 0) {
			t.Fatalf("got %+v, %v", sections, err)
		}
		for _, s := range sections {
			if s.Path == "" || s.Op == Update && s.MoveTo == "" && !slices.ContainsFunc(s.Hunks, Hunk.Changes) {
				t.Errorf("%+v does nothing", s)
			}
			texts := append(strings.Split(s.Text, "\n"), s.Path, s.MoveTo)
			for _, h := range s.Hunks {
				if texts = slices.Concat(texts, h.Anchors, h.Old(), h.New()); len(h.Lines) == 0 {
					t.Errorf("%+v has an empty hunk", s)
				}
			}
			for _, text := range texts {
				if strings.Contains(text, "\n") || !strings.Contains(input, text) {
					t.Errorf("%q is not part of a line of the input", text)
				}
			}
		}
	})
}
