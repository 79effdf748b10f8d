package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy is what one command may do, besides reading and using temporary files. Its paths are absolute, and need not exist.
type Policy struct {
	// Roots are the workspace. They, build caches and [Settings.Writable] may be changed.
	Roots []string
	// ReadOnly may not be changed, created, replaced or moved.
	ReadOnly []string
	// Hidden may not be read either.
	Hidden []string
	// Stores are hidden too. Where the backend can, a file among them reads as
	// empty, since some programs do not start if a file such as ~/.npmrc is unreadable.
	Stores []string
	// Readable must stay in sight, even inside Hidden or Stores.
	Readable []string
	// LookOnly leaves nothing writable but temporary files.
	LookOnly bool
	// Network opens the host's network.
	Network bool
}

type access string

const (
	hidden   access = "hidden"
	readOnly access = "read-only"
	writable access = "writable"
)

// layout is a policy worked out against the disk.
type layout struct {
	// rules are by real path. The nearest one above a path decides, and with none it is read-only.
	rules map[string]access
	// emptied holds the hidden paths that should read as empty files.
	emptied []string
	// temp is the folder for temporary files.
	temp              string
	lookOnly, network bool
}

func newLayout(p Policy, extra []string, env environ, temp string) layout {
	l := layout{rules: map[string]access{}, emptied: p.Stores, temp: temp, lookOnly: p.LookOnly, network: p.Network}
	var links []string // on the way to what is protected
	protect := func(paths []string, a access) {
		for _, path := range paths {
			place := resolve(path)
			l.rules[place.path], links = a, append(links, place.links...)
		}
	}
	protect(slices.Concat(p.ReadOnly, gitDirs(p.ReadOnly)), readOnly)
	protect(slices.Concat(p.Hidden, p.Stores), hidden)
	if !p.LookOnly {
		l.grant(p.Roots, slices.Concat(extra, caches(env)))
	}
	for path := range l.rules {
		if l.isInside(path, hidden) {
			delete(l.rules, path)
		}
	}
	for _, path := range p.Readable {
		if path = resolve(path).path; l.at(path) != writable {
			l.rules[path] = readOnly
		}
	}
	// A workspace may be the home directory, whose start-up files run unconfined.
	if home := env.get("HOME"); filepath.IsAbs(home) {
		l.freeze(resolve(home).path, func(name string) bool {
			return strings.HasPrefix(name, ".") || name == "bin" || name == "Library"
		})
	}
	// No backend can hold a link in place, except by holding the folder that it is in.
	for _, link := range links {
		l.freeze(filepath.Dir(link), nil)
	}
	// A grant inside another adds nothing, and a running command could swap its path for a link.
	maps.DeleteFunc(l.rules, func(path string, a access) bool { return a == writable && l.at(filepath.Dir(path)) == writable })
	l.rules[temp] = writable
	return l
}

// grant makes the roots writable, and those other paths that are safe, which it creates if need be.
func (l layout) grant(roots, others []string) {
	protected := layout{rules: maps.Clone(l.rules)}
	var granted []string
	for _, path := range slices.Concat(roots, others) {
		granted = append(granted, resolve(path).path)
	}
	for _, root := range granted[:len(roots)] {
		if _, taken := l.rules[root]; !taken {
			l.rules[root] = writable
		}
	}
	for _, path := range others {
		place := resolve(path)
		_, taken := protected.nearest(place.path)
		// An earlier command could have made such a link, to have its target opened up now.
		planted := slices.ContainsFunc(place.links, func(link string) bool { return anyHolds(granted, link) })
		if !taken && !planted && (exists(place.path) || os.MkdirAll(place.path, 0o700) == nil) {
			l.rules[place.path] = writable
		}
	}
}

// freeze fixes which entries a writable folder has. They stay writable inside, unless withheld.
func (l layout) freeze(dir string, withheld func(name string) bool) {
	if l.at(dir) != writable {
		return
	}
	l.rules[dir] = readOnly
	for _, path := range entries(dir) {
		if _, ruled := l.rules[path]; !ruled && (withheld == nil || !withheld(filepath.Base(path))) {
			l.rules[path] = writable
		}
	}
}

// paths lists the ruled paths, each after those above it.
func (l layout) paths() []string { return slices.Sorted(maps.Keys(l.rules)) }

func (l layout) at(path string) access {
	a, _ := l.nearest(path)
	return a
}

func (l layout) nearest(path string) (_ access, ruled bool) {
	for _, place := range slices.Backward(append(ancestors(path), path)) {
		if a, ok := l.rules[place]; ok {
			return a, true
		}
	}
	return readOnly, false
}

func (l layout) isInside(path string, a access) bool {
	return slices.ContainsFunc(ancestors(path), func(dir string) bool { return l.rules[dir] == a })
}

// movable lists the writable folders above protected paths, each after those
// above it. A command that renamed one would take the protected path along.
func (l layout) movable() (dirs []string) {
	for path, a := range l.rules {
		if a != writable {
			dirs = append(dirs, slices.DeleteFunc(ancestors(path), func(dir string) bool { return l.at(dir) != writable })...)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// replacesTmp reports whether a backend that can should put the sandbox's own folder at /tmp.
func (l layout) replacesTmp() bool {
	_, ruled := l.nearest("/tmp")
	return l.temp != "" && !l.lookOnly && !ruled
}
