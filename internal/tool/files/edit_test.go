package files

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"acpd/event"
)

type editCase struct{ before, old, replacement, after string }

func runEdits(t *testing.T, cases map[string]editCase, says ...string) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.put("f", c.before)
			b.ok(edit("f", c.old, c.replacement), says...)
			b.holds("f", c.after)
		})
	}
}

func TestEditChangesOnlyTheBytesItMeansTo(t *testing.T) {
	runEdits(t, map[string]editCase{
		"CRLF":                     {"a\r\nb\r\nc\r\n", "a\nb", "a\nx", "a\r\nx\r\nc\r\n"},
		"CRLF in the arguments":    {"a\r\nb\r\n", "a\r\nb", "a\r\nx\r\ny", "a\r\nx\r\ny\r\n"},
		"CRLF, from a newline":     {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"CRLF, on the last line":   {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed":                    {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD\nE", "A\r\nb\nc\r\nD\r\nE\n"},
		"lone CR":                  {"a\rb\nc\n", "c", "x", "a\rb\nx\n"},
		"BOM":                      {"\uFEFFa\n", "a", "é", "\uFEFFé\n"},
		"UTF-16":                   {utf16LE("😀\r\nb\r\n"), "b", "é\nc", utf16LE("😀\r\né\r\nc\r\n")},
		"real U+FFFD":              {"a\uFFFD\n", "a\uFFFD", "\uFFFDé", "\uFFFDé\n"},
		"Latin-1, beside":          {"caf\xe9\nb\n", "b", "x", "caf\xe9\nx\n"},
		"Latin-1, across":          {"a(\"\xe9\", \"\xe8\")", "a(\"\uFFFD\", \"\uFFFD\")", "b(\"\uFFFD\", \"\uFFFD\")", "b(\"\xe9\", \"\xe8\")"},
		"Latin-1, deleted":         {"# caf\xe9\nb\n", "# caf\uFFFD\n", "", "b\n"},
		"Shift-JIS":                {"x = 1 // \x95\\\r\n", "1 // \uFFFD\\", "2 // \uFFFD\\", "x = 2 // \x95\\\r\n"},
		"GBK that passes as UTF-8": {"\xd2\xbb\xb6\xfe a", "һ\uFFFD\uFFFD a", "һ\uFFFD\uFFFD b", "\xd2\xbb\xb6\xfe b"},
	}, "Edited f at line")
}

func TestEditForgivesWhitespace(t *testing.T) {
	runEdits(t, map[string]editCase{
		"spaces for tabs": {
			"func f() {\n\tif a {\n\t\tb()\n\t}\n}\n",
			"    if a {\n        b()\n    }", "    if a {\n        for {\n            c()\n        }\n    }",
			"func f() {\n\tif a {\n\t\tfor {\n\t\t\tc()\n\t\t}\n\t}\n}\n",
		},
		"two spaces for a tab, one line": {"{\n\t\ta()\n}\n", "    a()", "    if b {\n      a()\n    }", "{\n\t\tif b {\n\t\t\ta()\n\t\t}\n}\n"},
		"tabs for two spaces":            {"a:\n  b: 1\n", "\tb: 1\n", "\tb:\n\t\tc: 1\n", "a:\n  b:\n    c: 1\n"},
		"dedented": {
			"class A:\n    def f():\n        pass\n", "def f():\n    pass", "def f():\n    if a:\n        b\n\ndef g():\n    pass",
			"class A:\n    def f():\n        if a:\n            b\n\n    def g():\n        pass\n",
		},
		"from the first word": {"\t\tif a {\n\t\t\tb\n\t\t}\n", "if a {\n            b\n        }", "if c {\n            d\n        }", "\t\tif c {\n\t\t\td\n\t\t}\n"},
		"from inside a line":  {"\tx := f(a,\n\t\tb) // c\n", "f(a,\n        b)", "g(a,\n        d)", "\tx := g(a,\n\t\td) // c\n"},
		"outdented":           {"a\n\t\tb\n\t\tc\n", "        b\n        c", "        b\n        c\n    d\ne", "a\n\t\tb\n\t\tc\n\td\ne\n"},
		"trailing blanks":     {"a  \r\n \r\nb\r\n", "a\n\nb", "a\n\nc", "a  \r\n \r\nc\r\n"},
		"invented blanks":     {"a\nb\n", "a \nb ", "a \nc", "a\nc\n"},
		"alignment":           {"\tA   int\n\tBcd int\n", "\tA int\n\tBcd int", "\tA int\n\tBcd bool", "\tA   int\n\tBcd bool\n"},
		"a tab in a string":   {"sep = \"\t\"; n = 1\n", `sep = "    "; n = 1`, `sep = "    "; n = 2`, "sep = \"\t\"; n = 2\n"},
		"between two changes": {`x = "a  b"; n = 1`, `x = "a b"; n = 1`, `y = "a b"; n = 2`, `y = "a  b"; n = 2`},
		"around a change":     {"\tA\tint\t// x\n", "  A int // x", "  A uint // x", "\tA\tuint\t// x\n"},
		"a gap inside a line": {"f(a,\tb)\n", "a, b", "a, c", "f(a,\tc)\n"},
		"block comment":       {"{\n\ta\n}", "    a", "    /*\n     * b\n     */\n    a", "{\n\t/*\n\t * b\n\t */\n\ta\n}"},
		"no final newline":    {"a\nb", "b\n", "c\n", "a\nc"},
		"deletion":            {"a\n\tb\n\tc\n", "  b\n", "", "a\n\tc\n"},
		"from a newline":      {"a\n\tb\n", "\n  b", "\n  c", "a\n\tc\n"},
		"not inside a word":   {"max = 1\n\tx = 1\n", "  x = 1", "  x = 2", "max = 1\n\tx = 2\n"},
	}, "whitespace")
}

func TestEditSaysWhyItRefuses(t *testing.T) {
	const source = "func total() int {\n\tsum := 0\n\treturn sum\n}\n"
	for name, c := range map[string]struct{ before, old, replacement, want string }{
		"one line differs": {source, "func total() int {\n\tsum := 1\n\treturn sum", "x", "first differs at line 2:\n1\tfunc total"},
		"a typo":           {source, "retrun sum", "x", "at line 3"},
		"nothing like it":  {source, "zzzz", "x", "Nothing in the file"},
		"already made":     {source, "func sum() int {", "func total() int {", "made already"},
		"line numbers":     {source, "2\t\tsum := 0\n3\t\treturn sum", "x", "line numbers"},
		"ambiguous":        {source, "sum", "x", "2 places in f. Add neighbouring lines to single one out, or set replace_all. The first matches:\n1\t"},
		"overlapping":      {"aaa", "aa", "b", "overlapping"},
		"loosely twice":    {"\ta\nb\n\t\ta\n", "  a", "x", "2 places in f if whitespace is ignored"},
		"nested otherwise": {"\ta\n\t\tb\n", "  a\n  b", "  a\n  c", "how its lines are nested"},
		"unclear outdent":  {"a\n\t\tb\n", "        b", "        b\n    c", "indentation is unclear"},
		"only whitespace":  {"\ta\n", "  a ", "  a", "changes nothing"},
		"the same":         {source, "sum", "sum", "are the same"},
		"empty":            {source, "", "x", "old_string is empty"},
		"blank":            {source, "   ", "x", "is not in f"},
		"empty file":       {"", "a", "b", "The file is empty"},
		"no-break space":   {"total\u00a0= 1\n", "total = 1", "x", "U+00A0"},
		"lone CRs":         {"a\rb\r", "a\nb", "x", "carriage returns"},
		"binary":           {"a\x00", "a", "b", "binary"},
		"damaged UTF-16":   {utf16LE("a") + "\x00\xd8", "a", "b", "damaged"},
		"UTF-8 in Latin-1": {"caf\xe9 a", " a", " é", "only ASCII"},
		"guessed accent":   {"caf\xe9 a", "café a", "b", "not UTF-8"},
		"invented U+FFFD":  {"caf\xe9 a", "\uFFFD a", "\uFFFD \uFFFD", "only ASCII"},
		"half a character": {"\x95\\", "\\", "/", "inside what may be one character"},
		"swapped unseen":   {"a=\xe9\nb=\xe8\n", "a=\uFFFD\nb=\uFFFD", "b=\uFFFD\na=\uFFFD", "smaller edits"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.put("f", c.before)
			b.fails(edit("f", c.old, c.replacement), c.want)
			b.holds("f", c.before)
		})
	}
}

