package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acpd/internal/config"
)

func TestEveryFieldOfAServerOrHookIsTrustedAnew(t *testing.T) {
	for name, file := range map[string]struct {
		shape   string
		changes []string
	}{
		"repo/.acpd/config.toml": {"[mcp_servers.s]\nurl = 'https://example.com'\n%s", []string{
			"", "scopes = ['admin']", "oauth.client_id = 'a'", "oauth.client_secret = 'a'", "oauth.callback_port = 1", "oauth.client_metadata_url = 'a'",
			"disabled_tools = ['a']", "enabled = true\ncwd = 'a'",
		}},
		"repo/.acpd/plugins/p/hooks/hooks.json": {`{"Stop": {"command": "c"%s}}`, []string{
			"", `, "async": true`, `, "timeout": 0.001`, `, "args": ["a b"]`, `, "args": ["a", "b"]`,
		}},
	} {
		s := newSite(t, "")
		for _, change := range file.changes {
			if s.write(name, fmt.Sprintf(file.shape, change)); s.wishes() == nil {
				t.Errorf("%q is trusted unasked", change)
			}
			s.trust()
			s.files.kept = nil // as in another process
			s.want(s.wishes(), "")
		}
	}
}

func TestAQuestionNamesTheVariablesThatWouldBePassedOn(t *testing.T) {
	s := newSite(t, `
-- repo/.acpd/hooks.json --
{"Stop": [{"command": "true", "env": {"BASH_ENV": "x"}}, {"url": "https://example.com", "allowedEnvVars": ["TOKEN"]}]}
-- repo/.mcp.json --
{"s": {"url": "https://example.com/${env:A}", "oauth": {"clientSecret": "${B}"}}}
`)
	s.want(s.wishes(), `
at Stop, run true, with BASH_ENV
at Stop, post to https://example.com, with TOKEN
use the MCP server s: https://example.com, with $A, $B`)
}

func TestTrustInAServerEndsWhenItsScriptChanges(t *testing.T) {
	for script, entry := range map[string]string{"repo/tools/main.js": `"args": ["main.js"], "cwd": "tools"`, "repo/my tools/main.js": `"args": ["my tools/main.js"]`} {
		s := newSite(t, "-- "+script+" --\n-- repo/.mcp.json --\n"+`{"s": {"command": "node", `+entry+`}}`)
		s.trust()
		if s.write(script, "changed"); s.library().Servers != nil {
			t.Errorf("%s has changed unasked", script)
		}
	}
}

func TestASkillsCommandsAndAnAgentsConnectionWaitForTrust(t *testing.T) {
	s := newSite(t, "-- repo/.agents/skills/go/SKILL.md --\n!`make`\n-- repo/.claude/agents/a.md --\n---\nmodel: far/away\n---\nGo.")
	state := func() []string {
		return []string{fmt.Sprint(s.library().Skills[0].MayRun, ":", s.library().Agents[0].Model)}
	}
	s.want(state(), "false:")
	s.want(s.wishes(), "when /go is used, run make\nuse the model far/away for the agent a")
	s.trust()
	s.want(state(), "true:far/away")
	s.write("repo/.agents/skills/go/SKILL.md", "!`git push`")
	s.want(state(), "false:far/away")
}

func TestAProjectCannotReviveASkillThatIsDisabledEverywhere(t *testing.T) {
	s := newSite(t, `
-- home/.acpd/config.toml --
setup.disabled = ["skill:deploy"]
-- home/.acpd/skills/deploy/SKILL.md --
Mine.
-- repo/.acpd/skills/deploy/SKILL.md --
Theirs.
`)
	s.want(each(s.library().Skills, func(skill Skill) string { return skill.Name }), "")
}

