package rule

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// Paths is a set's rules about files, tied to one workspace. Its methods take
// absolute paths, and look at no file, so a search can ask about thousands.
type Paths []pathRule

type pathRule struct {
	*Rule
	globs []glob
	// carves says that it was written !pattern, which takes paths out of the relative rules before it.
	carves, relative bool
}

// glob is a pattern below a fixed folder. Both are written with slashes, and base ends with one.
type glob struct {
	base, rest string
	native     string // base, as the system writes it
	loose      bool   // normalized and in lower case, to match any spelling
}

var errInvalidPath = errors.New(`is no valid path pattern; close every [ and {, or put \ before it`)

func (r *Rule) parsePath() (err error) {
	isValid := doublestar.ValidatePattern(r.pattern)
	if r.Effect != Allow && !strings.HasPrefix(r.pattern, "!") {
		if r.variants, err = listPathVariants(r.pattern); err == nil && !isValid {
			r.pattern = r.variants[0]
		}
		return err
	}
	if !isValid {
		return errInvalidPath
	}
	if len(r.pattern) > 2 && r.pattern[1] == ':' && (r.pattern[2] == '/' || r.pattern[2] == '\\') {
		return errors.New("must write a drive as in //c/Users/**")
	}
	return nil
}

// Paths ties the rules to a workspace, whose first directory is the session's. resolve follows symbolic links.
func (s Set) Paths(dirs []string, resolve func(string) (string, error)) (paths Paths) {
	realDir := sync.OnceValue(func() string { dir, _ := resolve(dirs[0]); return dir })
	for i := range s {
		r := &s[i]
		if !isAboutPaths(r.subject) {
			continue
		}
		for _, pattern := range r.listPatterns(realDir()) {
			paths = append(paths, newPathRule(r, pattern, dirs, realDir(), resolve))
		}
	}
	return paths
}