func TestEditReplacesAllAndCreates(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\r\nb\na\n")
	result, err := b.run(editArgs{FilePath: "f", OldString: "a", NewString: "x\ny", ReplaceAll: true})
	b.must(err)
	b.holds("f", "x\r\ny\r\nb\nx\ny\n")
	if l := result.Locations; len(l) != 2 || l[0].Line != 1 || l[1].Line != 4 {
		t.Errorf("the locations are %v", l)
	}
	b.fails(edit("new", "a", "b"), "does not exist")
	b.ok(edit("new", "", "b\n"), "Created")
	b.holds("new", "b\n")
}

func TestEditReadsAgainAfterAsking(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\n")
	action, err := b.plan(edit("f", "a", "b"))
	b.must(err)
	diffs, err := action.Preview(b.ctx)
	b.must(err)
	if diffs[0] != (event.Diff{Path: b.ws.Abs("f"), Old: event.NewBlob("a\n"), New: event.NewBlob("b\n")}) {
		t.Errorf("the preview is %+v", diffs)
	}
	b.holds("f", "a\n")

	b.put("f", "user\na\n")
	result, err := action.Run(b.ctx, nil)
	b.must(err)
	b.holds("f", "user\nb\n")
	if result.Diffs[0].New.Value != "user\nb\n" || result.Locations[0].Line != 2 {
		t.Errorf("the result is %+v", result)
	}
}

