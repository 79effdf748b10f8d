package setup

import (
	"slices"

	"acpd/event"
	"acpd/internal/rule"
)

// restrictions are the settings of one file that only take something away. They need no trust.
type restrictions struct {
	// source is the file. It is set when the file is adopted.
	source Origin

	disabledModes                           []event.Mode
	blocksOutsideReads, blocksOutsideWrites bool

	disablesSkillCommands bool
	// skillOverrides maps a skill's name to on, name-only, user-invocable-only or off.
	skillOverrides map[string]string
	disabledSkills []skillSelector
	// excludedRuleFiles are globs of absolute paths.
	excludedRuleFiles []string

	// For these allowlists, nil allows everything and an empty list allows nothing.
	allowedServers                        []serverMatcher
	allowedHookURLs, allowedHookVariables []string
	deniedServers                         []serverMatcher

	disablesCodexHooks bool
	// disabledHookKeys are keys of Codex's hooks.state.
	disabledHookKeys []string

	// locks count only in a managed file.
	locks locks
}

// locks are the restrictions that only an organisation can set.
type locks struct {
	managedRulesOnly, managedHooksOnly, managedAllowlistOnly bool
	// managedServersOnly is set by the existence of managed-mcp.json.
	managedServersOnly bool
	disablesAllHooks   bool
	// restrictsPluginSources is true if plugins must come from listed marketplaces.
	restrictsPluginSources bool
	// pluginOnlyKinds are the kinds that only plugins and managed files may provide.
	pluginOnlyKinds []Kind
	// forcedPlugins are the IDs that enabledPlugins turns on.
	forcedPlugins []string
	// serverIdentities, unless nil, is Codex's allowlist of servers by name.
	// pluginServerIdentities holds the same for each plugin that has one.
	serverIdentities       map[string]serverIdentity
	pluginServerIdentities map[string]map[string]serverIdentity
}

// restrictionSet holds the restrictions of all files.
type restrictionSet []restrictions

// findSource returns the path of the first file for which matches returns true, or "".
func (set restrictionSet) findSource(matches func(restrictions) bool) string {
	if i := slices.IndexFunc(set, matches); i >= 0 {
		return set[i].source.Path
	}
	return ""
}

// mergeAllowlists joins the lists that selectList returns, and returns nil if no file has one. A project's
// lists count only if neither the user nor the organisation has one, so that a project cannot widen theirs.
func mergeAllowlists[T any](set restrictionSet, selectList func(restrictions) []T) (merged []T, source string) {
	for _, fromProject := range []bool{false, true} {
		for _, r := range set {
			if list := selectList(r); list != nil && (r.source.Scope == Project) == fromProject {
				merged, source = append(append([]T{}, merged...), list...), r.source.Path
			}
		}
		if merged != nil {
			break
		}
	}
	return merged, source
}

// addRestrictions records those of file.
func (s *scan) addRestrictions(file Origin, r restrictions) {
	if r.source = file; file.Scope != Managed {
		r.locks = locks{}
	}
	s.library.restrictions = append(s.library.restrictions, r)
}

// findPluginOnlyLock returns the reason why origin may not provide an item of the given kind, or "".
func (set restrictionSet) findPluginOnlyLock(kind Kind, origin Origin) string {
	if origin.Plugin != nil || origin.Scope == Managed {
		return ""
	}
	return explainRestriction("strictPluginOnlyCustomization", set.findSource(func(r restrictions) bool { return slices.Contains(r.locks.pluginOnlyKinds, kind) }))
}

// explainRestriction returns the reason for skipping an item, or "" if source is empty.
func explainRestriction(setting, source string) string {
	if source == "" {
		return ""
	}
	return "it is excluded by " + setting + " in " + source
}

// allowsOnlyManagedRules reports whether allow rules from any other source are ignored.
func (set restrictionSet) allowsOnlyManagedRules() bool {
	return set.findSource(func(r restrictions) bool { return r.locks.managedRulesOnly }) != ""
}

// restrictPermissions applies the restrictions on modes, paths and allow rules to the policy.
func (s *scan) restrictPermissions() {
	set := s.library.restrictions
	s.policy.DisabledModes = map[event.Mode]string{}
	for _, r := range set {
		for _, mode := range r.disabledModes {
			s.policy.DisabledModes[mode] = r.source.Path
		}
	}
	if source := s.policy.DisabledModes[s.policy.Mode]; source != "" {
		s.skip(Origin{Path: source, Scope: User}.item(KindSettings, "defaultMode", ""), "the mode "+string(s.policy.Mode)+" is disabled")
		s.policy.Mode = event.ModeDefault
	}
	s.policy.ReadBoundarySource = set.findSource(func(r restrictions) bool { return r.blocksOutsideReads })
	s.policy.WriteBoundarySource = set.findSource(func(r restrictions) bool { return r.blocksOutsideWrites })
	if set.allowsOnlyManagedRules() {
		s.policy.Rules = slices.DeleteFunc(s.policy.Rules, func(candidate rule.Rule) bool {
			isManaged := func(r restrictions) bool { return r.source.Scope == Managed && r.source.Path == candidate.Source }
			return candidate.Effect == rule.Allow && set.findSource(isManaged) == ""
		})
	}
}
