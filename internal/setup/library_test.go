package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
)

const everything = `
-- home/.claude/skills/commit/SKILL.md --
---
description: The user's
---
Mine.
-- home/.claude/skills/group/pdf/SKILL.md --
---
name: PDF Tools
user-invocable: No
---
# Read PDFs
-- home/.claude/settings.json --
{"enabledPlugins": {"kit@shop": true, "gone@shop": true, "off@shop": false, "pinned@shop": ["1.0.0"]}, "permissions": {"deny": ["Bash(rm *)"]}}
-- home/.claude/plugins/installed_plugins.json --
{"plugins": {"kit@shop": [{"installPath": "$ROOT/kit"}], "off@shop": {"installPath": "$ROOT/kit"},
 "pinned@shop": {"installPath": "$ROOT/kit"}, "unlisted@shop": {"installPath": "$ROOT/kit"},
 "gone@shop": [{"installPath": "$ROOT/gone"}], "theirs@shop": [{"installPath": "$ROOT/kit", "projectPath": "$ROOT/other"}]}}
-- home/.claude.json --
{"mcpServers": {"db": {"command": "user"}, "web": {"url": "https://u:key@example.com/key"}},
 "projects": {"$ROOT/repo": {"disabledMcpServers": ["web"]}, "$ROOT/other": {"mcpServers": {"no": {"command": "no"}}}}}
-- home/.codex/config.toml --
model = "theirs"
[mcp_servers.docs]
url = "https://example.com/mcp"
bearer_token_env_var = "TOKEN"
[mcp_servers.wrong]
command = "x"
args = "one"
[plugins."pack@store"]
enabled = true
-- home/.codex/plugins/cache/store/pack/1/.codex-plugin/plugin.json --
{"name": "pack", "skills": "./extra/"}
-- home/.codex/plugins/cache/store/pack/1/extra/zip/SKILL.md --
Zip.
-- home/.codex/agents/look.toml --
name = "looker"
sandbox_mode = "read-only"
developer_instructions = """
Look.
"""
-- home/.acpd/plugins/bad/.claude-plugin/plugin.json --
{
 "name": 1
}
-- kit/.claude-plugin/plugin.json --
{"commands": ["./more.md", "../escape.md"], "mcpServers": {"s": {"command": "${CLAUDE_PLUGIN_ROOT}/s"}}, "hooks": "./hooks/hooks.json"}
-- kit/more.md --
More.
-- kit/agents/help.md --
---
tools: Read, Bash(git *)
maxTurns: 3
---
Help.
-- kit/hooks/hooks.json --
{"description": "d", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "bye"}, {"type": "prompt"}]}], "Someday": [1]}}
-- repo/.claude/commands/commit.md --
Ours.
-- repo/.claude/commands/plan.md --
Plan.
-- repo/.claude/commands/README.md --
About.
-- repo/.claude/skills/empty/SKILL.md --
---
name: empty
---
-- repo/.mcp.json --
{"mcpServers": {"db": {"command": "project", "env": {"PORT": 1, "KEY": "${MY_KEY:-x}"}}, "odd": {"type": "ws", "url": "u"}}}
-- repo/AGENTS.md --
One.
Two.
`

func TestLibrary(t *testing.T) {
	s := newSite(t, everything)
	s.want(s.items(KindSkill, KindCommand, KindAgent, KindHook, KindServer, KindPlugin), `
skill:empty repo/.claude/skills/empty/SKILL.md ! it has no instructions
skill:user:commit home/.claude/skills/commit/SKILL.md
skill:pdf home/.claude/skills/group/pdf/SKILL.md
skill:pack:zip home/.codex/plugins/cache/store/pack/1/extra/zip/SKILL.md
command:commit repo/.claude/commands/commit.md
command:project:plan repo/.claude/commands/plan.md
command:kit:more kit/more.md
agent:looker home/.codex/agents/look.toml
agent:kit:help kit/agents/help.md
hook:Someday kit/hooks/hooks.json - acpd has no such event
hook:Stop kit/hooks/hooks.json ! acpd runs no hooks of the type "prompt"
hook:kit:Stop-91c6a7 kit/hooks/hooks.json
server:plugin:kit:s kit/.claude-plugin/plugin.json
server:db home/.claude.json
server:web home/.claude.json - it is disabled in Claude Code
server:docs home/.codex/config.toml
server:wrong home/.codex/config.toml ! one of its values has the wrong type: args is a list of text, and env a table of text
server:db repo/.mcp.json - the folder is not trusted; use /trust or --trust
server:odd repo/.mcp.json ! its type must be stdio, http or sse
plugin:bad home/.acpd/plugins/bad ! home/.acpd/plugins/bad/.claude-plugin/plugin.json:2: name must be text in quotes
plugin:gone gone ! its folder is missing
plugin:kit kit
plugin:off kit - it is disabled in Claude Code
plugin:pinned kit - it is disabled in Claude Code
plugin:unlisted kit - it is not in Claude Code's enabledPlugins
plugin:pack home/.codex/plugins/cache/store/pack/1
plugin:kit:../escape.md escape.md ! it lies outside the plugin`)
	if all := fmt.Sprint(s.library().Items); strings.Contains(all, "key") {
		t.Errorf("a secret is listed: %s", all)
	}
	servers := func() []string {
		return each(s.library().Servers, func(v Server) string { return v.Name + " " + v.Command + v.BearerTokenEnvVar + v.Env["PORT"] })
	}
	s.want(servers(), "plugin:kit:s kit/s\ndb user\ndocs TOKEN")
	s.want(s.wishes(), "use the MCP server db: project, with KEY from $MY_KEY, PORT")
	s.trust()
	s.want(servers(), "plugin:kit:s kit/s\ndocs TOKEN\ndb project1")
	s.want(each(s.library().Agents, func(a Agent) string { return fmt.Sprintf("%s %q %d %t", a.Prompt, a.Tools, a.MaxSteps, a.ReadOnly) }),
		"Look. [] 0 true\n"+`Help. ["Read" "Bash(git *)"] 3 false`)
}

