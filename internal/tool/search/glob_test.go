package search

import (
	"fmt"
	"strings"
	"testing"
)

func TestGlob(t *testing.T) {
	tr := newTree(t, map[string]string{
		".git/config": "", ".gitignore": "out/\n", ".ci/run": "", "main.go": "", "logo.png": "\x00",
		"a/x.go": "", "a/b/y.go": "", "a/b/y.md": "", "out/z.go": "",
	})
	tr.gives(globArgs{Pattern: "*"}, ".ci/", ".gitignore", "a/", "logo.png", "main.go")
	tr.gives(globArgs{Pattern: "**/*.go"}, "a/b/y.go", "a/x.go", "main.go")
	tr.gives(globArgs{Pattern: "./*/*.{go,md}", Path: "a"}, "a/b/y.go", "a/b/y.md")
	tr.gives(globArgs{Pattern: "a/*/"}, "a/b/")
	tr.gives(globArgs{Pattern: "a/x.go"}, "a/x.go")
	tr.gives(globArgs{Pattern: "out/*"}, "out/z.go")
	tr.gives(globArgs{Pattern: "**/z.go", IncludeIgnored: true}, "out/z.go")
	tr.gives(globArgs{Pattern: "**/z.go"}, "No paths match.", "Paths that git ignores were skipped; set include_ignored to search them.")
	tr.gives(globArgs{Pattern: "*.md", Path: "a"}, "No paths match. To look in every subfolder, use **/*.md")
	tr.gives(globArgs{Pattern: "{**/../..,..}/*", Path: "a"}, "No paths match.")
	tr.fails(globArgs{Pattern: "*.{go"}, "not a valid glob")
	tr.fails(globArgs{Pattern: "nowhere/*"}, "nowhere does not exist")
	tr.fails(globArgs{Pattern: "*", Path: "main.go"}, "is a file")
}

func TestLongResultsKeepThePathsThatSortFirst(t *testing.T) {
	tr := newTree(t, nil)
	var names []string
	for i := range 600 {
		names = append(names, fmt.Sprintf("%02d/%096d", i/20, i))
		tr.put(names[i], "x\n")
	}
	first := strings.Join(names[:maxOutput/100], "\n")
	tr.gives(globArgs{Pattern: "*/*"}, first, "", "Showing the first 300 of 600 paths. Narrow the pattern or the path.")
	tr.gives(grepArgs{Pattern: "x", FilesOnly: true}, first, "", "Showing the first 300 of 600 files. Narrow the pattern, path or glob.")
	tr.gives(grepArgs{Pattern: "x"}, strings.Join(names[:288], ":1:x\n")+":1:x", "",
		"Cut here, in file 288 of the 600 that match. Narrow the pattern, path or glob, or set files_only.")
}

func TestBracketsInNamesAndGlobsThatSelectNothing(t *testing.T) {
	tr := newTree(t, map[string]string{"app/[id]/[tab].tsx": "x\n"})
	tr.gives(globArgs{Pattern: "app/[id]/*.tsx"}, "app/[id]/[tab].tsx")
	tr.gives(grepArgs{Pattern: "x", Glob: "[tab].tsx"}, "app/[id]/[tab].tsx:1:x")
	tr.gives(grepArgs{Pattern: "x", Glob: "*.go,*.tsx"}, "No file matches the glob, so nothing was searched. Write it like *.{go,ts} or src/**.")
}
