package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"acpd/internal/config"
	"acpd/internal/rule"
)

// skillSelector is an entry of Codex's skills.config.
type skillSelector struct {
	Path    string `toml:"path"`
	Name    string `toml:"name"`
	Enabled *bool  `toml:"enabled"`
}

// matches resolves a relative path from configDir. The path is that of the skill's file or directory.
func (selector skillSelector) matches(skill *Skill, name, configDir string) bool {
	if strings.TrimSpace(selector.Path) == "" {
		return strings.EqualFold(selector.Name, name)
	}
	return slices.ContainsFunc(config.Absolute([]string{selector.Path}, configDir), func(path string) bool {
		return isSamePath(path, skill.Path) || isSamePath(path, skill.Dir)
	})
}

func isSamePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// restrictSkill limits who can start skill, whose own name is name. It returns why the skill must be skipped, or "".
func (s *scan) restrictSkill(skill *Skill, name string) string {
	set := s.library.restrictions
	findOverride := func(value string) string {
		return set.findSource(func(r restrictions) bool { return r.skillOverrides[strings.ToLower(name)] == value })
	}
	if findOverride("user-invocable-only") != "" || skill.Dir != "" && s.forbidsImplicitInvocation(skill.Dir) {
		skill.ForModel = false
	}
	skill.HidesDescription = findOverride("name-only") != ""
	return cmp.Or(
		explainRestriction("skillOverrides", findOverride("off")),
		set.findPluginOnlyLock(KindSkill, skill.Origin),
		explainRestriction("skills.config", set.findSource(func(r restrictions) bool {
			return slices.ContainsFunc(r.disabledSkills, func(selector skillSelector) bool { return selector.matches(skill, name, filepath.Dir(r.source.Path)) })
		})),
	)
}

// implicitInvocationOff also matches in a file that is not valid YAML.
var implicitInvocationOff = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[^#\n]*\ballow_implicit_invocation["']?\s*:\s*["']?(false|no|off)\b`)
})

// forbidsImplicitInvocation reads Codex's agents/openai.yaml of the skill in dir.
func (s *scan) forbidsImplicitInvocation(dir string) bool {
	if s.folder(dir).find("agents") == "" {
		return false
	}
	forbids, _ := parsed(&s.files, filepath.Join(dir, "agents", "openai.yaml"), maxText, func(_ string, text []byte) (bool, error) {
		return implicitInvocationOff().Match(text), nil
	}) // the file is optional
	return forbids
}

// parseSkillRestrictions returns the deny rules of a skill's disallowed-tools, and the ask rules of its hooks.
func parseSkillRestrictions(file Origin, d document) (rule.Set, error) {
	source := "the skill at " + file.Path
	rules := listGuardRules(d, source)
	for _, text := range d.list("disallowedtools", toolSeparators) {
		r, err := rule.Parse(rule.Deny, file.Fill(text), source, "")
		if err != nil {
			return nil, fmt.Errorf("in disallowed-tools, %w", err)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// listGuardRules returns ask rules for the tools that the PreToolUse hooks in d's front matter would judge.
// acpd cannot start those hooks, so they have not allowed any call.
func listGuardRules(d document, source string) (rules rule.Set) {
	text := d.fields["hooks"].text
	if !strings.Contains(text, "PreToolUse") {
		return nil
	}
	// The field's text has lost the indentation of its first line.
	var matchers []string
	for indent := 0; indent <= 8 && matchers == nil; indent++ {
		var events map[string][]struct{ Matcher string }
		if yaml.Unmarshal([]byte(strings.Repeat(" ", indent)+text), &events) == nil {
			for _, group := range events["PreToolUse"] {
				matchers = append(matchers, strings.Split(group.Matcher, "|")...)
			}
		}
	}
	if matchers == nil {
		matchers = []string{"*"}
	}
	source = "for a PreToolUse hook of " + source + ", which acpd cannot run"
	for _, matcher := range matchers {
		r, err := rule.Parse(rule.Ask, strings.ReplaceAll(matcher, ".*", "*"), source, "")
		if err != nil { // the matcher is empty or a regular expression
			r, _ = rule.Parse(rule.Ask, "*", source, "")
		}
		rules = append(rules, r)
	}
	return rules
}

// findRuleFileRestriction returns why claudeMdExcludes excludes the instruction file, or "".
func (s *scan) findRuleFileRestriction(file Origin) string {
	return explainRestriction("claudeMdExcludes", s.library.restrictions.findSource(func(r restrictions) bool {
		return file.Scope != Managed && slices.ContainsFunc(r.excludedRuleFiles, func(glob string) bool {
			target, _ := filepath.EvalSymlinks(file.Path) // the file has just been read
			if expanded, err := config.ExpandTilde(glob); err == nil {
				glob = expanded
			}
			matches := func(path string) bool {
				matched, _ := doublestar.Match(filepath.ToSlash(glob), filepath.ToSlash(path)) // an invalid glob may still be a literal path
				return matched
			}
			return matches(file.Path) || matches(target) || matches(s.short(file.Path)) || isSamePath(glob, file.Path)
		})
	}))
}
