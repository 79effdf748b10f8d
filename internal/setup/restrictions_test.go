package setup

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acpd/event"
)

func newManagedSite(t *testing.T, archive string) *site {
	s := newSite(t, archive)
	s.Managed, s.TrustAll = ManagedDirs{Claude: filepath.Join(s.root, "claude"), Codex: filepath.Join(s.root, "codex")}, true
	return s
}

// listLoaded returns the loaded hooks' commands, and the names of the servers, skills and agents.
func listLoaded(t *testing.T, library *Library) (names []string) {
	t.Helper()
	if library.Broken != nil {
		t.Fatal(library.Broken)
	}
	for _, h := range library.Policy.Hooks {
		if h.Unavailable == "" {
			names = append(names, h.Command+h.URL+strings.Join(h.AllowedEnvVars, "+"))
		}
	}
	for _, item := range library.Items {
		if item.Skipped == "" && slices.Contains([]Kind{KindServer, KindSkill, KindAgent, KindPlugin}, item.Kind) {
			names = append(names, item.Name)
		}
	}
	return names
}

func TestRestrictionsLimitWhatIsLoaded(t *testing.T) {
	const userFiles = `
-- home/.acpd/hooks.json --
{"Stop": [{"command": "own"}]}
-- home/.codex/hooks.json --
{"PreToolUse": [{"hooks": [{"command": "codex0"}, {"command": "codex1"}]}]}
-- home/.claude.json --
{"mcpServers": {"db": {"command": "db", "args": ["--read-only"]}, "web": {"url": "https://a.test/mcp"}}}
-- home/.acpd/skills/pdf/SKILL.md --
Read PDFs.
-- home/.acpd/plugins/tools/plugin.json --
{}
`
	const managed, requirements = "-- claude/managed-settings.json --\n", "-- codex/requirements.toml --\n"
	for name, c := range map[string]struct{ files, expected string }{
		"nothing":            {"", "codex0 codex1 own pdf db web tools"},
		"managed hooks only": {managed + `{"allowManagedHooksOnly": true, "hooks": {"Stop": [{"command": "org"}]}}`, "org pdf db web tools"},
		"no hooks":           {managed + `{"disableAllHooks": true, "hooks": {"Stop": [{"command": "org"}]}}`, "pdf db web tools"},
		"user cannot disable managed hooks": {
			managed + `{"hooks": {"Stop": [{"command": "org"}]}}` + "\n-- home/.claude/settings.json --\n" + `{"disableAllHooks": true, "allowManagedHooksOnly": true}`,
			"codex0 codex1 own org pdf db web tools",
		},
		"plugins only": {managed + `{"strictPluginOnlyCustomization": true}`, "tools"},
		"marketplaces": {managed + `{"strictKnownMarketplaces": []}`, "codex0 codex1 own pdf db web"},
		"managed allowlist": {
			managed + `{"allowManagedMcpServersOnly": true, "allowedMcpServers": [{"serverUrl": "https://a.test/*"}]}` +
				"\n-- home/.claude/settings.json --\n" + `{"allowedMcpServers": [{"serverName": "db"}]}`,
			"codex0 codex1 own pdf web tools",
		},
		"project cannot widen allowlist": {
			"-- home/.claude/settings.json --\n" + `{"allowedMcpServers": []}` + "\n-- repo/.claude/settings.json --\n" + `{"allowedMcpServers": [{"serverName": "db"}]}`,
			"codex0 codex1 own pdf tools",
		},
		"managed servers": {"-- claude/managed-mcp.json --\n" + `{"mcpServers": {"org": {"command": "org"}}}`, "codex0 codex1 own pdf org tools"},
		"HTTP hooks": {
			"-- home/.claude/settings.json --\n" + `{"allowedHttpHookUrls": ["https://*.a.test/*"], "httpHookAllowedEnvVars": ["A"],
			"hooks": {"Stop": [{"url": "https://x.a.test/", "allowedEnvVars": ["A", "B"]}, {"url": "https://b.test/x.a.test/"}]}}`,
			"codex0 codex1 https://x.a.test/A own pdf db web tools",
		},
		"Codex hook state": {
			"-- home/.codex/config.toml --\n[hooks.state.'$ROOT/home/.codex/hooks.json:pre_tool_use:0:1']\nenabled = false",
			"codex0 own pdf db web tools",
		},
		"Codex feature and skill":           {"-- home/.codex/config.toml --\nfeatures.hooks = false\nskills.config = [{name = 'pdf', enabled = false}]", "own db web tools"},
		"project cannot disable user hooks": {"-- repo/.codex/config.toml --\nfeatures.hooks = false", "codex0 codex1 own pdf db web tools"},
		"Codex server identities": {
			requirements + "allow_managed_hooks_only = true\n[mcp_servers.web.identity]\nurl = 'https://b.test/mcp'\n" +
				"[mcp_servers.db.identity.command]\nexecutable = 'db'\nargs = [{match = 'prefix', value = '--read'}]",
			"pdf db tools",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if loaded := strings.Join(listLoaded(t, newManagedSite(t, userFiles+c.files+"\n").library()), " "); loaded != c.expected {
				t.Errorf("loaded %q, expected %q", loaded, c.expected)
			}
		})
	}
}

