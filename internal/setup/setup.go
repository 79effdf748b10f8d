// Package setup finds what a user has set up for a directory, in acpd's own
// files and in those of Claude Code, Codex and Grok Build. It reads, and runs nothing.
//
// What it finds comes in two parts, as they fail differently. A [Policy] holds
// permissions and hooks: it is loaded for every call, and one broken file fails
// it, as skipping that could drop a deny rule. A [Library] holds the rest: it is
// loaded for every turn, and a broken file is named and skipped.
//
// Neither holds what is disabled, or what waits for the user's trust.
package setup

import (
	"time"

	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/rule"
)

// Origin is where something was found.
type Origin struct {
	Path  string
	Scope Scope
	// Plugin is the one that it came with, if any.
	Plugin *Plugin
}

// Scope says whose a file is.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	// Managed is for an organisation's files, which the user cannot override.
	Managed Scope = "managed"
	// Client is for the MCP servers that an editor names.
	Client Scope = "client"
)

// Plugin is a folder that bundles skills, commands, agents, hooks and servers.
type Plugin struct {
	Name, Version, Description string
	// Root is its folder. Data is one for what it stores, which may not exist yet.
	Root, Data string
}

// Policy is the permissions and hooks in force in one directory.
type Policy struct {
	config.Project
	// Dir is the directory. Root is the top of its repository, or else the same.
	Dir, Root string
	Hooks     []Hook
	// HookEnv is Claude Code's setting env.
	HookEnv map[string]string
	// Mode, if set, is the one in which a new session starts.
	Mode event.Mode
	// ExtraDirs count as the workspace.
	ExtraDirs []string
	// Guarded are other agents' folders, linked settings and hooks' scripts, through which an edit could change this policy.
	Guarded []string
	// DisabledModes maps each mode that cannot be used to the file that disables it.
	DisabledModes map[event.Mode]string
	// ReadBoundarySource and WriteBoundarySource, if set, are the files that confine file tools to the workspace.
	ReadBoundarySource, WriteBoundarySource string
}

// Hook is something to run at an event, as Claude Code's settings write it.
type Hook struct {
	Origin
	// Event is one of [Events].
	Event string
	// Matcher has passed [Matches]'s syntax.
	Matcher string
	// If, if set, is a permission rule that a call must match too.
	If string
	// Dir is the project whose file names the hook. It is the policy's Root for any other.
	Dir string

	// Either Command or URL is set. With Args, Command is a program and no shell is used.
	Command string
	Args    []string
	URL     string
	// Headers may name the variables in AllowedEnvVars.
	Headers        map[string]string
	AllowedEnvVars []string

	// Env holds further variables for a command.
	Env map[string]string

	// Timeout is 0 if the file names none.
	Timeout time.Duration
	// Async says that nothing waits for the hook, and that it decides nothing.
	Async bool
	// OnFailure is empty if the file does not set it.
	OnFailure FailurePolicy
	// Unavailable, if set, says why the hook cannot start.
	Unavailable string

	// position is "event:group:index", the end of the hook's key in Codex's hooks.state.
	position string
}

// FailurePolicy is what a hook's failure does to the action that the hook guards.
type FailurePolicy string

// The failure policies.
const (
	BlockOnFailure    FailurePolicy = "block"
	ContinueOnFailure FailurePolicy = "continue"
)

// isGuard reports whether the hook's failure keeps an action from proceeding unasked.
func (h Hook) isGuard() bool {
	return !h.Async && (h.OnFailure == BlockOnFailure || h.OnFailure == "" && h.Event == "PreToolUse")
}

// Events returns those at which hooks run.
func Events() []string {
	return []string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
		"Stop", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "Notification",
	}
}

// Library is the instructions, skills, agents and servers of one directory.
type Library struct {
	Rules []Rule
	// Skills holds Markdown commands too, which differ only in where they are found.
	Skills  []Skill
	Agents  []Agent
	Servers []Server
	// Untrusted is what the project's files ask for in vain, those of its policy too.
	Untrusted []config.Request
	// Items lists all that was found, loaded or not, its policy too.
	Items []Item
	// Resources are the folders of the skills and of their plugins, which the model may read. Their links have been followed.
	Resources []string
	// Root is as in [Policy].
	Root string
	// Policy and Broken are what [Loader.Policy] would have returned at the same moment.
	Policy *Policy
	Broken error

	restrictions      restrictionSet
	fallbackRuleNames []string
}

// Rule is a file of instructions for the model. Each file that one imports follows it, as a rule of its own.
type Rule struct {
	Origin
	Text string
	// Globs, if set, hold the rule back until a file that matches one is touched. They begin at Dir.
	Globs []string
	Dir   string
}

// Skill is a prompt that is loaded when it is needed.
type Skill struct {
	Origin
	Name, Description string
	// Hint describes its arguments.
	Hint string
	Body string
	// Dir holds its resources. It is empty for a command.
	Dir string
	// CountsFromOne says that it takes arguments as Codex's prompts do: $1 is the first, and NAME=value fills in $NAME.
	CountsFromOne bool
	// ForUser says that it is a slash command, and ForModel that the model may load it.
	ForUser, ForModel bool
	// Allowed are permission rules that hold for the rest of the turn that uses it.
	Allowed rule.Set
	// Restricted are ask and deny rules that hold for the rest of the turn that uses it.
	Restricted rule.Set
	// MayRun says that the commands in its text may go to the gate. Those of a project wait for trust.
	MayRun bool
	// CommandsDisabledBy, if set, is the settings file that disables those commands.
	CommandsDisabledBy string
	// HidesDescription is true if the model is told only its name.
	HidesDescription bool
}

// Agent is a kind of subagent.
type Agent struct {
	Origin
	Name, Description string
	// Prompt is its instructions.
	Prompt string
	// Tools, if not nil, are the only ones that it gets, and it never gets Disallowed. Both are
	// as they were written: in acpd's names or Claude Code's, some with a pattern as in a rule.
	Tools, Disallowed []string
	// GuardRules are ask rules for the calls that the PreToolUse hooks in its front matter would judge.
	GuardRules rule.Set
	// Model is as it was written: connection/model, a model's name, an alias such as haiku, inherit, or nothing.
	Model string
	// ReadOnly says that its file asks for plan mode or a read-only sandbox.
	ReadOnly bool
	// MaxSteps is 0 if the file names no limit.
	MaxSteps int
	// Skills names those whose text it starts with.
	Skills []string
}

// Server is an MCP server. That of a plugin is named plugin:PLUGIN:NAME, and has the plugin's folders filled in.
type Server struct {
	Origin
	Name string
	config.Server
	// Dir is where a relative command or cwd begins.
	Dir string
}
