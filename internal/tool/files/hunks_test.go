package files

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"acpd/internal/tool/files/patch"
	"acpd/internal/tool/files/textfile"
)

func patchOf(lines ...string) patchArgs {
	return patchArgs{"*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"}
}

func update(hunks string) patchArgs { return patchOf("*** Update File: f", hunks) }

const twins = "class A:\n  def run():\n    x\n  def stop():\n    x\nclass B:\n  def run():\n    x\n"

func TestHunksFindTheirPlace(t *testing.T) {
	const noNewline = "\n\\ No newline at end of file"
	for name, c := range map[string][3]string{
		"no @@":                   {"a\nb\nc\n", " a\n-b\n+B", "a\nB\nc\n"},
		"whole lines only":        {"ab\nb\n", "-b", "ab\n"},
		"an anchor":               {"f\nx\ng\nx\n", "@@ f\n-x\n+y", "f\ny\ng\nx\n"},
		"stacked partial anchors": {twins, "@@ class B\n@@ def run\n-    x\n+    y", strings.TrimSuffix(twins, "x\n") + "y\n"},
		"an anchor repeated":      {"f\na\nb\nc\n", "@@ f\n-a\n@@ f\n-c", "f\nb\n"},
		"an anchor in context":    {"a\nf\nx\n", "@@ f\n a\n f\n-x", "a\nf\n"},
		"context before anchor":   {"f\n}\ng\n}\n", "@@ g\n }\n+h", "f\n}\ng\n}\nh\n"},
		"context as an anchor":    {"f\nx\ng\nx\nh\nx\n", "@@\n g\n@@\n-x", "f\nx\ng\nh\nx\n"},
		"each of several":         {"x\nx\nx\n", "@@\n-x\n+1\n@@\n-x\n+2\n@@\n-x\n+3", "1\n2\n3\n"},
		"pinned by the next":      {"x\na\nx\n", "@@\n-x\n@@\n-a", "x\n"},
		"shared context":          {"a\nb\nc\n", "@@\n-a\n b\n@@\n b\n-c", "b\n"},
		"end of file":             {"x\na\nx\n", "-x\n+y\n*** End of File", "x\na\ny\n"},
		"near the end of file":    {"a\nx\n\n", "-x\n*** End of File", "a\n\n"},
		"insert at an anchor":     {"a\nb\n", "@@ a\n+x\n", "a\nx\nb\n"},
		"append, then edit":       {"a\n\nb\n", "@@\n+x\n\n@@\n-b\n+B", "a\n\nB\nx\n"},
		"an empty file":           {"", "+x", "x\n"},
		"to an empty file":        {"a\n", "-a", ""},
		"bare blank context":      {"a\nb\na\n\nb\n", " a\n\n-b", "a\nb\na\n\n"},
		"spacing after a hunk":    {"a\nb\n", "-a\n+A\n\n", "A\nb\n"},
		"exact beats loose":       {" x\nx\n", "-x\n+y", " x\ny\n"},
		"trailing blanks":         {"a  \nb\t\n", " a\n-b\n+c", "a  \nc\n"},
		"spaces for tabs":         {"f {\n\ta\n}\n", " f {\n-    a\n+    if {\n+        b\n }", "f {\n\tif {\n\t\tb\n}\n"},
		"context without a mark":  {"    a\n    b\n", "    a\n+    x\n    b", "    a\n    x\n    b\n"},
		"a space after the mark":  {"a\n    b\n", " a\n-     b\n+     c", "a\n    c\n"},
		"punctuation":             {"“a” – it’s\u00a0b\nx — y\n", " \"a\" - it's b\n-x - y\n+z", "“a” – it’s\u00a0b\nz\n"},
		"no final newline":        {"a\nb", "-b\n+c", "a\nc"},
		"append without one":      {"a\r\nb", " b\n+c", "a\r\nb\r\nc"},
		"add a final newline":     {"b\nb", "-b" + noNewline + "\n+b", "b\nb\n"},
		"drop the final newline":  {"a\n", "-a\n+a" + noNewline, "a"},
		"mixed endings, a mark":   {"\uFEFFa\r\nb\nc\r\n", "-a\n+A\n b\n+x\n c", "\uFEFFA\r\nb\nx\r\nc\r\n"},
		"UTF-16":                  {utf16LE("é\r\nb\r\n"), " é\n-b\n+ü", utf16LE("é\r\nü\r\n")},
		"Latin-1":                 {"caf\xe9\nb\n", " caf\uFFFD\n-b\n+c", "caf\xe9\nc\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.put("f", c[0])
			b.ok(update(c[1]), "Edited f")
			b.holds("f", c[2])
		})
	}
}

