// Package attribution decides whether a call made a change that a snapshot
// found around it. The user may have saved the file while the call ran, and no
// supported system tells an unprivileged process who wrote a file.
//
// A false positive lets /undo revert the user's work, while a false negative
// only makes it ask for force. So every rule requires positive evidence.
package attribution

import (
	"maps"
	"path/filepath"
	"slices"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/toolbridge"
)

// Change is a difference at the absolute, real Path.
type Change struct {
	Path string
	// RelativePath is Path relative to the workspace directory that contains it.
	RelativePath  string
	Before, After vault.State
	// ReadContents returns the contents of Before and After. Each is nil if it is absent or was not stored.
	ReadContents func() (before, after []byte)
	// MatchesGitIndex reports whether git's index has After at Path, or lacks Path if After is absent.
	MatchesGitIndex func() bool
	// IsBackdated is true if the modification time of After precedes the call.
	IsBackdated bool
	// IsIgnored is true if git's ignore rules match Path.
	IsIgnored bool
}

// operation is a set of kinds of change.
type operation uint8

const (
	opCreate operation = 1 << iota
	opDelete
	opModify
	opChmod

	opWrite = opCreate | opModify | opChmod
	opAny   = opWrite | opDelete
)

func (c Change) getOperation() operation {
	switch {
	case c.Before.Kind == vault.Absent:
		return opCreate
	case c.After.Kind == vault.Absent:
		return opDelete
	case c.Before.Kind == c.After.Kind && c.Before.Hash == c.After.Hash && c.Before.Mode != c.After.Mode:
		return opChmod
	}
	return opModify
}

// Evidence describes the changes that one call is expected to make.
type Evidence struct {
	// IsReadOnly is true if the call is known to write no file.
	IsReadOnly bool
	// NamedPaths are the absolute paths that the call's arguments may name.
	NamedPaths []string

	// files holds the operations expected at a path, and trees those at or under a path.
	files, trees map[string]operation
	rules        []func(Change) bool
	moves        []move
	// stagesFiles is true if the call may add the user's changes to git's index.
	stagesFiles bool
}

// move is an mv command. sources are its operands that existed before it ran, which may include its destination.
type move struct {
	sources      []string
	destinations map[string]operation
}

// ListMoveSources returns the sources of each mv command whose destination is or contains path.
func (e *Evidence) ListMoveSources(path string) (sources []string) {
	for _, m := range e.moves {
		if getTreeOperations(m.destinations, path) != 0 {
			sources = append(sources, m.sources...)
		}
	}
	return sources
}

func newEvidence() *Evidence {
	return &Evidence{files: map[string]operation{}, trees: map[string]operation{}}
}

// Explains reports whether the call is expected to have made change.
func (e *Evidence) Explains(change Change) bool {
	op := change.getOperation()
	return e.files[change.Path]&op != 0 || getTreeOperations(e.trees, change.Path)&op != 0 ||
		slices.ContainsFunc(e.rules, func(matches func(Change) bool) bool { return matches(change) })
}

// ListTargets returns the real paths that the call's arguments name as write targets, sorted.
func (e *Evidence) ListTargets() []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(e.files)), maps.Keys(e.trees))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// getTreeOperations returns the union of the operations that trees has for path and its ancestors.
func getTreeOperations(trees map[string]operation, path string) operation {
	ops := trees[path]
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		ops |= trees[dir]
	}
	return ops
}

// addTarget adds ops to targets for path itself and, if it is a symbolic link, for its target.
func addTarget(targets map[string]operation, path string, ops operation) {
	if dir, err := toolbridge.RealPath(filepath.Dir(path)); err == nil {
		targets[filepath.Join(dir, filepath.Base(path))] |= ops
	}
	if target, err := toolbridge.RealPath(path); err == nil {
		targets[target] |= ops &^ opDelete
	}
}
