package setup

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/disk"
	"acpd/internal/rule"
)

// restrictHooks removes the hooks that a setting disables, and applies the allowlists of HTTP hooks.
func (s *scan) restrictHooks() {
	var kept []Hook
	for _, h := range s.policy.Hooks {
		reason := s.findHookRestriction(h)
		if reason == "" {
			kept = append(kept, s.restrictHTTPHook(h))
			continue
		}
		described := h.describe()
		if i := slices.Index(s.library.Items, described); i >= 0 {
			s.library.Items[i].Skipped = reason
		}
	}
	s.policy.Hooks = kept
}

// findHookRestriction returns why h must not run, or "".
func (s *scan) findHookRestriction(h Hook) string {
	set := s.library.restrictions
	if source := set.findSource(func(r restrictions) bool { return r.locks.disablesAllHooks }); source != "" || h.Scope == Managed {
		return explainRestriction("the setting that disables all hooks", source)
	}
	if s.noHooks && s.belongsTo(claude, h.Path) && !s.isForcedPlugin(h.Origin) {
		return "disableAllHooks is set"
	}
	// A project cannot disable the user's hooks, which may be guards.
	governs := func(r restrictions) bool { return r.source.Scope != Project || h.Scope == Project }
	return cmp.Or(
		explainRestriction("the setting that allows only managed hooks", set.findSource(func(r restrictions) bool { return r.locks.managedHooksOnly && !s.isForcedPlugin(h.Origin) })),
		set.findPluginOnlyLock(KindHook, h.Origin),
		explainRestriction("features.hooks", set.findSource(func(r restrictions) bool { return r.disablesCodexHooks && governs(r) && s.belongsTo(codex, h.Path) })),
		explainRestriction("hooks.state", set.findSource(func(r restrictions) bool { return governs(r) && slices.ContainsFunc(r.disabledHookKeys, h.hasCodexKey) })),
	)
}

// belongsTo reports whether path is in one of the directories of agent.
func (s *scan) belongsTo(agent, path string) bool {
	return slices.ContainsFunc(s.places, func(p place) bool { return p.agent == agent && disk.Within(p.path, path) })
}

// isForcedPlugin reports whether origin is in a plugin of Claude Code's that managed settings enable.
func (s *scan) isForcedPlugin(origin Origin) bool {
	if origin.Plugin == nil || origin.Scope != User || !s.belongsTo(claude, origin.Path) {
		return false
	}
	return s.library.restrictions.findSource(func(r restrictions) bool {
		return slices.ContainsFunc(r.locks.forcedPlugins, func(id string) bool { return strings.HasPrefix(id, origin.Plugin.Name+"@") })
	}) != ""
}

// hasCodexKey reports whether key names h. A key is SOURCE:event_name:GROUP:INDEX,
// where SOURCE is the file's path, or PLUGIN@MARKETPLACE:RELATIVE_PATH.
func (h Hook) hasCodexKey(key string) bool {
	const positionFieldCount = 3
	fields := strings.Split(key, ":")
	split := len(fields) - positionFieldCount
	if split < 1 || strings.ReplaceAll(strings.Join(fields[split:], ":"), "_", "") != h.position {
		return false
	}
	source := strings.Join(fields[:split], ":")
	if h.Plugin == nil {
		return isSamePath(source, h.Path)
	}
	id, relative, _ := strings.Cut(source, ":")
	relative, _, _ = strings.Cut(relative, "#") // hooks that are inline in the manifest have a fragment
	return strings.HasPrefix(id, h.Plugin.Name+"@") && strings.HasSuffix(h.Path, filepath.Clean(relative))
}

// restrictHTTPHook applies allowedHttpHookUrls and httpHookAllowedEnvVars. Only a managed list restricts a managed hook.
func (s *scan) restrictHTTPHook(h Hook) Hook {
	if h.URL == "" {
		return h
	}
	set := s.library.restrictions
	if h.Scope == Managed {
		set = slices.DeleteFunc(slices.Clone(set), func(r restrictions) bool { return r.source.Scope != Managed })
	}
	patterns, source := mergeAllowlists(set, func(r restrictions) []string { return r.allowedHookURLs })
	if patterns != nil && !slices.ContainsFunc(patterns, func(pattern string) bool { return rule.MatchURL(pattern, h.URL) }) {
		h.Unavailable = explainRestriction("allowedHttpHookUrls", source)
	}
	if names, _ := mergeAllowlists(set, func(r restrictions) []string { return r.allowedHookVariables }); names != nil {
		h.AllowedEnvVars = slices.DeleteFunc(slices.Clone(h.AllowedEnvVars), func(name string) bool { return !slices.Contains(names, name) })
	}
	return h
}