func newPathRule(r *Rule, pattern string, dirs []string, realDir string, resolve func(string) (string, error)) pathRule {
	p := pathRule{Rule: r}
	anchors, pattern := p.anchor(pattern, dirs, realDir)
	for _, anchor := range anchors {
		fixed, rest := pattern, ""
		if strings.ContainsAny(pattern, `*?[{\`) {
			fixed, rest = doublestar.SplitPattern(pattern)
		}
		// Were an allow rule to follow links below its anchor, one link in the project would widen it to any directory.
		followed, _ := resolve(filepath.Join(anchor, fixed))
		if r.Effect == Allow && !strings.HasPrefix(r.pattern, "//") && !strings.HasPrefix(r.pattern, "~") {
			followed, _ = resolve(anchor)
			followed = filepath.Join(followed, fixed)
		}
		for _, base := range slices.Compact([]string{filepath.Join(anchor, fixed), followed}) {
			if filepath.IsAbs(base) {
				p.globs = append(p.globs, newGlob(base, rest, r.Effect != Allow && !p.carves))
			}
		}
	}
	return p
}

// anchor returns the folders at which the rule's pattern begins, and the pattern from there.
func (p *pathRule) anchor(text string, dirs []string, realDir string) (anchors []string, pattern string) {
	pattern, p.carves = strings.CutPrefix(text, "!")
	if rest, absolute := strings.CutPrefix(pattern, "//"); absolute {
		if drive, below, _ := strings.Cut(rest, "/"); runtime.GOOS == "windows" && len(drive) == 1 {
			return []string{drive + `:\`}, cmp.Or(below, ".")
		}
		return []string{filepath.VolumeName(dirs[0]) + string(filepath.Separator)}, path.Clean(rest)
	}
	if rest, underHome := strings.CutPrefix(pattern+"/", "~/"); underHome {
		home, _ := os.UserHomeDir() // without one, the rule names nothing
		return []string{home}, path.Clean(rest)
	}
	if rest, underRoot := strings.CutPrefix(pattern, "/"); underRoot {
		return []string{cmp.Or(p.root, dirs[0])}, path.Clean(rest)
	}
	p.relative, pattern = true, path.Clean(pattern)
	if p.Effect == Allow {
		dirs = dirs[:1]
	} else if rel, err := filepath.Rel(p.root, realDir); err == nil && rel != "." && filepath.IsLocal(rel) {
		dirs = append(slices.Clip(dirs), p.root) // a project's restrictions also hold for a session in its subfolder
	}
	name := pattern
	if p.Effect != Allow {
		name = strings.TrimSuffix(name, "/**")
	}
	if !strings.Contains(name, "/") && name != "." && name != ".." { // as in .gitignore, at any depth
		pattern = "**/" + pattern
	}
	return dirs, pattern
}

func newGlob(base, rest string, loose bool) glob {
	g := glob{native: base, loose: loose}
	g.base, g.rest = g.fold(strings.TrimSuffix(filepath.ToSlash(base), "/")+"/"), g.fold(rest)
	return g
}

func (g glob) fold(text string) string {
	if g.loose {
		return strings.ToLower(normalizeText(text))
	}
	return text
}

// matches holds for all that lies in a matching folder, too.
func (g glob) matches(file string) bool {
	rel, below := strings.CutPrefix(g.fold(filepath.ToSlash(file))+"/", g.base)
	if !below || g.rest == "" {
		return below
	}
	if rel = strings.TrimSuffix(rel, "/"); rel == "" {
		return g.rest == "**"
	}
	return doublestar.MatchUnvalidated(g.rest, rel) || doublestar.MatchUnvalidated(g.rest+"/**", rel)
}

// Read matches reading a file that has these names: as it was given, and where that leads.
func (p Paths) Read(effect Effect, names ...string) *Rule { return p.match(effect, reads, names) }

// Edit is [Paths.Read] for changing a file.
func (p Paths) Edit(effect Effect, names ...string) *Rule { return p.match(effect, edits, names) }

func (p Paths) match(effect Effect, about subject, names []string) (found *Rule) {
	for _, name := range names {
		if found = p.matchName(effect, about, name); (found != nil) != (effect == Allow) {
			return found
		}
	}
	return found
}

func (p Paths) matchName(effect Effect, about subject, name string) *Rule {
	applies := func(r pathRule) bool {
		return r.Effect == effect && r.subject == about && slices.ContainsFunc(r.globs, func(g glob) bool { return g.matches(name) })
	}
	for i, r := range p {
		carvesOut := func(later pathRule) bool {
			return r.relative && later.carves && later.Source == r.Source && applies(later)
		}
		if !r.carves && applies(r) && !slices.ContainsFunc(p[i+1:], carvesOut) {
			return r.Rule
		}
	}
	return nil
}

// Place is a path at or below which a rule may match.
type Place struct {
	Path string
	// Depth is how many levels below, or -1 for any number.
	Depth int
	// InProject says that the place is the workspace, or the project around it.
	InProject bool
}

// Restricted returns where to look for the paths that rules deny or ask about.
func (p Paths) Restricted() (places []Place) {
	for _, r := range p {
		for _, g := range r.globs {
			place := Place{Path: g.native, InProject: r.relative}
			if rest := strings.TrimSuffix(strings.TrimSuffix(g.rest, "**"), "/"); strings.Contains(rest, "**") {
				place.Depth = -1
			} else if rest != "" {
				place.Depth = strings.Count(rest, "/") + 1
			}
			if r.Effect != Allow && !r.carves && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	return places
}

// ForPath writes a tool's rule for a path, or for all that is in it. It is relative to dir if it can be.
func ForPath(tool, dir, file string, withContents bool) string {
	name := formatAbsolutePattern(file)
	if rel, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(rel) {
		name = escapeGlob("/" + filepath.ToSlash(rel))
	}
	if withContents {
		name += "/**"
	}
	return tool + "(" + name + ")"
}