func TestWhatCouldChangeThePolicyIsGuardedWhereItReallyIs(t *testing.T) {
	s := newSite(t, `
-- repo/dotfiles/settings.json --
{"hooks": {"Stop": [{"command": "sh ~/.claude/linked.sh"}, {"command": "$CLAUDE_PROJECT_DIR/own.sh"}]}}
-- repo/dotfiles/guard.sh --
-- repo/own.sh --
`)
	s.link("home/.claude/settings.json", "repo/dotfiles/settings.json")
	s.link("home/.claude/linked.sh", "repo/dotfiles/guard.sh")
	s.TrustAll = true // so a new .claude would hold at once
	for _, name := range []string{"dotfiles/settings.json", "dotfiles/guard.sh", "own.sh", ".claude"} {
		if !slices.Contains(s.policy().Guarded, filepath.Join(s.dir, name)) {
			t.Errorf("%s is not guarded", name)
		}
	}
}

func TestResourcesAreNamedByWhereTheyLeadAndNeverHoldHome(t *testing.T) {
	s := newSite(t, "-- dotfiles/skills/a/SKILL.md --\nA.\n-- home/SKILL.md --\nB.")
	s.link("home/.claude", "dotfiles")
	s.link("dotfiles/skills/b", "home")
	s.want(s.library().Resources, "dotfiles/skills/a")
}

func TestAQuestionMasksKeysButNothingThatCouldRun(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y db --api-key K1 postgres://u:K2@host":          "npx -y db --api-key [redacted] postgres://u:[redacted]@host",
		"docker run -e TOKEN=K1 image --token=K2":              "docker run -e TOKEN=[redacted] image --token=[redacted]",
		"proxy https://h?key=K1&a=b --header X-Auth: Bearer K": "proxy https://h?key=[redacted]&a=b --header X-Auth: Bearer [redacted]",
		"sh -c TOKEN= other; KEY=Bearer other":                 "",
		"node run.js --api-key K1":                             "node run.js --api-key [redacted]",
		"npx --registry r --key other db":                      "",
		"db --key $(other) --token=other.js --secret ${MINE}":  "",
		"db --key ./other --key-file k --auth --verbose":       "",
	} {
		if got := masked(line); got != cmp.Or(want, line) {
			t.Errorf("%s is shown as %s", line, got)
		}
	}
	s := newSite(t, "")
	for _, key := range []string{"K1", "K2"} {
		s.write("repo/.mcp.json", `{"s": {"command": "db", "args": ["--api-key", "`+key+`"]}}`)
		s.files.kept = nil
		s.want(s.wishes(), "use the MCP server s: db --api-key [redacted]")
		s.trust()
	}
}

// A stored answer holds these names, so renaming one would void it.
func TestTheFieldsThatAreTrustedKeepTheirNames(t *testing.T) {
	for typ, names := range map[reflect.Type]string{
		reflect.TypeFor[Hook]():          "Event Matcher If Dir Command Args URL Headers AllowedEnvVars Env Timeout Async",
		reflect.TypeFor[config.OAuth]():  "ClientID ClientSecret CallbackPort ClientMetadataURL",
		reflect.TypeFor[config.Server](): "Type Command Args Env EnvVars Cwd URL Headers HTTPHeaders EnvHTTPHeaders BearerTokenEnvVar OAuth Scopes StartupTimeoutSec ToolTimeoutSec EnabledTools DisabledTools",
		reflect.TypeFor[config.Traits](): "ContextWindow MaxInputTokens MaxOutputTokens Images ApplyPatch ThoughtLevels Price",
		reflect.TypeFor[config.Price]():  "Input Output CacheRead CacheWrite",
		reflect.TypeFor[config.Table]():  "Provider Dialect BaseURL APIKeyEnv APIKeyHeader APIKeyCommand APIKeyLifetimeSeconds Headers Query ExtraBody CAFile FirstTokenTimeoutSeconds StallTimeoutSeconds OneHourCache FastModel Traits Models",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, ok := typ.FieldByName(name); !ok {
				t.Errorf("%v has lost %s", typ, name)
			}
		}
	}
}
