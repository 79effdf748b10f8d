package chatstate

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"acpd/event"
)

// editedPaths remembers which files the session's tools have changed. A summary may forget some.
type editedPaths struct {
	dir   string
	edits int
	last  map[string]int // each path's latest edit
}

func (p *editedPaths) add(diffs []event.Diff) {
	for _, diff := range diffs {
		if p.last == nil {
			p.last = map[string]int{}
		}
		p.edits++
		p.last[diff.Path] = p.edits
	}
}

// lines returns the paths, latest first.
func (p *editedPaths) lines() []string {
	paths := slices.SortedFunc(maps.Keys(p.last), func(a, b string) int { return p.last[b] - p.last[a] })
	for i, path := range paths {
		if rel, err := filepath.Rel(p.dir, path); err == nil && filepath.IsLocal(rel) {
			path = rel
		}
		if strings.ContainsFunc(path, unicode.IsControl) {
			path = strconv.Quote(path)
		}
		paths[i] = path
	}
	return paths
}

// describe lists as many paths as fit in room bytes. If that is not all, they all go to a file in outputDir.
func (p *editedPaths) describe(room int, outputDir string) (string, error) {
	const heading, file = "Files that you have edited in this session, latest first:\n", "edited-files.txt"
	lines := p.lines()
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			more := fmt.Sprintf("[%d more; all are listed in %s]", len(lines)-i, filepath.Join(outputDir, file))
			return heading + strings.Join(append(lines[:i:i], more), "\n"), save(outputDir, file, strings.Join(lines, "\n"))
		}
	}
	return heading + strings.Join(lines, "\n"), nil
}
