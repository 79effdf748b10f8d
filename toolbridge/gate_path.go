package toolbridge

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/disk"
	"acpd/internal/rule"
)

// names returns a path as it was given and where it leads. One that cannot be followed gets a name that nothing allows.
func names(path string) []string {
	target, _ := RealPath(path)
	return slices.Compact([]string{filepath.Clean(path), target})
}

func (g gate) read(path string) need {
	n, names := need{what: "read " + brief(g.Rel(path)), free: event.ModeBypass}, names(path)
	switch {
	case g.holds(g.Secrets, path) && !g.HoldsOutput(path):
		n.what, n.protected = n.what+", where acpd keeps secrets", true
	case g.Contains(path) || g.HoldsOutput(path) || g.isReadable(path):
		n.free = event.ModeDefault
	default:
		info, err := os.Stat(path)
		n.what += " outside the workspace"
		n.always = g.offerPath("Read", names[len(names)-1], err == nil && info.IsDir())
	}
	n.rule = restriction(func(e rule.Effect) *rule.Rule { return g.paths.Read(e, names...) })
	if n.rule == nil && !n.protected {
		n.rule = g.paths.Read(rule.Allow, names[len(names)-1])
	}
	return n
}

func (w Workspace) isReadable(path string) bool {
	target, err := RealPath(path)
	return err == nil && slices.ContainsFunc(w.Readable, func(dir string) bool { return disk.Within(dir, target) })
}

func (g gate) write(path string) need {
	n, names := need{what: "change " + brief(g.Rel(path)), free: event.ModeBypass, changes: true}, names(path)
	switch target := names[len(names)-1]; {
	case g.guards(path):
		n.what, n.protected = n.what+", one of git's or acpd's own files", true
	case g.Contains(path):
		n.free, n.always = event.ModeAcceptEdits, cmp.Or(g.offerPath("Edit", filepath.Dir(target), true), g.offerPath("Edit", target, false))
	default:
		n.what, n.always = n.what+" outside the workspace", g.offerPath("Edit", target, false)
	}
	// An edit shows the text around it, so what may not be read may not be edited.
	n.rule = restriction(func(e rule.Effect) *rule.Rule { return cmp.Or(g.paths.Edit(e, names...), g.paths.Read(e, names...)) })
	if n.rule == nil && !n.protected {
		n.rule = g.paths.Edit(rule.Allow, names[len(names)-1])
	}
	return n
}

// offerPath offers no folder that takes in the whole workspace or home.
func (g gate) offerPath(tool, target string, withContents bool) string {
	dir, _ := RealPath(g.Dir)
	home, _ := os.UserHomeDir()
	_, holdsWorkspace := under(target, dir)
	if !filepath.IsAbs(target) || withContents && (holdsWorkspace || leadsInto(home, target)) {
		return ""
	}
	return rule.ForPath(tool, dir, target, withContents)
}

// guards holds for git's and acpd's own files, under whatever name: a hook
// or setting written there would later run commands that nobody allowed.
func (w Workspace) guards(path string) bool {
	places := slices.Clone(w.Guarded)
	for _, name := range []string{".git", ".acpd"} {
		for _, root := range w.roots() {
			places = append(places, filepath.Join(root, name))
		}
		if slices.ContainsFunc(names(path), func(path string) bool { return passesThrough(w.belowRoot(path), name) }) {
			return true
		}
	}
	return w.holds(places, path)
}

// belowRoot cuts off the workspace's own place, which may well lie in a folder named .git.
func (w Workspace) belowRoot(path string) string {
	for _, root := range w.roots() {
		for _, name := range names(root) {
			if rel, ok := under(name, path); ok {
				return rel
			}
		}
	}
	return path
}

// holds reports whether a path leads into one of the places. One that the workspace itself lies in does not count.
func (w Workspace) holds(places []string, path string) bool {
	return slices.ContainsFunc(places, func(place string) bool {
		return leadsInto(path, place) && (!leadsInto(w.Dir, place) || !w.Contains(path))
	})
}

func passesThrough(path, name string) bool {
	return slices.ContainsFunc(strings.Split(path, string(filepath.Separator)), func(part string) bool { return strings.EqualFold(part, name) })
}

// Discloses reports whether the action's preview could quote a file that may not be read unasked.
func (w Workspace) Discloses(a Action) bool {
	g := w.gate()
	return slices.ContainsFunc(a.Access, func(access Access) bool {
		if access.Verb != Read && access.Verb != Write {
			return false
		}
		return slices.ContainsFunc(g.needs(Access{Verb: Read, Target: access.Target}), func(n need) bool {
			return !n.has(rule.Allow) && (n.rule != nil || n.free != event.ModeDefault)
		})
	})
}

// Detours returns where the action's paths really lead, for those that need
// consent because of a symbolic link. Its name may look harmless.
func (w Workspace) Detours(a Action) (targets []string) {
	g := w.gate()
	for _, access := range a.Access {
		if access.Verb != Read && access.Verb != Write {
			continue
		}
		needsConsent := slices.ContainsFunc(g.needs(access), func(n need) bool { return n.free == event.ModeBypass || n.has(rule.Ask) })
		if target, err := RealPath(access.Target); err == nil && target != access.Target && needsConsent {
			targets = append(targets, target)
		}
	}
	return targets
}
