// Package rule reads and matches permission rules, in Claude Code's syntax:
// Tool, or Tool(pattern). It only says which rule matches what. What follows
// from that is for the gate in toolbridge to decide.
//
// Matching errs on the safe side. A rule that allows must match exactly, and
// under every name of a path; one that asks or denies needs only one name, in any letter case,
// and matches every plausible reading of its text. If it has none, it is an error.
package rule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxLength is far above any rule that a person writes.
const maxLength = 4096

// Effect is what a rule does to the calls that it matches.
type Effect string

// The effects. Deny beats Ask, which beats Allow.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Rule is one parsed rule.
type Rule struct {
	Effect Effect
	Text   string
	// Source is the file or flag that it is from.
	Source string
	// Foreign says that it was written for another agent, which has tools that acpd lacks.
	Foreign bool

	root    string // where a path with one leading slash begins; "" is the session's directory
	tool    string // in lower case
	pattern string // "" stands for the whole tool
	subject subject
	// variants are the further readings of an ask or deny rule's pattern. For a command, they are normalized.
	variants []string
}

// ProjectAnswers is the Source of the rules that the user has saved for one project.
const ProjectAnswers = "your answers in this project"

// subject is what a rule's pattern is about.
type subject int

const (
	calls subject = iota
	commands
	networked
	unconfined
	reads
	edits
	fetches
	pages
)

// Parse reads a rule. A path with one leading slash begins at root or, if that is empty, at the session's directory.
func Parse(effect Effect, text, source, root string) (Rule, error) {
	r := Rule{Effect: effect, Text: strings.TrimSpace(text), Source: source, root: root}
	if err := r.parse(); err != nil {
		return Rule{}, fmt.Errorf("the rule %.100q %w", r.Text, err)
	}
	return r, nil
}

func (r *Rule) parse() error {
	isPadding := func(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }
	tool, rest, hasPattern := strings.Cut(strings.TrimFunc(r.Text, isPadding), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r.tool, r.pattern = commonName(strings.TrimSpace(normalizeText(tool))), strings.TrimFunc(pattern, isPadding)
	restricts := r.Effect != Allow
	if restricts {
		r.translateTool()
	} else if r.tool == anyPowerShell { // it allows nothing, because acpd cannot parse PowerShell
		return nil
	}
	switch {
	case len(r.Text) > maxLength:
		return fmt.Errorf("is longer than %d bytes", maxLength)
	case r.tool == "" || strings.ContainsFunc(r.tool, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-.*", c)
	}):
		return errors.New("must be a tool's name, or Tool(pattern), as in Bash(go test *)")
	case hasPattern && !closed:
		return errors.New("must end with )")
	case hasPattern && r.pattern == "":
		return errors.New("has nothing between its parentheses; leave them out to mean every call")
	case restricts && hasUnmatchedParenthesis(r.pattern):
		return errors.New("has an unmatched ); write each rule as a string of its own")
	case restricts && isRegularExpression(r.pattern):
		return errors.New("is a regular expression; use * for any text, as in Bash(rm *) or Read(*.pem)")
	case r.tool == "mcptool": // as Grok Build writes it
		r.tool, r.pattern = "mcp__"+strings.ToLower(cmp.Or(r.pattern, "*")), ""
		return nil
	case subjectOf(r.tool) == networked || subjectOf(r.tool) == unconfined:
		r.pattern = cmp.Or(r.pattern, "*")
	case r.pattern == "" || r.pattern == "*" && !isAboutPaths(subjectOf(r.tool)):
		r.pattern = ""
		return nil
	}
	switch r.subject = subjectOf(r.tool); r.subject {
	case commands, networked, unconfined:
		if key, _, ok := r.argument(); ok && r.Effect != Allow && slices.Contains([]string{"sandbox", "background", "terminal"}, key) {
			r.subject = calls
			return nil
		}
		if restricts {
			r.variants = append(r.variants, listCommandVariants(r.pattern)...)
		}
		if prefix, old := strings.CutSuffix(r.pattern, ":*"); old {
			r.pattern = prefix + " *"
		}
	case reads, edits:
		return r.parsePath()
	case fetches, pages:
		return r.parseDomain()
	case calls:
		if restricts {
			r.pattern = cmp.Or(strings.TrimLeft(trimPattern(normalizeText(r.pattern)), "/@"), r.pattern)
		}
	}
	return nil
}

// translateTool maps an ask or deny rule for a tool that acpd lacks to the tool that does the same work.
func (r *Rule) translateTool() {
	switch r.tool {
	case "powershell":
		if r.tool = "bash"; r.pattern == "" || r.pattern == "*" {
			r.tool, r.pattern, r.variants = anyPowerShell, "powershell *", []string{"pwsh *"}
		}
	case "notebookedit":
		r.tool, r.pattern = "edit", cmp.Or(r.pattern, "*.ipynb")
	case "slashcommand":
		r.tool = "skill"
	case "ls":
		if r.pattern != "" {
			r.tool = "read"
		}
	}
}

func isAboutPaths(s subject) bool { return s == reads || s == edits }

func subjectOf(tool string) subject {
	switch tool {
	case "bash", "shell", anyPowerShell:
		return commands
	case "network":
		return networked
	case "unconfined":
		return unconfined
	case "read", "read_file", "grep", "glob":
		return reads
	case "edit", "write", "multiedit", "edit_file", "write_file", "apply_patch":
		return edits
	case "webfetch", "web_fetch":
		return fetches
	case "browser":
		return pages
	}
	return calls
}

func (r Rule) String() string { return fmt.Sprintf("the %s rule %s (%s)", r.Effect, r.Text, r.Source) }

// Set is the rules in force. Its methods return the first that matches, or nil.
type Set []Rule

func (s Set) find(effect Effect, about subject, matches func(*Rule) bool) *Rule {
	for i := range s {
		if r := &s[i]; r.Effect == effect && r.subject == about && matches(r) {
			return r
		}
	}
	return nil
}

// RestrictsPaths reports whether any rule with the effect is about paths, which are costly to search for.
func (s Set) RestrictsPaths(effect Effect) bool {
	return slices.ContainsFunc(s, func(r Rule) bool { return r.Effect == effect && isAboutPaths(r.subject) })
}

// wildcard matches text with a pattern in which * stands for any text.
func wildcard(pattern, text string) bool {
	first, pattern, open := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !open {
		return ok && text == ""
	}
	parts := strings.Split(pattern, "*")
	for _, part := range parts[:len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
