package rule

import (
	"fmt"
	"slices"
	"strings"
)

// claudeOnlyTools are the tools of Claude Code that acpd lacks, in lower case. A rule for one has nothing to restrict.
const claudeOnlyTools = "artifact cd croncreate crondelete cronlist enterplanmode enterworktree exitplanmode exitworktree " +
	"listmcpresources listmcpresourcestool lsp monitor notebookread pushnotification readmcpresource readmcpresourcetool " +
	"remotetrigger schedulewakeup sendmessage taskcreate taskget tasklist taskupdate todoread toolsearch workflow"

// IsForMissingTool reports whether the rule names a tool of Claude Code that acpd lacks.
func (r Rule) IsForMissingTool() bool {
	return slices.Contains(strings.Fields(claudeOnlyTools), r.tool)
}

// Validate returns an error if r asks or denies but can match no call of the tools that listTools returns.
//
// Another agent may have tools that acpd does not know. So a foreign rule without
// a pattern is valid if it is spelled like a tool's name and is no misspelling of a known one.
func (r Rule) Validate(listTools func() []string) error {
	if r.Effect == Allow || r.subject != calls || r.IsForMissingTool() {
		return nil
	}
	tools := listTools()
	reason := r.Flaw(tools)
	if reason == "" {
		return nil
	}
	claudeTools := []string{"bash", "powershell", "read", "edit", "write", "webfetch", "websearch", "agent"}
	isMisspelled := slices.ContainsFunc(slices.Concat(claudeTools, tools), func(tool string) bool { return isOneEditApart(r.tool, tool) })
	isToolName := !strings.ContainsAny(r.Text, ".*") && !strings.HasPrefix(r.tool, "mcp") && (r.Text != r.tool || strings.Contains(r.tool, "_"))
	if r.Foreign && r.pattern == "" && isToolName && !isMisspelled {
		return nil
	}
	return fmt.Errorf("the %s rule %.100q can match nothing: %s; write a command as Bash(rm *) and a file as Read(.env)", r.Effect, r.Text, reason)
}

// isOneEditApart reports whether at most one insertion, deletion, substitution or transposition turns a into b.
func isOneEditApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
