package setup

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"acpd/internal/disk"
)

// Touched returns the rules that come into force once some files or folders are touched, whose links must have been
// followed: the library's whose globs match, and those of the folders on the way there. It also returns what it had to skip.
func (l *Loader) Touched(dir string, library *Library, paths []string) (rules []Rule, skipped []Item) {
	var folders []string
	for _, path := range paths {
		for _, folder := range foldersTo(library.Root, path) {
			if !disk.Within(folder, dir) && !slices.Contains(folders, folder) && l.mayHoldRules(folder, library.fallbackRuleNames) {
				folders = append(folders, folder)
			}
		}
	}
	all := library.Rules
	if folders != nil {
		s, err := l.begin(dir)
		if err != nil {
			return nil, nil // which stops every call, and each says so
		}
		s.readPolicy()
		s.library.Rules, s.library.Items = slices.Clone(library.Rules), nil
		for _, folder := range folders {
			s.readRulesIn(folder)
		}
		all = s.library.Rules
		skipped = slices.DeleteFunc(s.library.Items, func(item Item) bool { return !item.Faulty && item.Skipped != Untrusted })
	}
	for i, r := range all {
		if r.Globs == nil && i >= len(library.Rules) || slices.ContainsFunc(paths, r.covers) {
			rules = append(rules, r)
		}
	}
	return rules, skipped
}

// foldersTo returns those below top on the way to a path. What a dependency has to say is not the user's word.
func foldersTo(top, path string) (folders []string) {
	rel, err := filepath.Rel(top, path)
	if err != nil || !filepath.IsLocal(rel) || rel == "." {
		return nil
	}
	for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
		if slices.Contains([]string{"node_modules", "site-packages", ".git", codex, shared, grok, claude, acpd}, name) {
			break
		}
		top = filepath.Join(top, name)
		folders = append(folders, top)
	}
	return folders
}

// mayHoldRules spares most calls a look at the whole setup.
func (l *Loader) mayHoldRules(folder string, fallbackNames []string) bool {
	return l.files.folder(folder).find(append([]string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", claude, grok, shared, acpd}, fallbackNames...)...) != ""
}

// covers matches as .gitignore does: a pattern without a slash holds at any depth, and one for a folder takes in its contents.
func (r Rule) covers(path string) bool {
	rel, err := filepath.Rel(r.Dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return false
	}
	covered := false
	for _, glob := range r.Globs {
		glob, carves := strings.CutPrefix(glob, "!")
		if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		if name := filepath.ToSlash(rel); doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name) {
			covered = !carves
		}
	}
	return covered
}
