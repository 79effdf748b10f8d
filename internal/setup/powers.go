package setup

import (
	"fmt"
	"regexp"
	"strings"

	"acpd/internal/config"
	"acpd/internal/rule"
)

// maxCommands is far above the handful with which a skill gathers its context.
const maxCommands = 32

// Command is a !`line`, or a code block that opens with !, in a skill's text.
type Command struct {
	Line string
	// Start and End bound what its output replaces.
	Start, End int
}

// CommandsIn finds those of a skill's text.
func CommandsIn(text string) (commands []Command) {
	if !strings.Contains(text, "!`") && !strings.Contains(text, "```!") {
		return nil
	}
	pattern := regexp.MustCompile("(?m)(?:^|[ \t])(!`([^`\n]+)`)|^[ \t]*(```![ \t]*\n((?s).*?)\n[ \t]*```)")
	for _, at := range pattern.FindAllStringSubmatchIndex(text, maxCommands) {
		if at[2] < 0 { // it is a block
			at = at[4:]
		}
		commands = append(commands, Command{Line: text[at[4]:at[5]], Start: at[2], End: at[3]})
	}
	return commands
}

// empower gives a skill its allowed-tools, and lets its commands run. A project's waits for
// trust, and works without them until then: the model can write such a file.
func (s *scan) empower(skill *Skill, allowed []string) {
	if s.library.restrictions.allowsOnlyManagedRules() {
		allowed = nil
	}
	skill.CommandsDisabledBy = s.library.restrictions.findSource(func(r restrictions) bool { return r.disablesSkillCommands })
	var rules rule.Set
	for _, text := range allowed {
		if r, err := rule.Parse(rule.Allow, skill.Fill(text), "the skill "+skill.Name, ""); err == nil { // or else the user is asked
			rules = append(rules, r)
		}
	}
	if skill.Scope != Project {
		skill.Allowed, skill.MayRun = rules, true
		return
	}
	request := config.Request{Path: skill.Path}
	if rules != nil {
		request.Add(fmt.Sprintf("while /%s is used, allow %s", skill.Name, strings.Join(allowed, ", ")), "allow", skill.Name, allowed)
	}
	commands := CommandsIn(skill.Fill(skill.Body))
	for _, command := range commands {
		request.Add(fmt.Sprintf("when /%s is used, run %s", skill.Name, command.Line), "run", skill.Name, command.Line)
	}
	if s.answers.Grant(request, &s.library.Untrusted) {
		skill.Allowed, skill.MayRun = rules, commands != nil
	}
}
