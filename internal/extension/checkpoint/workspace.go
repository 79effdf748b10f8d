package checkpoint

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"acpd/chatstate"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/toolbridge"
)

// workspace is where a session's changes are recorded and undone. Its paths are real ones.
type workspace struct {
	dir   string
	roots []string // dir, and the extra ones that lie in no other
	home  string   // acpd's
}

func newWorkspace(state chatstate.State, home string) workspace {
	w := workspace{dir: realPath(state.Dir), home: realPath(home)}
	dirs := []string{w.dir}
	for _, dir := range state.Settings.ExtraDirs {
		dirs = append(dirs, realPath(dir))
	}
	for i, dir := range dirs {
		// The session's own stays apart, or a folder above it that is too large would cost it its snapshots.
		if i == 0 || !slices.Contains(dirs[:i], dir) && !slices.ContainsFunc(dirs, func(other string) bool { return under(other, dir) }) {
			w.roots = append(w.roots, dir)
		}
	}
	return w
}

// covers reports whether an absolute path may be recorded and restored. Git's files and acpd's own never are.
func (w workspace) covers(path string) bool {
	return slices.ContainsFunc(w.roots, func(root string) bool {
		return under(root, path) && (!under(w.home, path) || under(w.home, root)) &&
			!slices.ContainsFunc(strings.Split(path[len(root):], string(filepath.Separator)), func(name string) bool { return strings.EqualFold(name, ".git") })
	})
}

// overlaps reports whether anything in a directory is in the workspace.
func (w workspace) overlaps(dir vault.Path) bool {
	return within(w.roots, string(dir)) || slices.ContainsFunc(w.roots, func(root string) bool { return under(string(dir), root) })
}

// name returns a path as the log holds it.
func (w workspace) name(path string) vault.Path {
	if rel, err := filepath.Rel(w.dir, path); err == nil && filepath.IsLocal(rel) {
		return vault.Path(filepath.ToSlash(rel))
	}
	return vault.Path(path)
}

// getRelativePath returns the absolute path relative to the root that contains it.
func (w workspace) getRelativePath(path string) string {
	for _, root := range w.roots {
		if under(root, path) {
			return strings.TrimPrefix(path[len(root):], string(filepath.Separator))
		}
	}
	return path
}

// path is the reverse of name. Its result is clean, but only covers says that it is safe.
func (w workspace) path(name vault.Path) string {
	if filepath.IsAbs(string(name)) {
		return filepath.Clean(string(name))
	}
	return filepath.Join(w.dir, string(name))
}

// meanings returns what a path may stand for: a link itself, and where it leads.
func meanings(path string) []string {
	return slices.Compact([]string{filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)), realPath(path)})
}

// under reports whether a clean path lies strictly inside dir.
func under(dir, path string) bool {
	const separator = string(filepath.Separator)
	return path != dir && strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

func realPath(path string) string {
	if target, err := toolbridge.RealPath(path); err == nil {
		return target
	}
	return path
}

// shown makes a name fit to be read.
func shown(name vault.Path) string {
	if !utf8.ValidString(string(name)) || strings.ContainsFunc(string(name), unicode.IsControl) {
		return strconv.Quote(string(name))
	}
	return string(name)
}
