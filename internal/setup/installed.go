package setup

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findPlugins takes the nearest first, as the first to claim a name keeps it.
func (s *scan) findPlugins() {
	for _, p := range slices.Backward(s.places) {
		switch {
		case p.agent == acpd || p.agent == grok:
			s.findPluginFolders(p)
		case p.agent == claude && p.scope == User:
			s.findClaudePlugins(p)
		case p.agent == codex && p.scope == User:
			s.findCodexPlugins(p)
		}
	}
}

func (s *scan) findPluginFolders(p place) {
	s.walk(KindPlugin, p.origin("plugins"), func(folder Origin, isDir bool) bool {
		if name := filepath.Base(folder.Path); isDir {
			why := ""
			if on, said := s.enabled[name]; said && !on && p.agent == grok {
				why = "it is disabled in Grok Build"
			}
			s.addPlugin(folder, name, p.root, cmp.Or(why, s.findPluginSourceLock()))
		}
		return false
	})
}

// findPluginSourceLock returns why only the plugins that Claude Code has installed may load, or "".
// Claude Code has checked their marketplaces against the organisation's list.
func (s *scan) findPluginSourceLock() string {
	return explainRestriction("strictKnownMarketplaces", s.library.restrictions.findSource(func(r restrictions) bool { return r.locks.restrictsPluginSources }))
}

// claudePlugins is Claude Code's installed_plugins.json, whose keys are name@marketplace.
type claudePlugins struct {
	Plugins map[string]oneOrMany[struct {
		InstallPath string `json:"installPath"`
		// ProjectPath is set if it was installed for one project.
		ProjectPath string `json:"projectPath"`
	}] `json:"plugins"`
}

func (s *scan) findClaudePlugins(p place) {
	file := p.origin("plugins", "installed_plugins.json")
	list, err := parsed(&s.files, file.Path, maxSettings, decodeJSON[claudePlugins])
	if err != nil {
		s.unread(file.item(KindPlugin, s.short(file.Path), ""), err)
	}
	for _, id := range slices.Sorted(maps.Keys(list.Plugins)) {
		name, _, _ := strings.Cut(id, "@")
		on, said := s.enabled[id]
		for _, install := range list.Plugins[id] {
			if install.ProjectPath != "" && !slices.Contains(s.roots, filepath.Clean(install.ProjectPath)) && !on {
				continue
			}
			why := ""
			if !said {
				why = "it is not in Claude Code's enabledPlugins"
			} else if !on {
				why = "it is disabled in Claude Code"
			}
			s.addPlugin(Origin{Path: filepath.Clean(install.InstallPath), Scope: User}, name, "", why)
			break
		}
	}
}

// findCodexPlugins looks up those that its config.toml turns on, in plugins/cache/MARKETPLACE/NAME/VERSION.
func (s *scan) findCodexPlugins(p place) {
	for _, id := range slices.Sorted(maps.Keys(s.enabled)) {
		name, marketplace, _ := strings.Cut(id, "@")
		if !s.enabled[id] || !filepath.IsLocal(name) || !filepath.IsLocal(marketplace) {
			continue
		}
		folder := p.origin("plugins", "cache", marketplace, name)
		if versions, _ := s.files.list(folder.Path); len(versions) > 0 {
			folder.Path = filepath.Join(folder.Path, slices.MaxFunc(versions, byAge).Name())
			s.addPlugin(folder, name, "", s.findPluginSourceLock())
		}
	}
}

func byAge(a, b os.DirEntry) int {
	infoA, errA := a.Info()
	infoB, errB := b.Info()
	if errA != nil || errB != nil {
		return 0
	}
	return infoA.ModTime().Compare(infoB.ModTime())
}

// addPlugin takes one, unless it is broken or why gives a reason not to.
func (s *scan) addPlugin(folder Origin, name, project, why string) {
	item := folder.item(KindPlugin, name, "")
	if item.Skipped = why; why != "" || s.switchedOff(item) != "" {
		s.take(item)
		return
	}
	p, err := s.openPlugin(folder, name)
	if err != nil {
		if hasHooks(folder, p) { // which may be guards
			s.fail(item, fmt.Errorf("the plugin %s has hooks, and cannot be loaded: %w", name, err))
		} else {
			s.reject(item, err)
		}
		return
	}
	p.project, item.Detail = project, clip(strings.TrimSpace(p.Version+" "+p.Description), maxDescription)
	// A project's plugin must not push out the user's, whose hooks may be guards.
	if i := slices.IndexFunc(s.plugins, func(other plugin) bool {
		return strings.EqualFold(other.origin.Plugin.Name, name) && other.origin.Scope == folder.Scope
	}); i >= 0 {
		item.Skipped = "its name is taken by " + s.short(s.plugins[i].origin.Plugin.Root)
	}
	if s.take(item) {
		s.plugins = append(s.plugins, p)
	}
}

// hasHooks is for a plugin whose manifest may be unreadable.
func hasHooks(folder Origin, p plugin) bool {
	_, err := os.Stat(filepath.Join(folder.Path, "hooks", "hooks.json"))
	named, _ := parsed(&files{}, p.origin.Path, maxSettings, func(_ string, text []byte) (bool, error) { return strings.Contains(string(text), `"hooks"`), nil })
	return err == nil || named
}
