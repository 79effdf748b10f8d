package setup

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/config"
)

// codexRequirements are the keys of requirements.toml that have a counterpart in acpd.
type codexRequirements struct {
	// An approval policy is a string, or a table for a granular one.
	ApprovalPolicies   []json.RawMessage `json:"allowed_approval_policies"`
	SandboxModes       []string          `json:"allowed_sandbox_modes"`
	PermissionProfiles map[string]bool   `json:"allowed_permission_profiles"`
	WebSearchModes     []string          `json:"allowed_web_search_modes"`
	AllowBrowser       *bool             `json:"allow_browser_and_computer_use"`
	ManagedHooksOnly   bool              `json:"allow_managed_hooks_only"`
	Features           codexFeatures     `json:"features"`
	Hooks              hookTable         `json:"hooks"`

	Servers map[string]serverIdentity `json:"mcp_servers"`
	Plugins map[string]struct {
		Servers map[string]serverIdentity `json:"mcp_servers"`
	} `json:"plugins"`

	Rules struct {
		PrefixRules []struct {
			Decision string `json:"decision"`
			Pattern  []struct {
				Token string   `json:"token"`
				AnyOf []string `json:"any_of"`
			} `json:"pattern"`
		} `json:"prefix_rules"`
	} `json:"rules"`
	Permissions struct {
		Filesystem struct {
			DenyRead []string `json:"deny_read"`
		} `json:"filesystem"`
		Network codexNetwork `json:"network"`
	} `json:"permissions"`
	NetworkProxy        codexNetwork `json:"network_proxy"`
	ExperimentalNetwork codexNetwork `json:"experimental_network"`
}

type codexNetwork struct {
	// Domains maps a host to allow or deny.
	Domains       map[string]string `json:"domains"`
	DeniedDomains []string          `json:"denied_domains"`
}

func parseCodexRequirements(path string, text []byte) (f settings, _ error) {
	file, err := convertTable[codexRequirements](path, text)
	if err != nil {
		return f, err
	}
	f.restrictions.locks = locks{managedHooksOnly: file.ManagedHooksOnly, disablesAllHooks: file.Features.disablesHooks(), serverIdentities: file.Servers}
	pluginServers := map[string]map[string]serverIdentity{}
	for id, plugin := range file.Plugins {
		if name, _, _ := strings.Cut(id, "@"); plugin.Servers != nil {
			pluginServers[name], f.restrictions.locks.pluginServerIdentities = plugin.Servers, pluginServers
		}
	}
	lists := config.Permissions{Deny: file.listDenyRules(filepath.Dir(path))}
	for _, prefixRule := range file.Rules.PrefixRules {
		var pattern [][]string
		for _, word := range prefixRule.Pattern {
			pattern = append(pattern, slices.DeleteFunc(append(word.AnyOf, word.Token), func(token string) bool { return token == "" }))
		}
		if prefixRule.Decision != "allow" && !addPrefixRule(&lists, prefixRule.Decision, pattern) {
			return f, &config.Error{Path: path, Line: lineWith(text, "prefix_rules"), Reason: "each word of a prefix rule's pattern needs token or any_of"}
		}
	}
	f.restrictions.disabledModes = file.listDisabledModes()
	if err := f.addRules(path, text, lists, keepRule); err != nil {
		return f, err
	}
	return f, f.addHooks(path, text, file.Hooks)
}

// codexManagedLimits are the keys of managed_config.toml that Codex takes as requirements.
type codexManagedLimits struct {
	ApprovalPolicy json.RawMessage `json:"approval_policy"`
	SandboxMode    string          `json:"sandbox_mode"`
}

func (l codexManagedLimits) toRequirements() (c codexRequirements) {
	if l.ApprovalPolicy != nil {
		c.ApprovalPolicies = []json.RawMessage{l.ApprovalPolicy}
	}
	if l.SandboxMode != "" {
		c.SandboxModes = []string{l.SandboxMode}
	}
	return c
}

// allowsSandboxMode reports whether the organisation allows one of modes, or the permission profile of that name.
func (c codexRequirements) allowsSandboxMode(modes ...string) bool {
	profiles := map[string]string{"workspace-write": ":workspace", "danger-full-access": ":danger-full-access"}
	return slices.ContainsFunc(modes, func(mode string) bool {
		return (c.SandboxModes == nil || slices.Contains(c.SandboxModes, mode)) && (c.PermissionProfiles == nil || c.PermissionProfiles[profiles[mode]])
	})
}

func (c codexRequirements) listDisabledModes() (modes []event.Mode) {
	allowsPolicy := func(matches func(policy string) bool) bool {
		return c.ApprovalPolicies == nil || slices.ContainsFunc(c.ApprovalPolicies, func(policy json.RawMessage) bool { return matches(strings.Trim(string(policy), `"`)) })
	}
	if !allowsPolicy(func(policy string) bool { return policy == "never" }) || !c.allowsSandboxMode("danger-full-access", "external-sandbox") {
		modes = append(modes, event.ModeBypass)
	}
	if !allowsPolicy(func(policy string) bool { return policy != "untrusted" }) || !c.allowsSandboxMode("workspace-write", "danger-full-access", "external-sandbox") {
		modes = append(modes, event.ModeAuto, event.ModeAcceptEdits)
	}
	return modes
}

// listDenyRules resolves relative paths from configDir.
func (c codexRequirements) listDenyRules(configDir string) (rules []string) {
	if c.WebSearchModes != nil && !slices.Contains(c.WebSearchModes, "live") {
		rules = append(rules, "WebSearch")
	}
	if isFalse(c.AllowBrowser) {
		rules = append(rules, "Browser")
	}
	for _, path := range c.Permissions.Filesystem.DenyRead {
		if filepath.IsAbs(path) {
			path = "/" + filepath.ToSlash(path)
		} else if !strings.HasPrefix(path, "~") { // Codex resolves it from the file's directory, and its author may mean the workspace
			rules = append(rules, "Read(/"+filepath.ToSlash(filepath.Join(configDir, path))+")")
		}
		rules = append(rules, "Read("+path+")")
	}
	for _, network := range []codexNetwork{c.Permissions.Network, c.NetworkProxy, c.ExperimentalNetwork} {
		rules = append(rules, formatDomainRules(append(listKeysWithValue(network.Domains, "deny"), network.DeniedDomains...))...)
	}
	return rules
}
