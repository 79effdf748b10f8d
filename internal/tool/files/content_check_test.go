package files

import (
	"strings"
	"testing"
)

func TestWritesWithKnownDefectsAreRefused(t *testing.T) {
	const source, notebook = "a = 1\nb = 2\nc = 3\nd = 4\n", `{"cells": [{"source": ["plot(0)"]}]}`
	for _, c := range []struct{ name, before, after, expectedError string }{
		{"a.py", source, "a = 9\n# ... rest of the code unchanged ...\n", "in place of existing lines"},
		{"a.js", source, "a = 9\n  // Existing methods remain the same\n", "in place of existing lines"},
		{"a.jsx", source, "{/* ... existing code ... */}\nd = 9\n", "in place of existing lines"},
		{"a.md", source, "a = 9\n[Rest of the document omitted for brevity]\n", "in place of existing lines"},
		{"a.py", source, "# ... existing code ...\ne = 5\nf = 6\ng = 7\nh = 8\n", "in place of existing lines"},
		{"a.py", source, "1\ta = 1\n2\tb = 5\n3\tc = 3\n4\td = 4\n", "line number"},
		{"a.txt", source, "1\ta = 1\n2\tb = 5\n", "line number"},
		{"a.py", source, "a = 1\n2\tb = 5\nc = 3\nd = 4\n", "line number"},
		{"a.ipynb", notebook, strings.Replace(notebook, "(0)", `("done")`, 1), "valid JSON"},
		{"a.js", source, "separator = '\x00'\n", "U+0000"},

		{"a.py", source, "a = 9\n# Other code may call this at any time.\n", ""},
		{"a.py", source, "# Other methods\n# Keep the existing config\n# Existing users are migrated...\n", ""},
		{"a.js", source, "f({\n  ...rest,\n})\n", ""},
		{"a.py", source, source + "# Everything else is unchanged\n", ""},
		{"a.tsv", source, "1\tAda\n2\tGrace\n", ""},
		{"a.sql", "1\tAda\n", "1\tAda\n2\tGrace\n", ""},
		{"a.ipynb", "{broken\n", "{less broken\n", ""},
	} {
		patch := "*** Begin Patch\n*** Add File: " + c.name + "\n+" + strings.ReplaceAll(strings.TrimSuffix(c.after, "\n"), "\n", "\n+") + "\n*** End Patch"
		for _, args := range []any{writeArgs{c.name, c.after}, edit(c.name, c.before, c.after), patchArgs{patch}} {
			b := newBench(t)
			b.put(c.name, c.before)
			b.ok(readArgs{FilePath: c.name})
			if c.expectedError == "" {
				b.ok(args)
				continue
			}
			b.fails(args, c.expectedError)
			b.holds(c.name, c.before)
		}
	}
}
