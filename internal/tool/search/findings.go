package search

import (
	"slices"
	"strings"
	"sync"
)

// maxOutput bounds a result, in bytes.
const maxOutput = 30_000

// findings counts the paths that a walk finds, and keeps the text of those
// that sort first, so that memory is bounded and arrival order does not matter.
type findings struct {
	mu    sync.Mutex
	kept  []finding // sorted
	size  int       // of all kept text
	count int
}

// finding is whole lines of output about one path.
type finding struct{ path, text string }

// add counts path. It calls describe, outside the lock, only if the text may be shown.
func (f *findings) add(path string, describe func() string) {
	f.mu.Lock()
	f.count++
	wanted := f.size <= maxOutput || path < f.kept[len(f.kept)-1].path
	f.mu.Unlock()
	if !wanted {
		return
	}
	text := describe()

	f.mu.Lock()
	defer f.mu.Unlock()
	i, _ := slices.BinarySearchFunc(f.kept, path, func(k finding, path string) int { return strings.Compare(k.path, path) })
	f.kept, f.size = slices.Insert(f.kept, i, finding{path, text}), f.size+len(text)
	for last := len(f.kept) - 1; f.size-len(f.kept[last].text) > maxOutput; last-- {
		f.kept, f.size = f.kept[:last], f.size-len(f.kept[last].text)
	}
}

// render returns the lines that fit, how many paths they cover, and whether any were cut.
func (f *findings) render() (text string, paths int, cut bool) {
	var out strings.Builder
	for _, k := range f.kept {
		fits := k.text[:min(len(k.text), maxOutput-out.Len())]
		if fits = fits[:strings.LastIndexByte(fits, '\n')+1]; fits != "" {
			out.WriteString(fits)
			paths++
		}
	}
	return strings.TrimSuffix(out.String(), "\n"), paths, f.size > maxOutput
}
