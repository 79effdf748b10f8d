package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/disk"
	"acpd/internal/rule"
)

// settings is what one file says about permissions and hooks, whichever agent's it is.
type settings struct {
	rules     rule.Set
	hooks     []Hook
	env       map[string]string
	mode      event.Mode
	extraDirs []string
	choices
	restrictions restrictions
	// managedServers and instructions count only in a managed file.
	managedServers []serverEntry
	instructions   string
	// unread is what acpd passes over, with neither path nor scope.
	unread []Item
}

// choices are settings that decide what else is loaded.
type choices struct {
	// enabled says of plugins, by name or name@marketplace, whether they are.
	enabled map[string]bool
	// noServers names those of .mcp.json that the user has turned down.
	noServers []string
	noHooks   bool
	// fallbackRuleNames are the instruction files to read in a directory that has no AGENTS.md.
	fallbackRuleNames []string
}

// readPolicy goes from the user's files to the project's nearest, so that a later choice beats an earlier.
func (s *scan) readPolicy() {
	s.enabled = map[string]bool{}
	if project, err := s.own.Project(s.roots, s.Grants(s.dir), s.answers); err != nil {
		file := Origin{Path: s.dir, Scope: Project}
		if at, ok := errors.AsType[*config.Error](err); ok {
			file.Path = at.Path
		}
		s.fail(file.item(KindSettings, s.short(file.Path), ""), err)
	} else {
		s.policy.Project = *project
	}
	s.policy.Rules = slices.Concat(s.Rules, s.policy.Rules)
	for _, p := range s.places {
		switch p.agent {
		case claude:
			s.readSettings(p.origin("settings.json"), p.root, parseClaudeSettings)
			s.readSettings(p.origin("settings.local.json"), p.root, parseClaudeSettings)
		case grok:
			s.readAgentConfig(p)
			s.readSettingsDirectory(p.origin("hooks"), p.root, ".json", parseHooksFile)
		case codex:
			s.readAgentConfig(p)
			s.readSettingsDirectory(p.origin("rules"), p.root, ".rules", parseCodexRules)
			s.readSettings(p.origin("hooks.json"), p.root, parseHooksFile)
		case acpd:
			s.readSettings(p.origin("hooks.json"), p.root, parseHooksFile)
		}
	}
	s.readManagedSettings()
	s.findPlugins()
	for _, p := range s.plugins {
		s.readPluginHooks(p)
	}
	s.restrictHooks()
	s.restrictPermissions()
	s.validateRules()
}

// validateRules fails the policy if an ask or deny rule can match nothing.
func (s *scan) validateRules() {
	for _, r := range s.policy.Rules {
		if err := r.Validate(s.ListTools); err != nil {
			file := Origin{Path: r.Source, Scope: User}
			s.fail(file.item(KindSettings, "permissions", ""), fmt.Errorf("%s: %w", r.Source, err))
		}
	}
}

// readSettingsDirectory reads the files in dir whose names end in extension.
func (s *scan) readSettingsDirectory(dir Origin, root, extension string, parse func(string, []byte) (settings, error)) {
	entries, _ := s.files.list(dir.Path) // what cannot be listed holds nothing
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), extension) && name[0] != '.' {
			s.readSettings(Origin{Path: filepath.Join(dir.Path, name), Scope: dir.Scope}, root, parse)
		}
	}
}

func (s *scan) readSettings(file Origin, root string, parse func(string, []byte) (settings, error)) {
	f, err := parsed(&s.files, file.Path, maxSettings, parse)
	if err == nil {
		s.adopt(file, root, f)
	} else if !errors.Is(err, fs.ErrNotExist) {
		s.fail(file.item(KindSettings, s.short(file.Path), ""), err)
	}
}

