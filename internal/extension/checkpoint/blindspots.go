package checkpoint

import (
	"os"
	"path/filepath"
	"slices"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/snapshot"
)

// blindSpots are what a command is known to have done, although it cannot be reversed.
type blindSpots struct {
	// Repositories are the directories whose .git it removed or moved.
	Repositories []vault.Path `json:"repositories,omitempty"`
	// Hidden are the ignored paths that it made while it changed the ignore rules.
	Hidden []vault.Path `json:"hidden,omitempty"`
}

func (b *blindSpots) add(w workspace, d snapshot.Difference) {
	for _, dir := range d.Repositories {
		b.Repositories = append(b.Repositories, w.name(dir))
	}
	for _, path := range d.Hidden[:min(len(d.Hidden), maxChanges)] {
		b.Hidden = append(b.Hidden, w.name(path))
	}
}

// unseen words the blind spots of some calls, as gaps.
func unseen(records []*record) (lines []string) {
	var repositories, hidden []string
	for _, r := range records {
		for _, dir := range r.blind.Repositories {
			repositories = append(repositories, shown(dir+"/.git"))
		}
		for _, path := range r.blind.Hidden {
			hidden = append(hidden, shown(path))
		}
	}
	say := func(text string, names []string) {
		if slices.Sort(names); len(names) > 0 {
			lines = append(lines, text+some(slices.Compact(names))+".")
		}
	}
	say("The history of a repository that a command removed or moved is not restored: ", repositories)
	say("A command changed the ignore rules, and these new paths stay, as they are ignored: ", hidden)
	return lines
}

// whyItStays names what keeps a directory from being removed, apart from the agent's changes, which are listed by themselves.
func (d *desk) whyItStays(dir string, entries []os.DirEntry, planned map[string]*outcome) string {
	var repository bool
	var others []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Name() == ".git" {
			repository = true
		} else if planned[path] == nil && !slices.ContainsFunc(d.ledger.byPath[d.workspace.name(path)], func(e *edit) bool { return !e.undone }) {
			others = append(others, shown(vault.Path(entry.Name())))
		}
	}
	switch {
	case repository && len(others) > 0:
		return "it holds a repository's .git, and files that are ignored or yours: " + some(others)
	case repository:
		return "it holds a repository's .git, which is never moved or deleted"
	case len(others) > 0:
		return "it holds files that are ignored or yours: " + some(others)
	}
	return ""
}
