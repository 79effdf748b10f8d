package setup

import (
	"net"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/disk"
)

// claudeRestrictions are the top-level restricting keys of Claude Code's settings.
type claudeRestrictions struct {
	DisableAutoMode            disableFlag       `json:"disableAutoMode"`
	DisableSkillShellExecution disableFlag       `json:"disableSkillShellExecution"`
	SkillOverrides             map[string]string `json:"skillOverrides"`
	ClaudeMdExcludes           oneOrMany[string] `json:"claudeMdExcludes"`
	AllowedServers             []serverMatcher   `json:"allowedMcpServers"`
	DeniedServers              []serverMatcher   `json:"deniedMcpServers"`
	AllowedHookURLs            []string          `json:"allowedHttpHookUrls"`
	AllowedHookVariables       []string          `json:"httpHookAllowedEnvVars"`
	Sandbox                    claudeSandbox     `json:"sandbox"`

	ManagedRulesOnly   bool        `json:"allowManagedPermissionRulesOnly"`
	ManagedHooksOnly   bool        `json:"allowManagedHooksOnly"`
	ManagedServersOnly bool        `json:"allowManagedMcpServersOnly"`
	PluginOnly         lockedKinds `json:"strictPluginOnlyCustomization"`
	// Only the presence of these two lists matters.
	StrictMarketplaces  []struct{} `json:"strictKnownMarketplaces"`
	AllowedMarketplaces []struct{} `json:"allowedMarketplaces"`

	// These belong under permissions, but count at the top level too.
	claudePermissionRestrictions
}

// claudePermissionRestrictions are the restricting keys under permissions.
type claudePermissionRestrictions struct {
	Ask               ruleList    `json:"ask"`
	Deny              ruleList    `json:"deny"`
	DisableBypassMode disableFlag `json:"disableBypassPermissionsMode"`
	BlockReads        disableFlag `json:"blockReadsOutsideWorkingDirectories"`
	BlockWrites       disableFlag `json:"blockWritesOutsideWorkingDirectories"`
}

type claudeSandbox struct {
	Enabled          *bool `json:"enabled"`
	AllowUnsandboxed *bool `json:"allowUnsandboxedCommands"`
	Filesystem       struct {
		DenyRead  []string `json:"denyRead"`
		DenyWrite []string `json:"denyWrite"`
	} `json:"filesystem"`
	Network struct {
		DeniedDomains []string `json:"deniedDomains"`
	} `json:"network"`
}

// disableFlag is a restricting key that is written true or "disable". Any value that does not mean "no" sets it.
type disableFlag bool

// UnmarshalJSON accepts any value.
func (f *disableFlag) UnmarshalJSON(data []byte) error {
	*f = disableFlag(!slices.Contains([]string{"", "false", "null", "0", "no", "enable", "allow"}, strings.ToLower(strings.Trim(string(data), `" `))))
	return nil
}

// lockedKinds is written as a list of surfaces, or as true for all of them.
type lockedKinds []Kind

// UnmarshalJSON accepts both forms.
func (kinds *lockedKinds) UnmarshalJSON(data []byte) error {
	locksAll, boolErr := decodePart[bool](data)
	surfaces, listErr := decodePart[[]string](data)
	if boolErr != nil && listErr != nil {
		return listErr
	}
	for surface, kind := range map[string]Kind{"skills": KindSkill, "agents": KindAgent, "hooks": KindHook, "mcp": KindServer} {
		if locksAll || slices.Contains(surfaces, surface) {
			*kinds = append(*kinds, kind)
		}
	}
	return nil
}

// convertRestrictions returns the restrictions of file, and the deny rules that its sandbox settings stand for.
// root is the directory of the project that the file belongs to.
func convertRestrictions(file claudeSettings, root string) (r restrictions, denyRules []string) {
	permissions := file.Permissions
	r = restrictions{
		blocksOutsideReads:    bool(file.BlockReads || permissions.BlockReads),
		blocksOutsideWrites:   bool(file.BlockWrites || permissions.BlockWrites),
		disablesSkillCommands: bool(file.DisableSkillShellExecution),
		skillOverrides:        map[string]string{},
		excludedRuleFiles:     file.ClaudeMdExcludes,
		allowedServers:        file.AllowedServers,
		deniedServers:         file.DeniedServers,
		allowedHookURLs:       file.AllowedHookURLs,
		allowedHookVariables:  file.AllowedHookVariables,
		locks: locks{
			managedRulesOnly:       file.ManagedRulesOnly,
			managedHooksOnly:       file.ManagedHooksOnly,
			managedAllowlistOnly:   file.ManagedServersOnly,
			disablesAllHooks:       file.DisableAllHooks,
			restrictsPluginSources: file.StrictMarketplaces != nil || file.AllowedMarketplaces != nil,
			pluginOnlyKinds:        file.PluginOnly,
		},
	}
	for name, value := range file.SkillOverrides {
		r.skillOverrides[strings.ToLower(name)] = strings.ToLower(value)
	}
	if file.DisableBypassMode || permissions.DisableBypassMode {
		r.disabledModes = append(r.disabledModes, event.ModeBypass)
	}
	if file.DisableAutoMode || permissions.DisableAutoMode {
		r.disabledModes = append(r.disabledModes, event.ModeAuto)
	}
	denyRules = file.Sandbox.convert(&r, root)
	return r, denyRules
}

// convert adds the sandbox's restrictions to r, and returns its deny rules.
func (sandbox claudeSandbox) convert(r *restrictions, root string) (denyRules []string) {
	if isFalse(sandbox.Enabled) {
		return nil
	}
	if isFalse(sandbox.AllowUnsandboxed) {
		r.disabledModes, denyRules = append(r.disabledModes, event.ModeBypass), append(denyRules, "Unconfined(*)")
	}
	// Such a path contains the workspace, which the sandbox's allow lists open again.
	containsWorkspace := func(path string) bool {
		path = strings.TrimRight(path, "/*")
		dir, _ := config.ExpandTilde(path) // the deny rule reports a missing home directory
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(root, dir)
		}
		return disk.Within(dir, root) && filepath.Clean(dir) != root || slices.Contains([]string{"", "~", "/home", "/Users"}, path)
	}
	for _, path := range sandbox.Filesystem.DenyRead {
		if containsWorkspace(path) {
			r.blocksOutsideReads = true
		} else {
			denyRules = append(denyRules, "Read("+path+")")
		}
	}
	for _, path := range sandbox.Filesystem.DenyWrite {
		if containsWorkspace(path) {
			r.blocksOutsideWrites = true
		} else {
			denyRules = append(denyRules, "Edit("+path+")")
		}
	}
	return append(denyRules, formatDomainRules(sandbox.Network.DeniedDomains)...)
}

// formatDomainRules returns a WebFetch rule for each of domains, without its port.
func formatDomainRules(domains []string) (rules []string) {
	for _, domain := range domains {
		if host, _, err := net.SplitHostPort(domain); err == nil {
			domain = host
		}
		rules = append(rules, "WebFetch(domain:"+domain+")")
	}
	return rules
}