func TestRestrictionsBecomeModesAndRules(t *testing.T) {
	const requirements = "-- codex/requirements.toml --\n"
	for files, expected := range map[string]string{
		requirements + `allowed_approval_policies = ["on-request"]`:                                    "bypassPermissions",
		requirements + `allowed_sandbox_modes = ["read-only"]`:                                         "acceptEdits auto bypassPermissions",
		requirements + "allowed_web_search_modes = ['cached']\nallow_browser_and_computer_use = false": "WebSearch Browser",
		requirements + "permissions.filesystem.deny_read = ['~/.ssh']":                                 "Read(~/.ssh)",
		"-- codex/managed_config.toml --\nsandbox_mode = 'workspace-write'":                            "bypassPermissions",
		"-- repo/.claude/settings.json --\n" + `{"sandbox": {"allowUnsandboxedCommands": false,
		"filesystem": {"denyRead": ["~/.aws", ".."]}, "network": {"deniedDomains": ["a.test:443"]}}}`: "bypassPermissions Unconfined(*) Read(~/.aws) WebFetch(domain:a.test)",
		"-- repo/.claude/settings.json --\n" + `{"permissions": {"deny": ["Read(a)"], "deny": ["Read(b)"]}, "deny": ["Read(c)"]}`: "Read(a) Read(b) Read(c)",
	} {
		s := newManagedSite(t, files+"\n")
		policy, err := s.Policy(s.dir)
		s.check(err)
		var actual []string
		for _, mode := range slices.Sorted(maps.Keys(policy.DisabledModes)) {
			actual = append(actual, string(mode))
		}
		for _, r := range policy.Rules {
			actual = append(actual, r.Text)
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%s\ngave %q, expected %q", files, actual, expected)
		}
	}
}

func TestDisabledDefaultModeIsNotUsed(t *testing.T) {
	s := newManagedSite(t, "-- home/.claude/settings.json --\n"+`{"permissions": {"defaultMode": "bypassPermissions", "disableBypassPermissionsMode": "disable"}}`)
	if policy, err := s.Policy(s.dir); err != nil || policy.Mode != event.ModeDefault {
		t.Errorf("the policy is %+v, the error is %v", policy, err)
	}
}

func TestUnreadableRestrictionsStopTools(t *testing.T) {
	for files, expected := range map[string]string{
		"-- claude/managed-settings.d/a.json --\n{":                                      "a.json",
		"-- codex/requirements.toml --\nallowed_sandbox_modes = 1":                       "allowed_sandbox_modes must be a list",
		"-- home/.codex/rules/a.rules --\nprefix_rule(pattern=A, decision='forbidden')":  "literal list",
		"-- repo/.claude/settings.json --\n" + `{"permission": {"deny": ["Bash"]}}`:      "permission.deny",
		"-- repo/.claude/settings.json --\n" + `{"permissions": {"denied": ["Bash"]}}`:   "permissions.denied",
		"-- home/.acpd/plugins/a/plugin.json --\n" + `{"hooks": "./guard.json", "name":`: "the plugin a has hooks",
	} {
		s := newManagedSite(t, files+"\n")
		if _, err := s.Policy(s.dir); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s\ngave the error %v, expected %q", files, err, expected)
		}
	}
}
