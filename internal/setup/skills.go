package setup

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"acpd/internal/disk"
)

const (
	maxName        = 128
	maxDescription = 1536
	toolSeparators = ", \t\n"
)

// readSkills takes the nearest first, as the first to claim a name keeps it.
func (s *scan) readSkills() {
	claimed := claims{}
	for _, name := range s.Reserved() {
		claimed[name] = claim{path: "a built-in command"}
	}
	for _, p := range slices.Backward(s.places) {
		s.readSkillFolder(claimed, p.origin("skills"))
		s.readCommandFolder(claimed, p.origin("commands"))
		if p.agent == codex {
			s.readCommandFolder(claimed, p.origin("prompts"))
		}
	}
	for _, p := range s.plugins {
		s.readPluginSkills(claimed, p)
	}
	s.library.Resources = resourcesOf(s.library.Skills)
}

func (s *scan) readPluginSkills(claimed claims, p plugin) {
	folders := s.parts(p, p.Skills, "skills")
	if s.folder(p.origin.Plugin.Root).find("skills") == "" && p.Skills == nil { // it may be a single skill
		s.readSkillAt(claimed, p.at("."))
	}
	for _, folder := range folders {
		if !s.readSkillAt(claimed, folder) {
			s.readSkillFolder(claimed, folder)
		}
	}
	for _, folder := range s.parts(p, p.Commands, "commands") {
		if strings.EqualFold(filepath.Ext(folder.Path), ".md") {
			s.readSkill(claimed, KindCommand, folder, stem(folder.Path))
		} else {
			s.readCommandFolder(claimed, folder)
		}
	}
}

func (s *scan) readSkillFolder(claimed claims, top Origin) {
	s.walk(KindSkill, top, func(entry Origin, isDir bool) bool { return isDir && !s.readSkillAt(claimed, entry) })
}

// readSkillAt reports whether a folder is a skill's.
func (s *scan) readSkillAt(claimed claims, folder Origin) bool {
	file, name, entry := folder, filepath.Base(folder.Path), s.folder(folder.Path).entry("SKILL.md")
	if entry == nil {
		return false
	}
	if file.Path = filepath.Join(folder.Path, entry.Name()); !entry.Type().IsRegular() {
		if _, err := s.follow(file); err != nil {
			s.unread(file.item(KindSkill, name, ""), err)
			return true
		}
	}
	s.readSkill(claimed, KindSkill, file, name)
	return true
}

func (s *scan) readCommandFolder(claimed claims, top Origin) {
	s.walkFiles(KindCommand, top, []string{".md"}, func(file Origin) {
		rel, _ := filepath.Rel(top.Path, strings.TrimSuffix(file.Path, filepath.Ext(file.Path)))
		s.readSkill(claimed, KindCommand, file, strings.ReplaceAll(filepath.ToSlash(rel), "/", ":"))
	})
}

func (s *scan) readSkill(claimed claims, kind Kind, file Origin, name string) {
	d, err := parsed(&s.files, file.Path, maxText, parseDocument)
	if err == nil && kind == KindSkill {
		name, err = d.name(name)
	}
	item := file.item(kind, file.qualify(strings.Join(strings.Fields(name), "-")), "")
	if err == nil && d.body == "" {
		err = errors.New("it has no instructions")
	}
	if err != nil {
		s.unread(item, err)
		return
	}
	described := strings.TrimSpace(d.line("description") + " " + d.line("whentouse"))
	skill := Skill{
		Origin: file, Body: d.body, Hint: d.line("argumenthint"), Description: clip(cmp.Or(described, d.summary()), maxDescription),
		ForUser:  d.flag("userinvocable", true),
		ForModel: !d.flag("disablemodelinvocation", false) && (kind == KindSkill || described != ""),
	}
	if kind == KindSkill {
		skill.Dir = filepath.Dir(file.Path)
	}
	skill.CountsFromOne = kind == KindCommand && disk.Within(filepath.Join(s.usersFolder(codex), "prompts"), file.Path)
	item.Detail = skill.Description
	if reason := s.restrictSkill(&skill, item.Name); reason != "" {
		s.skip(item, reason)
		return
	}
	if skill.Restricted, err = parseSkillRestrictions(file, d); err != nil {
		s.reject(item, err)
		return
	}
	if !s.claim(claimed, &item, skill.Body) {
		return
	}
	skill.Name = item.Name
	s.empower(&skill, d.list("allowedtools", toolSeparators))
	s.library.Skills = append(s.library.Skills, skill)
	s.noteUnread(item, d)
}

// noteUnread lists the front matter that would run code, and that acpd does not follow.
func (s *scan) noteUnread(of Item, d document) {
	if d.fields["hooks"].text != "" {
		guards := strings.Contains(d.fields["hooks"].text, "PreToolUse")
		s.skip(Item{Kind: KindHook, Name: of.Name, Path: of.Path, Scope: of.Scope, Faulty: guards}, "acpd runs no hooks from front matter; move them to hooks.json")
	}
	if d.fields["mcpservers"].text != "" {
		s.skip(Item{Kind: KindServer, Name: of.Name, Path: of.Path, Scope: of.Scope}, "acpd starts no servers from front matter; use acpd mcp add")
	}
}

// name returns the one in the front matter. A title such as "PDF tools" leaves it to the file's.
func (d document) name(usual string) (string, error) {
	name := d.line("name")
	switch odd := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsNumber(c) && !strings.ContainsRune("-_.:", c)
	}; {
	case len(name) > maxName || strings.HasPrefix(name, "[") || strings.HasPrefix(name, "{"):
		return usual, errors.New("its name must be a word of at most 64 letters, digits and hyphens")
	case name == "" || strings.ContainsFunc(name, odd):
		return usual, nil
	}
	return name, nil
}

// qualify puts a plugin's name before that of what it brings.
func (o Origin) qualify(name string) string {
	if o.Plugin == nil {
		return name
	}
	return o.Plugin.Name + ":" + strings.TrimPrefix(name, o.Plugin.Name+":")
}

// Fill replaces the variables that stand for the folders of the file and of its plugin.
func (o Origin) Fill(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	var pairs []string
	for _, agent := range []string{"CLAUDE_", "GROK_", "ACPD_", ""} {
		pairs = append(pairs, "${"+agent+"SKILL_DIR}", filepath.ToSlash(filepath.Dir(o.Path)))
		if o.Plugin != nil {
			pairs = append(pairs, "${"+agent+"PLUGIN_ROOT}", filepath.ToSlash(o.Plugin.Root), "${"+agent+"PLUGIN_DATA}", filepath.ToSlash(o.Plugin.Data))
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