// adopt takes what a file restricts, and the rest if it is the user's or trusted.
func (s *scan) adopt(file Origin, root string, f settings) {
	for _, item := range f.unread {
		item.Path, item.Scope = file.Path, file.Scope
		s.take(item)
	}
	hooks := s.placeHooks(file, root, f.hooks)
	s.guard(file.Path)
	for _, h := range hooks {
		s.guard(s.scriptsOf(h)...)
	}
	if file.Scope == Project && f.mode == event.ModeBypass {
		s.skip(file.item(KindSettings, "defaultMode", ""), "a project cannot choose bypassPermissions")
		f.mode = ""
	}
	f.extraDirs = config.Absolute(f.extraDirs, cmp.Or(root, s.roots[0]))
	trusted := file.Scope != Project || s.answers.Grant(s.request(file, f, hooks), &s.policy.Untrusted)
	for _, h := range hooks {
		item := h.describe()
		if !trusted {
			item.Skipped = Untrusted
		}
		if s.take(item) {
			s.policy.Hooks = append(s.policy.Hooks, h)
		}
	}

	for _, r := range f.rules {
		if trusted || r.Effect != rule.Allow {
			s.policy.Rules = append(s.policy.Rules, r)
		}
	}
	s.noServers = append(s.noServers, f.noServers...)
	s.library.fallbackRuleNames = append(s.library.fallbackRuleNames, listFallbackRuleNames(file, f.fallbackRuleNames)...)
	s.addRestrictions(file, f.restrictions)
	if file.Scope == Managed {
		s.managedServers = append(s.managedServers, managedServerList{file, f.managedServers})
		if f.instructions != "" {
			s.managedInstructions = append(s.managedInstructions, Rule{Origin: file, Text: f.instructions, Dir: s.roots[0]})
		}
	}
	if trusted || f.mode == event.ModePlan || f.mode == event.ModeDefault {
		s.policy.Mode = cmp.Or(f.mode, s.policy.Mode)
	}
	if trusted {
		s.noHooks = s.noHooks || f.noHooks
		maps.Copy(s.enabled, f.enabled)
		s.policy.ExtraDirs = append(s.policy.ExtraDirs, slices.DeleteFunc(f.extraDirs, isMissing)...)
		if s.policy.HookEnv == nil {
			s.policy.HookEnv = map[string]string{}
		}
		maps.Copy(s.policy.HookEnv, f.env)
	}
}

// guard protects files through which an edit could drop a rule, disarm a hook or run code. A link
// can lead from a guarded folder into the workspace, as it does for those who work on their dotfiles.
func (s *scan) guard(paths ...string) {
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		if err == nil && !disk.Within(s.Home, target) && !slices.ContainsFunc(s.policy.Guarded, func(place string) bool { return disk.Within(place, target) }) {
			s.policy.Guarded = append(s.policy.Guarded, target)
		}
	}
}

func isMissing(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || !info.IsDir()
}

// request words all of a project's file that needs trust.
func (s *scan) request(file Origin, f settings, hooks []Hook) config.Request {
	r := config.Request{Path: file.Path}
	for _, h := range hooks {
		if h.Unavailable != "" { // it runs nothing
			continue
		}
		scripts := s.fingerprints(s.scriptsOf(h))
		h.Origin, h.OnFailure, h.position = Origin{}, "", "" // none of these changes what runs
		r.Add(fmt.Sprintf("at %s, %s%s", h.moment(), h.action(), h.variables()), "hook", h, scripts)
	}
	for _, allowed := range f.rules {
		if allowed.Effect == rule.Allow {
			r.Add("allow "+allowed.Text, "allow", allowed.Text)
		}
	}
	if f.mode == event.ModeAcceptEdits || f.mode == event.ModeAuto {
		r.Add("start new sessions in the mode "+string(f.mode), "mode", f.mode)
	}
	for _, dir := range f.extraDirs {
		r.Add("work in "+dir+" too", "directory", dir)
	}
	if len(f.env) > 0 {
		r.Add("set these variables for hooks: "+strings.Join(slices.Sorted(maps.Keys(f.env)), ", "), "env", f.env)
	}
	for _, name := range slices.Sorted(maps.Keys(f.enabled)) {
		r.Add(fmt.Sprintf("turn %s the plugin %s", map[bool]string{true: "on", false: "off"}[f.enabled[name]], name), "plugin", name, f.enabled[name])
	}
	if f.noHooks {
		r.Add("turn off Claude Code's hooks, your own too", "no_hooks")
	}
	return r
}