func TestHunksThatFailSayWhy(t *testing.T) {
	b := newBench(t)
	b.put("f", twins)
	for hunks, want := range map[string][]string{
		"-    x":                              {"hunk 1 fits f both at line 3 and at line 5", "4\t  def stop():"},
		"@@ def run():\n-    x":               {"both at line 3 and at line 8"},
		"@@ def run():\n+    y":               {"both at line 2 and at line 7"},
		"@@\n-class B:\n@@\n-class A:":        {"hunk 2 matches f at line 1", "file's order"},
		"@@\n-class B:\n@@ class A:\n+x":      {"only above"},
		"@@ class C:\n-  def stop():":         {`"class C:", is not in f`, "1\tclass A:"},
		"-class A:\n@@\n   def stop():\n-  y": {"hunk 2 are not in f", "first differs at line 5", "No file was changed"},
		"-1\tclass A:":                        {"line numbers"},
		"-  def halt():\n+  def stop():":      {"made already"},
		" class A:\n-def run():\n-x\n+y":      {"nested"},
	} {
		b.fails(update(hunks), want...)
	}
	b.holds("f", twins)
}

func TestSurprisesAreReported(t *testing.T) {
	b := newBench(t)
	b.put("f", "\ta\n")
	b.ok(update("-  a\n+  b\n@@\n+c"), "in whitespace", "added at the end")
	b.ok(update("-c\n+c"), "as it was")
	b.holds("f", "\tb\nc\n")
}

// A patch that was made from a text is either refused as ambiguous, or gives the text that it was made for.
func TestRandomPatchesNeverLandWrongly(t *testing.T) {
	random, applied := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		var before, after, hunks string
		skipping, kinds := true, 2+random.IntN(20)
		for range 1 + random.IntN(20) {
			line := fmt.Sprintln(random.IntN(kinds))
			if random.IntN(4) == 0 {
				before, after, skipping = before+line, after+line, true
				continue
			}
			if skipping {
				before, hunks, skipping = before+line, hunks+"@@\n-"+line, false
				continue
			}
			mark := " +-"[random.IntN(3)]
			if hunks += string(mark) + line; mark != '+' {
				before += line
			}
			if mark != '-' {
				after += line
			}
		}
		if hunks == "" {
			continue
		}
		got, err := patched(t, before, hunks)
		if err == nil && got != after || err != nil && !strings.Contains(err.Error(), "fits") {
			t.Fatalf("%q with\n%sgave %q, %v; want %q", before, hunks, got, err, after)
		}
		if err == nil {
			applied++
		}
	}
	if applied < 1500 {
		t.Errorf("only %d patches applied", applied)
	}
}

// patched applies hunks to a text in memory.
func patched(t *testing.T, text, hunks string) (string, error) {
	sections, err := patch.Parse(update(strings.TrimSuffix(hunks, "\n")).Input)
	if err != nil {
		return "", err
	}
	replacements, _, err := applyHunks(textfile.File{Text: text}, sections[0].Hunks)
	var out strings.Builder
	copied := 0
	for _, r := range replacements {
		if r.Start < copied || r.End < r.Start {
			t.Fatalf("the replacements are out of order: %+v", replacements)
		}
		out.WriteString(text[copied:r.Start] + r.New)
		copied = r.End
	}
	return out.String() + text[copied:], err
}

func FuzzHunks(f *testing.F) {
	f.Add(twins, "@@ class B\n@@ def run\n   def run():\n-\tx\n+\t\ty\n\n@@\n+z\n*** End of File")
	f.Add("a\n\n “b”", "@@\n a\n@@\n+x\n@@ a\n\n-\"b\"\n\\ No newline\n+c")
	f.Fuzz(func(t *testing.T, text, hunks string) { _, _ = patched(t, textfile.Plain(text), textfile.Plain(hunks)) })
}

func TestExactHunksTakeOnePass(t *testing.T) {
	var text strings.Builder
	var exact, loose []patch.Hunk
	for i := range 200_000 {
		if fmt.Fprintf(&text, "\tline %d\n", i); i%20 == 0 {
			exact = append(exact, patch.Hunk{Lines: []patch.Line{{Mark: patch.Removed, Text: fmt.Sprint("\tline ", i)}}})
			loose = append(loose, patch.Hunk{Lines: []patch.Line{{Mark: patch.Removed, Text: fmt.Sprint("line ", i)}}})
		}
	}
	p := &placer{text: text.String()}
	if all, err := p.placeAll(exact); len(all) != len(exact) || p.wasted > text.Len() {
		t.Errorf("placed %d with %d bytes searched in vain: %v", len(all), p.wasted, err)
	}
	p = &placer{text: text.String(), wasted: maxWasted - 10*text.Len()}
	if _, err := p.placeAll(loose); !strings.Contains(fmt.Sprint(err), "split the patch") {
		t.Errorf("got %v", err)
	}
}
