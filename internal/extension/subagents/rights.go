package subagents

import (
	"cmp"
	"slices"
	"strings"

	"acpd/internal/cmdline"
	"acpd/internal/rule"
	"acpd/internal/setup"
	"acpd/toolbridge"
)

// Rights is what a kind of agent takes away from its parent's. It never
// grants: a call that fits a pattern such as Bash(git *) still meets the gate.
type Rights struct {
	// Denied are ask and deny rules for the gate.
	Denied rule.Set

	above *Rights // the parent's, if that is a subagent too
	all   bool    // the kind lists no tools
	// whole names the tools that it has without a pattern, and barred those that it lacks.
	whole, barred rule.Set
	patterns      []pattern
}

// pattern gives a tool for some calls only.
type pattern struct {
	tool, calls rule.Set
	text        string
}

func rightsOf(agent setup.Agent, above *Rights) Rights {
	r := Rights{above: above, all: agent.Tools == nil}
	if above != nil {
		r.Denied = slices.Clone(above.Denied)
	}
	r.Denied = append(r.Denied, agent.GuardRules...)
	source := cmp.Or(agent.Path, "the agent "+agent.Name)
	// What is malformed matches nothing.
	parse := func(effect rule.Effect, text string) rule.Set {
		if parsed, err := rule.Parse(effect, text, source, ""); err == nil {
			return rule.Set{parsed}
		}
		return nil
	}
	split := func(entry string) (tool rule.Set, whole bool) {
		name, rest, _ := strings.Cut(strings.TrimSpace(entry), "(")
		return parse(rule.Deny, name), rest == "" || rest == "*)" // a deny rule is the kind that takes any wildcard
	}
	for _, entry := range agent.Tools {
		if tool, whole := split(entry); whole {
			r.whole = append(r.whole, tool...)
		} else {
			r.patterns = append(r.patterns, pattern{tool, parse(rule.Allow, entry), entry})
		}
	}
	for _, entry := range agent.Disallowed {
		tool, whole := split(entry)
		if denied := parse(rule.Deny, entry); denied == nil || whole && denied[0].IsForWholeTool() {
			r.barred = append(r.barred, tool...)
		} else {
			r.Denied = append(r.Denied, denied...)
		}
	}
	return r
}

// names takes a model's tools for one job as one, so that a file written for either works.
func names(set rule.Set, tool string) bool {
	same := map[string]string{"apply_patch": "edit_file", "job_read": "shell", "job_wait": "shell", "job_kill": "shell", "job_write": "shell"}[tool]
	return set.Tool(rule.Deny, tool) != nil || same != "" && set.Tool(rule.Deny, same) != nil
}

// Narrow returns those of the tools that the kind may have.
func (r Rights) Narrow(tools []toolbridge.Tool) (kept []toolbridge.Tool) {
	if r.above != nil {
		tools = r.above.Narrow(tools)
	}
	has := func(tool toolbridge.Tool) bool {
		name := tool.Name()
		named := func(set rule.Set) bool { return names(set, name) || tool.DeniedBy(set) } // which knows its aliases
		return !named(r.barred) && (r.all || named(r.whole) || len(r.patternsFor(name)) > 0)
	}
	for _, tool := range tools {
		if tool.IsFamily() && r.mayName(tool) {
			kept = append(kept, tool.Only(has))
		} else if has(tool) {
			kept = append(kept, tool)
		}
	}
	return kept
}

// mayName reports whether the kind could have any of a family's tools. If not, it needs no tool_search for them.
func (r Rights) mayName(family toolbridge.Tool) bool {
	return r.all || slices.ContainsFunc(r.whole, func(named rule.Rule) bool {
		return family.Covers(named.Text) || strings.Contains(named.Text, "*") || strings.Contains(named.Text, "McpResource")
	})
}

func (r Rights) hasPatterns() bool {
	return len(r.patterns) > 0 || r.above != nil && r.above.hasPatterns()
}

func (r Rights) patternsFor(tool string) []pattern {
	return slices.DeleteFunc(slices.Clone(r.patterns), func(p pattern) bool { return !names(p.tool, tool) })
}

// Objection says why the kind may not make a call, or returns "". It is for one that no model has made, such as a skill's command.
func (r Rights) Objection(ws toolbridge.Workspace, tool toolbridge.Tool, accesses []toolbridge.Access) string {
	if r.Narrow([]toolbridge.Tool{tool}) == nil {
		return "you do not have " + tool.Name() + "."
	}
	return r.outsidePatterns(ws, tool.Name(), accesses)
}

// outsidePatterns says why a call is outside the patterns that give its tool, or returns "".
func (r Rights) outsidePatterns(ws toolbridge.Workspace, tool string, accesses []toolbridge.Access) string {
	if r.above != nil {
		if why := r.above.outsidePatterns(ws, tool, accesses); why != "" {
			return why
		}
	}
	patterns := r.patternsFor(tool)
	if len(patterns) == 0 || names(r.whole, tool) {
		return ""
	}
	if len(accesses) > 0 && !slices.ContainsFunc(accesses, func(a toolbridge.Access) bool { return !fits(ws, patterns, a) }) {
		return ""
	}
	var texts []string
	for _, p := range patterns {
		texts = append(texts, p.text)
	}
	return "you have " + tool + " only for " + strings.Join(texts, ", ") + "."
}

func fits(ws toolbridge.Workspace, patterns []pattern, a toolbridge.Access) bool {
	var rules rule.Set
	var kinds []string
	for _, p := range patterns {
		_, list, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(p.text), ")"), "(")
		rules, kinds = append(rules, p.calls...), append(kinds, strings.Split(list, ",")...)
	}
	switch a.Verb {
	case toolbridge.Attend:
		return true
	case toolbridge.Delegate:
		return slices.ContainsFunc(kinds, func(kind string) bool { return sameKind(kind, a.Target) })
	case toolbridge.Run:
		script := cmdline.Parse(a.Target, cmp.Or(a.Dir, ws.Dir))
		plain := !a.NotBash && script.Opaque == "" && len(script.Writes)+len(script.Guesses) == 0
		return rules.Line(rule.Allow, a.Target) != nil ||
			plain && !slices.ContainsFunc(script.Commands, func(c cmdline.Command) bool { return rules.Command(rule.Allow, c.Words) == nil })
	case toolbridge.Read, toolbridge.Write:
		target, err := toolbridge.RealPath(a.Target)
		paths := rules.Paths(append([]string{ws.Dir}, ws.ExtraDirs...), toolbridge.RealPath)
		return err == nil && (paths.Edit(rule.Allow, target) != nil || a.Verb == toolbridge.Read && paths.Read(rule.Allow, target) != nil)
	case toolbridge.Fetch, toolbridge.Operate:
		return rules.Page(rule.Allow, a.Target) != nil || a.Verb == toolbridge.Fetch && rules.Fetch(rule.Allow, a.Target) != nil
	}
	return false
}