func TestEachKindCanBeDisabled(t *testing.T) {
	s := newSite(t, everything)
	s.TrustAll = true
	for _, item := range s.library().Items {
		if item.Skipped == "" && item.Kind != KindPlugin {
			s.check(s.Answers(s.dir).Enable(t.Context(), item.ID(), false))
		}
	}
	if l := s.library(); len(l.Rules)+len(l.Skills)+len(l.Agents)+len(l.Servers)+len(s.policy().Hooks) > 0 {
		t.Errorf("still loaded: %+v", l)
	}

	s = newSite(t, everything)
	s.write("home/.acpd/config.toml", "[setup]\ndisabled = ['Plugin:kit']")
	if all := fmt.Sprint(s.items(KindCommand, KindAgent, KindHook, KindServer)); strings.Contains(all, "kit") {
		t.Errorf("parts of a disabled plugin are loaded: %s", all)
	}
	s.write("home/.acpd/config.toml", "[setup]\nother_agents = false")
	s.want(s.items(KindRule, KindSkill, KindCommand, KindAgent, KindHook, KindServer), "rule:AGENTS.md repo/AGENTS.md")
	s.want(s.rules(), "")
}

func TestFilesFromWindowsLoadLikeCleanOnes(t *testing.T) {
	s := newSite(t, everything)
	s.TrustAll = true
	clean, rules := s.library(), s.rules()
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, encode := range []func(string) string{func(text string) string { return "\ufeff" + text }, utf16, strings.NewReplacer("\r\n", "\r").Replace} {
		for _, f := range txtar.Parse([]byte(everything)).Files {
			s.write(f.Name, encode(strings.NewReplacer("\n", "\r\n", "$ROOT", filepath.ToSlash(s.root)).Replace(string(f.Data))))
		}
		if got := s.library(); !reflect.DeepEqual(got, clean) || !reflect.DeepEqual(s.rules(), rules) {
			t.Errorf("got  %+v\nwant %+v", got, clean)
		}
	}
}

func TestWhatIsRememberedFollowsTheDisk(t *testing.T) {
	s := newSite(t, "-- repo/AGENTS.md --\none")
	for age, text := range []string{"two", "six", "ten"} { // of one size
		for _, path := range []string{s.dir, filepath.Join(s.dir, "AGENTS.md")} {
			old := time.Now().Add(-time.Duration(age+1) * time.Hour)
			s.check(os.Chtimes(path, old, old))
		}
		s.library()
		s.write("repo/AGENTS.md", text)
		s.want([]string{s.library().Rules[0].Text}, text)
	}
}

// BenchmarkLoad compares what a call and a turn cost with no setup, and with a large one.
func BenchmarkLoad(b *testing.B) {
	for _, size := range []int{0, 200} {
		s := newSite(b, map[bool]string{true: everything}[size > 0])
		for i := range size {
			s.write(fmt.Sprintf("home/.claude/skills/s%d/SKILL.md", i), fmt.Sprintf("---\ndescription: Number %d\n---\n%s", i, strings.Repeat("Text. ", 1000)))
		}
		old := time.Now().Add(-time.Hour)
		s.check(filepath.WalkDir(s.root, func(path string, _ os.DirEntry, _ error) error { return os.Chtimes(path, old, old) }))
		own, _ := s.Own()
		s.Own = own.Reload
		b.Run(fmt.Sprint("policy/", size), func(b *testing.B) {
			for b.Loop() {
				s.policy()
			}
		})
		b.Run(fmt.Sprint("library/", size), func(b *testing.B) {
			for b.Loop() {
				s.library()
			}
		})
		b.Run(fmt.Sprint("first/", size), func(b *testing.B) {
			for b.Loop() {
				s.files.kept = nil
				s.library()
			}
		})
	}
}
