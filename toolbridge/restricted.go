package toolbridge

import (
	"cmp"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/cmdline"
	"acpd/internal/disk"
	"acpd/internal/rule"
)

// Conceals returns the test for the files that a search of root must pass over, or nil if
// there are none. It takes a real path, which lies below where root leads.
// Such a search has been allowed, so it is shown what only root's own question was about.
func (w Workspace) Conceals(root string) func(path string) bool {
	g, given := w.gate(), names(root)
	target := given[len(given)-1]
	secrets := slices.DeleteFunc(realPaths(w.Secrets), func(secret string) bool { return !isBelow(target, secret) })
	if len(secrets) == 0 && !w.rules.RestrictsPaths(rule.Deny) && !w.rules.RestrictsPaths(rule.Ask) {
		return nil
	}
	asked := g.paths.Read(rule.Ask, given...)
	return func(path string) bool {
		path = filepath.FromSlash(path)
		both := slices.Compact([]string{path, given[0] + strings.TrimPrefix(path, target)})
		asks := g.paths.Read(rule.Ask, both...)
		return slices.Contains(secrets, path) || g.paths.Read(rule.Deny, both...) != nil || asks != nil && asks != asked
	}
}

// Fences are the limits that a sandbox must keep for a confined command. Their
// paths are absolute. A protected one may be a symbolic link, which must then stay as it is too.
type Fences struct {
	// Roots are where the workspace's directories really are.
	Roots []string
	// ReadOnly are files and folders that it must not change or create, even inside Roots.
	ReadOnly []string
	// Hidden are files and folders that it must not read either.
	Hidden []string
	// Stores are the user's credential stores, which it must not read, except for the files in Readable.
	Stores, Readable []string
}

// Fences returns those for a command. It may search the workspace, for what a rule denies.
func (w Workspace) Fences(command Access) Fences {
	f := Fences{Roots: realPaths(w.roots()), ReadOnly: slices.Clone(w.Guarded), Hidden: slices.Clone(w.Secrets)}
	for _, root := range f.Roots {
		f.ReadOnly = append(f.ReadOnly, filepath.Join(root, ".git"), filepath.Join(root, ".acpd"))
	}
	g := w.gate()
	g.fenceCredentialStores(&f, command)
	if !w.rules.RestrictsPaths(rule.Deny) || w.isFullyJudged(command, f.Roots) {
		return f
	}
	var places []rule.Place
	for _, place := range g.paths.Restricted() {
		if place.Depth >= 0 || place.InProject {
			places = append(places, place)
			continue
		}
		for _, root := range f.Roots { // a search of the whole disk would take minutes
			places = append(places, within(place, root)...)
		}
	}
	for path := range g.search(places, []rule.Effect{rule.Deny}, "node_modules") {
		if g.paths.Read(rule.Deny, path) != nil {
			f.Hidden = append(f.Hidden, path)
		} else if g.paths.Edit(rule.Deny, filepath.Dir(path)) == nil {
			f.ReadOnly = append(f.ReadOnly, path)
		}
	}
	return f
}

// isFullyJudged holds for a line of which the gate has seen every path. It needs no denied file
// hidden, and git diff would fail on a tracked one. A nested repository's config could run anything.
func (w Workspace) isFullyJudged(command Access, roots []string) bool {
	script := cmdline.Parse(command.Target, cmp.Or(command.Dir, w.Dir))
	nested := func(path string) bool {
		path, _ = RealPath(path)
		for ; !slices.Contains(roots, path); path = filepath.Dir(path) {
			if disk.IsRepositoryTop(path) || path == filepath.Dir(path) {
				return true
			}
		}
		return false
	}
	return command.Verb == Run && script.Opaque == "" && !nested(cmp.Or(command.Dir, w.Dir)) && !slices.ContainsFunc(script.Commands, func(c cmdline.Command) bool {
		return !c.Harmless || len(c.Trees) > 0 || slices.ContainsFunc(c.Operands, nested)
	})
}

// restrictedIn yields the paths in a folder that may not be touched unasked.
func (g gate) restrictedIn(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		dir, _ := RealPath(dir)
		for _, secret := range realPaths(g.Secrets) {
			if isBelow(dir, secret) && !yield(secret) {
				return
			}
		}
		var places []rule.Place
		for _, place := range g.paths.Restricted() {
			places = append(places, within(place, dir)...)
		}
		g.search(places, []rule.Effect{rule.Deny, rule.Ask}, "")(yield)
	}
}

// within returns the part of a place that lies in dir, if any.
func within(place rule.Place, dir string) []rule.Place {
	if disk.Within(dir, place.Path) {
		return []rule.Place{place}
	} else if isBelow(place.Path, dir) {
		return []rule.Place{{Path: dir, Depth: place.Depth}}
	}
	return nil
}

// search yields what exists at the places and has a rule with one of the effects, but not what lies in a folder that has one.
func (g gate) search(places []rule.Place, effects []rule.Effect, skipped string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen, stopped := map[string]bool{}, false
		for i, place := range places {
			if stopped || slices.Contains(places[:i], place) {
				continue
			}
			_ = filepath.WalkDir(place.Path, func(path string, entry fs.DirEntry, err error) error {
				if err != nil {
					return nil // what cannot be listed cannot be read by a command either
				}
				matches := slices.ContainsFunc(effects, func(e rule.Effect) bool { return g.paths.Read(e, path) != nil || g.paths.Edit(e, path) != nil })
				if matches && !seen[path] {
					if seen[path], stopped = true, !yield(path); stopped {
						return fs.SkipAll
					}
				}
				depth := strings.Count(path[len(place.Path):], string(filepath.Separator))
				if entry.IsDir() && (g.paths.Read(rule.Deny, path) != nil || depth == place.Depth || depth > 0 && (entry.Name() == ".git" || entry.Name() == skipped)) {
					return fs.SkipDir
				}
				return nil
			})
		}
	}
}

func isBelow(dir, path string) bool {
	rel, ok := under(dir, path)
	return ok && rel != "."
}

func realPaths(paths []string) (targets []string) {
	for _, path := range paths {
		if target, err := RealPath(path); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}