func TestEditShowsOnlyTheChangedRegionsOfALargeFile(t *testing.T) {
	b := newBench(t)
	b.put("f", "mark\nmark\n"+numberedLines(50_000)+"mark\n")
	result, err := b.run(editArgs{FilePath: "f", OldString: "mark", NewString: "dark", ReplaceAll: true})
	b.must(err)
	if d := result.Diffs; len(d) != 2 || d[0].New.Value != "dark\ndark\n"+numberedLines(3) ||
		d[1].Old.Value != "line 49998;\nline 49999;\nline 50000;\nmark\n" {
		t.Errorf("the diffs are %.500v", d)
	} else if d[1].OldOffset != 49999 || d[1].NewOffset != 49999 {
		t.Errorf("the second region has the offsets %d and %d", d[1].OldOffset, d[1].NewOffset)
	}
}

// Any of these would take minutes if it compared each line with each other.
func TestEditCopesWithLargeRepetitiveFiles(t *testing.T) {
	b := newBench(t)
	b.put("f", strings.Repeat("\tsame\n\tsame\r\n", 50_000)+"\tend\n")
	block := strings.Repeat("  same\n", 20_000)
	b.fails(edit("f", block+"  other", "x"), "is not in f")
	b.fails(edit("f", block, "x"), "if whitespace is ignored")
	b.ok(edit("f", block+"  end", "  new\n"+block+"  END"), "whitespace")
	b.ok(editArgs{FilePath: "f", OldString: "same", NewString: "a\nb", ReplaceAll: true}, "100000 places")
}

// An edit quotes a random run of lines and changes one word. Whatever the
// file's form, the result must be the same file built with the other word.
func TestEditPropertyOnlyTheWordChanges(t *testing.T) {
	b := newBench(t)
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		pick := func(from ...string) string { return from[random.Intn(len(from))] }
		form := pick("utf-8", "bom", "utf-16", "legacy")
		count := 1 + random.Intn(12)
		target := random.Intn(count)
		first, last := random.Intn(target+1), target+random.Intn(count-target)
		indent := pick("\t", "  ") // as the model writes it

		var file, quoted string
		for i := range count {
			depth, word, blank := random.Intn(3), pick("}", "x = 1", "", "é 語"), pick("", "", " ")
			shown := word
			if form == "legacy" && word == "é 語" {
				word, shown = pick("\xe9 \x95\\", "\xe8 \x83\\"), "\uFFFD \uFFFD\\"
			}
			if i == target {
				word, shown = "OLD", "OLD"
			}
			ending := pick("\n", "\r\n")
			if i == count-1 && word != "" {
				ending = pick("", ending)
			}
			file += strings.Repeat("\t", depth) + word + blank + ending
			if first <= i && i <= last {
				quoted += strings.Repeat(indent, depth) + shown + blank + "\n"
			}
		}
		encode := func(s string) string {
			return map[string]string{"utf-8": s, "legacy": s, "bom": "\uFEFF" + s, "utf-16": utf16LE(s)}[form]
		}
		b.put("f", encode(file))
		if _, err := b.run(edit("f", quoted, strings.Replace(quoted, "OLD", "NEW", 1))); err != nil {
			t.Logf("editing %q in %q: %v", quoted, file, err)
			return false
		}
		b.holds("f", encode(strings.Replace(file, "OLD", "NEW", 1)))
		return true
	}
	b.must(quick.Check(property, &quick.Config{MaxCount: 300, Rand: rand.New(rand.NewSource(1))}))
}

func TestADiffSaysWhatItLeavesOut(t *testing.T) {
	b := newBench(t)
	b.put("f", strings.Repeat("old\n"+strings.Repeat("a line between\n", 500), 60))
	b.ok(readArgs{FilePath: "f"})
	result, err := b.run(editArgs{FilePath: "f", OldString: "old", NewString: "new", ReplaceAll: true})
	if b.must(err); len(result.Diffs) != 50 || !strings.Contains(result.Diffs[49].New.Value, "[10 more changes") {
		t.Errorf("%d regions are shown, the last as %q", len(result.Diffs), result.Diffs[len(result.Diffs)-1].New.Value)
	}
}
