package search

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/disk"
	"acpd/internal/gitconfig"
	"acpd/toolbridge"
)

// maxGitFile bounds the files of git's that are read whole.
const maxGitFile = 4 << 20

// ignoreFile is one file of rules, linked to those that it overrides. It
// never changes, so goroutines share it. A nil one excludes nothing.
type ignoreFile struct {
	dir   string
	rules []rule
	outer *ignoreFile
}

// with adds the rules in the file at path, which apply under dir.
func (f *ignoreFile) with(dir, path string) *ignoreFile {
	var rules []rule
	for line := range strings.Lines(strings.TrimPrefix(readGitFile(path), "\uFEFF")) {
		if r, ok := parseRule(line); ok {
			rules = append(rules, r)
		}
	}
	if len(rules) == 0 {
		return f
	}
	slices.Reverse(rules) // the last one that matches decides
	return &ignoreFile{dir: dir, rules: rules, outer: f}
}

// excludes does not look at the folders above path. The walk never enters an
// excluded one, which is why, as in git, nothing inside can be included again.
func (f *ignoreFile) excludes(path, name string, isDir bool) bool {
	for ; f != nil; f = f.outer {
		for i := range f.rules {
			if r := &f.rules[i]; r.matches(path[len(f.dir):], name, isDir) {
				return !r.negated
			}
		}
	}
	return false
}

// ignoresAbove gathers the rules that reach a folder from above: from the top
// of its repository or, if it is in none, from the top of the workspace.
func ignoresAbove(root string, ws toolbridge.Workspace) (ignores *ignoreFile) {
	var dirs []string // innermost first
	for dir := filepath.Clean(root); ; dir = filepath.Dir(dir) {
		dirs = append(dirs, asFolder(dir))
		if disk.IsRepositoryTop(dir) {
			ignores = repositoryIgnores(asFolder(dir))
			break
		}
		if dir == filepath.Dir(dir) {
			dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !ws.Contains(dir) })
			break
		}
	}
	for _, dir := range slices.Backward(dirs) {
		if dir != root {
			ignores = ignores.with(dir, dir+".gitignore")
		}
	}
	return ignores
}

// repositoryIgnores starts afresh: no rule reaches into a nested repository.
func repositoryIgnores(top string) *ignoreFile {
	follow := func(from, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	gitDir := top + ".git"
	// In a submodule or linked worktree, .git is a file that names the real folder.
	if target, ok := strings.CutPrefix(readGitFile(gitDir), "gitdir:"); ok {
		gitDir = follow(top, target)
		gitDir = follow(gitDir, readGitFile(filepath.Join(gitDir, "commondir")))
	}
	config, _ := gitconfig.Read(gitconfig.Location{Dir: top}) // without it, the default file applies
	var ignores *ignoreFile
	for _, path := range []string{config.GetExcludesFile(top), filepath.Join(gitDir, "info", "exclude")} {
		if target, err := filepath.EvalSymlinks(path); err == nil { // unlike .gitignore, these may be links
			ignores = ignores.with(top, target)
		}
	}
	return ignores
}

// readGitFile takes anything but a readable, regular file to be empty.
func readGitFile(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
