package rule

import (
	"slices"
	"strings"
	"sync"
)

// Command matches one simple command, given as its words without quotes.
func (s Set) Command(effect Effect, words []string) *Rule {
	texts := spellings(words)
	normalized := sync.OnceValue(func() string { return normalizeCommand(texts[0]) })
	return s.find(effect, commands, func(r *Rule) bool {
		return slices.ContainsFunc(texts, r.matchesCommand) || r.matchesVariant(normalized)
	})
}

// Line matches a whole command line, with the rules that spell one out in full. To ask or deny, it may hold wildcards.
func (s Set) Line(effect Effect, line string) *Rule {
	line = strings.TrimSpace(line)
	normalized := sync.OnceValue(func() string { return normalizeCommand(line) })
	return s.find(effect, commands, func(r *Rule) bool {
		return r.pattern == line || effect != Allow && r.pattern == "*" || effect != Allow && strings.ContainsAny(r.pattern, "|&;>") && (r.matchesCommand(line) || r.matchesVariant(normalized))
	})
}

// Beginning returns a rule that a command could match, of which only the first words are known, or none.
func (s Set) Beginning(effect Effect, words []string) *Rule {
	known := strings.Join(append(slices.Clip(words), ""), " ")
	normalized := strings.TrimLeft(normalizeCommand(known)+" ", " ")
	return s.find(effect, commands, func(r *Rule) bool {
		return mayMatchPrefix(r.pattern, known) || slices.ContainsFunc(r.variants, func(variant string) bool { return mayMatchPrefix(variant, normalized) })
	})
}

func mayMatchPrefix(pattern, prefix string) bool {
	fixed, _, open := strings.Cut(pattern, "*")
	return strings.HasPrefix(fixed, prefix) || open && strings.HasPrefix(prefix, fixed)
}

// anyPowerShell is the tool of an ask or deny rule that is written PowerShell, without a pattern.
// Under bash, such a rule matches the commands that start PowerShell.
const anyPowerShell = "powershell"

// ForPowerShell returns the rules for a command line that PowerShell runs.
func (s Set) ForPowerShell() Set {
	s = slices.Clone(s)
	for i, r := range s {
		if r.tool == anyPowerShell && r.Effect != Allow {
			s[i].pattern = "*"
		}
	}
	return s
}

// The tools that rules name for a command that is confined as usual, has the network, or has no sandbox.
const (
	Bash       = "Bash"
	Network    = "Network"
	Unconfined = "Unconfined"
)

// Lifting returns the rules for a command that asks for the network, or to run unconfined. Only the rules
// for that can allow it, and they take the place of Bash's. To leave the sandbox is to gain the network too.
func (s Set) Lifting(tool string) (lifting Set) {
	for _, r := range s {
		switch {
		case r.subject == unconfined && (tool == Unconfined || r.Effect == Allow), r.subject == networked && (tool == Network || r.Effect != Allow):
			r.subject = commands
		case r.subject == commands && r.Effect == Allow:
			continue
		}
		lifting = append(lifting, r)
	}
	return lifting
}

// Exact reports whether the rule has no wildcard.
func (r Rule) Exact() bool { return !strings.Contains(r.pattern, "*") }

func (r *Rule) matchesCommand(text string) bool { return matchCommand(r.pattern, text) }

func (r *Rule) matchesVariant(getNormalized func() string) bool {
	return slices.ContainsFunc(r.variants, func(variant string) bool { return matchCommand(variant, getNormalized()) })
}

func matchCommand(pattern, text string) bool {
	bare, open := strings.CutSuffix(pattern, " *")
	return wildcard(pattern, text) || open && bare == text // "ls *" takes in "ls"
}

// spellings returns the ways in which a person would write a command in a rule.
func spellings(words []string) (texts []string) {
	for _, quote := range []string{"", `"`, "'"} {
		quoted := slices.Clone(words)
		for i, word := range quoted {
			if word == "" || strings.ContainsAny(word, " \t\n*?;&|<>()") {
				quoted[i] = quote + word + quote
			}
		}
		texts = append(texts, strings.Join(quoted, " "))
	}
	return slices.Compact(texts)
}

// Spell writes a command's words as a line, for [ForLine].
func Spell(words []string) string {
	return slices.MaxFunc(spellings(words), func(a, b string) int { return len(a) - len(b) })
}

// ForCommand writes the rule for the commands that begin with some words.
func ForCommand(tool string, prefix []string) string {
	return tool + "(" + strings.Join(prefix, " ") + " *)"
}

// ForLine writes the rule for one command line alone, or returns "" if a person could not take that in at a glance.
func ForLine(tool, line string) string {
	if line = strings.TrimSpace(line); len(line) > 200 || strings.ContainsAny(line, "*\n") {
		return ""
	}
	return tool + "(" + line + ")"
}
