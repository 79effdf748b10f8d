package rule

import (
	"encoding/json"
	"slices"
	"strings"
)

// Tool matches the rules that name a whole tool.
func (s Set) Tool(effect Effect, name string) *Rule {
	return s.find(effect, calls, func(r *Rule) bool { return r.pattern == "" && r.names(name) })
}

// IsForWholeTool reports whether the rule matches every call of the tools that it names.
func (r Rule) IsForWholeTool() bool { return r.subject == calls && r.pattern == "" }

// Arguments matches the rules written Tool(argument:value), which can ask and deny but not allow.
func (s Set) Arguments(effect Effect, name, arguments string) *Rule {
	for i, r := range s {
		key, want, ok := r.argument()
		if !ok || r.Effect != effect || effect == Allow || !r.names(name) {
			continue
		}
		var fields map[string]json.RawMessage
		_ = json.Unmarshal([]byte(arguments), &fields) // the tool has accepted them
		value := string(fields[key])
		_ = json.Unmarshal(fields[key], &value) // what is no string stays as it was written
		if value != "" && value != "null" && wildcard(strings.ToLower(want), strings.ToLower(value)) {
			return &s[i]
		}
	}
	return nil
}

func (r Rule) argument() (key, value string, ok bool) {
	_, pattern, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(normalizeText(r.Text)), ")"), "(")
	key, value, ok = strings.Cut(pattern, ":")
	switch key, value = strings.TrimSpace(key), trimPattern(value); key {
	case "run_in_background":
		key = "background"
	case "dangerouslyDisableSandbox":
		key, value = "sandbox", "*"
	}
	return key, value, ok
}

// Named matches the rules that name a skill or a subagent, as in Skill(deploy) and Agent(explore).
func (s Set) Named(effect Effect, tool, name string) *Rule {
	// One that has lost its name to another has its scope before it. A project must not lift a rule that way.
	if scope, own, _ := strings.Cut(name, ":"); effect != Allow && own != "" && (scope == "user" || scope == "project") {
		if r := s.Named(effect, tool, own); r != nil {
			return r
		}
	}
	return s.find(effect, calls, func(r *Rule) bool {
		pattern := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(r.pattern), " *"), ":*")
		if tool == "subagent" && pattern == "general-purpose" && name == "general" { // as Claude Code calls it
			pattern = name
		}
		return r.names(tool) && (pattern == "" || wildcard(pattern, strings.ToLower(name)) || wildcard(strings.ToLower(r.pattern), strings.ToLower(name)))
	})
}

// Flaw says why the rule can match no call of these tools, or returns "".
func (r Rule) Flaw(tools []string) string {
	_, _, isArgument := r.argument()
	switch {
	case r.subject != calls, r.pattern != "" && slices.ContainsFunc([]string{"skill", "subagent"}, r.names):
	case r.Effect == Allow && strings.Contains(r.tool, "*") && !isServersTool(r.tool):
		return "an allow rule must name its tool without a wildcard"
	case !slices.ContainsFunc(tools, r.names) && !strings.HasPrefix(r.tool, "mcp__"):
		return "there is no such tool"
	case r.pattern != "" && (r.Effect == Allow || !isArgument):
		return "this tool takes no pattern"
	}
	return ""
}

func (r Rule) names(tool string) bool {
	tool = strings.ToLower(tool)
	if r.Effect == Allow && strings.Contains(r.tool, "*") && !isServersTool(r.tool) {
		return false
	}
	return slices.ContainsFunc(Meanings(r.tool), func(pattern string) bool { return wildcard(pattern, tool) })
}

// isServersTool holds for the only wildcards that may allow: those within one MCP server.
func isServersTool(pattern string) bool {
	rest, isMCP := strings.CutPrefix(pattern, "mcp__")
	server, _, named := strings.Cut(rest, "__")
	return isMCP && named && !strings.Contains(server, "*")
}

// grokNames pairs Claude Code's names with Grok Build's. Of two for one tool of Grok's, the first covers more.
var grokNames = [][2]string{
	{"Bash", "run_terminal_command"}, {"Edit", "search_replace"}, {"Write", "search_replace"}, {"Glob", "list_dir"},
	{"Agent", "spawn_subagent"}, {"Task", "spawn_subagent"},
}

// GrokName returns Grok Build's name for what Claude Code calls a tool.
func GrokName(tool string) string {
	for _, pair := range grokNames {
		if pair[0] == tool {
			return pair[1]
		}
	}
	if slices.Contains([]string{"Read", "Grep", "WebFetch", "WebSearch"}, tool) { // which it calls as acpd does
		return Meanings(tool)[0]
	}
	return strings.TrimPrefix(tool, "mcp__")
}

// commonName puts a tool's name in lower case, and one of Grok Build's into Claude Code's.
func commonName(tool string) string {
	for _, pair := range grokNames {
		if strings.EqualFold(pair[1], tool) {
			return strings.ToLower(pair[0])
		}
	}
	return strings.ToLower(tool)
}

// Meanings returns acpd's names for what Claude Code or Grok Build calls a tool, in lower case. They may hold a wildcard.
func Meanings(tool string) []string {
	switch tool = commonName(tool); tool {
	case "task", "agent":
		return []string{"subagent"}
	case "bashoutput", "taskoutput":
		return []string{"job_read", "job_wait"}
	case "killshell", "killbash", "taskstop":
		return []string{"job_kill"}
	case "bash":
		return []string{"shell", "job_write"}
	case "read":
		return []string{"read_file", "grep", "glob"}
	case "edit", "multiedit":
		return []string{"edit_file", "write_file", "apply_patch"}
	case "write":
		return []string{"write_file"}
	case "webfetch":
		return []string{"web_fetch"}
	case "websearch":
		return []string{"web_search"}
	case "todowrite":
		return []string{"update_tasks"}
	case "askuserquestion":
		return []string{"ask_user"}
	case "browser":
		return []string{"browser_*"}
	}
	if strings.HasPrefix(tool, "mcp__") && strings.Count(tool, "__") == 1 { // a whole server
		return []string{tool, tool + "__*"}
	}
	return []string{tool}
}
