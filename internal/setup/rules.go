package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"acpd/internal/disk"
)

// maxRules bounds all that the model is told up front. People write a tenth of it at most.
const maxRules = 1 << 20

// ruleFile is what a file of instructions holds.
type ruleFile struct {
	text           string
	globs, imports []string
}

func parseRule(path string, text []byte) (ruleFile, error) {
	d, err := parseDocument(path, text)
	if err != nil && strings.ContainsRune(string(text), 0) {
		return ruleFile{}, err
	} else if err != nil { // the --- was a line across the page
		d = document{body: strings.TrimSpace(string(text))}
	}
	f := ruleFile{text: d.body, imports: importsIn(d.body)}
	for _, glob := range slices.Concat(d.list("paths", ",\n"), d.list("globs", ",\n")) {
		if !doublestar.ValidatePattern(glob) {
			return f, fmt.Errorf("%.80q is no valid pattern of paths", glob)
		}
		f.globs = append(f.globs, glob)
	}
	if d.flag("alwaysapply", false) {
		f.globs = nil
	}
	return f, nil
}

// readRules takes the user's, and then the project's from the top down, so that the nearest has the last word.
func (s *scan) readRules() {
	s.readManagedInstructions()
	for _, p := range s.places {
		if p.scope != User {
			continue
		}
		switch p.agent {
		case claude:
			s.readRuleNamed(p.origin(), s.roots[0], "CLAUDE.md")
		case codex:
			s.readRuleNamed(p.origin(), s.roots[0], "AGENTS.override.md", "AGENTS.md")
		default:
			s.readRuleNamed(p.origin(), s.roots[0], "AGENTS.md")
		}
		s.readRuleFolder(p, s.roots[0])
	}
	if home := inHome(""); s.readsOthers() && home != "" && home != s.roots[0] && disk.Within(home, s.roots[0]) { // Claude Code also looks above a repository
		for _, dir := range append([]string{home}, foldersTo(home, filepath.Dir(s.roots[0]))...) {
			s.readRuleNamed(Origin{Path: dir, Scope: Project}, dir, "CLAUDE.md")
		}
	}
	for _, root := range s.roots {
		s.readRulesIn(root)
	}
}

func (s *scan) readRulesIn(dir string) {
	here := Origin{Path: dir, Scope: Project}
	if s.readsOthers() {
		s.readRuleNamed(here, dir, append([]string{"AGENTS.override.md", "AGENTS.md"}, s.library.fallbackRuleNames...)...)
		s.readRuleNamed(here, dir, "CLAUDE.md")
	} else {
		s.readRuleNamed(here, dir, "AGENTS.md")
	}
	for _, agent := range s.agents() {
		p := place{agent: agent, path: s.folder(dir).find(agent), scope: Project}
		if p.path == "" || p.path == s.usersFolder(agent) {
			continue
		} else if agent == claude {
			s.readRuleNamed(p.origin(), dir, "CLAUDE.md")
		}
		s.readRuleFolder(p, dir)
	}
	if s.readsOthers() {
		s.readRuleNamed(here, dir, "CLAUDE.local.md")
	}
}

// readRuleNamed takes the first of the names that a folder holds.
func (s *scan) readRuleNamed(in Origin, dir string, names ...string) {
	if in.Path = s.folder(in.Path).find(names...); in.Path != "" {
		s.readRule(Rule{Origin: in, Dir: dir}, in, 0)
	}
}

func (s *scan) readRuleFolder(p place, dir string) {
	if p.agent != codex { // whose rules are about commands
		s.walkFiles(KindRule, p.origin("rules"), []string{".md", ".mdc"}, func(file Origin) { s.readRule(Rule{Origin: file, Dir: dir}, file, 0) })
	}
}

// readRule takes a file and what it imports, which inherits its globs.
func (s *scan) readRule(r Rule, from Origin, hops int) {
	item := r.item(KindRule, s.short(r.Path), "")
	var f ruleFile
	err := s.reach(from, r.Path, hops > 0)
	if err == nil {
		f, err = parsed(&s.files, r.Path, maxText, parseRule)
	}
	if err != nil {
		s.unread(item, err)
		return
	}
	if r.Text = f.text; hops == 0 {
		r.Globs = f.globs
	} else {
		item.Detail = "imported by " + s.short(from.Path)
	}
	if r.Globs != nil {
		item.Detail = strings.TrimSpace(item.Detail + " for " + strings.Join(r.Globs, ", "))
	}
	if item.Skipped = cmp.Or(s.findRuleFileRestriction(r.Origin), s.redundant(r)); item.Skipped == "" && s.rulesSize()+len(r.Text) > maxRules {
		item.Skipped, item.Faulty = "with it, the rules would be over 1 MiB", true
	}
	if !s.take(item) {
		return
	}
	s.library.Rules = append(s.library.Rules, r)
	for _, mention := range f.imports {
		if path := resolveImport(filepath.Dir(r.Path), mention); path != "" && hops < maxHops {
			s.readRule(Rule{Path: path, Scope: r.Scope, Globs: r.Globs, Dir: r.Dir}, r.Origin, hops+1)
		}
	}
}

// redundant says why a rule would tell the model nothing, if so.
func (s *scan) redundant(r Rule) string {
	if r.Text == "" {
		return "it is empty"
	}
	for _, other := range s.library.Rules {
		if other.Text == r.Text && (other.Globs == nil || other.Dir == r.Dir && slices.Equal(other.Globs, r.Globs)) {
			return "its text is loaded already, from " + s.short(other.Path)
		}
	}
	return ""
}

func (s *scan) rulesSize() (size int) {
	for _, r := range s.library.Rules {
		size += len(r.Text)
	}
	return size
}
