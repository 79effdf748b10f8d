package toolbridge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/cmdline"
	"acpd/internal/rule"
)

// run takes a command line apart. Every command in it, and every file that it redirects, needs leave by itself.
func (g gate) run(access Access) []need {
	line, dir := access.Target, cmp.Or(access.Dir, g.Dir)
	script := cmdline.Parse(line, dir)
	if access.NotBash {
		script.Opaque, script.Blind = "it is not for bash", true
		g.rules = g.rules.ForPowerShell()
	}
	g.confined, g.commands = access.Confined || access.Lift == LiftNetwork, rule.Bash
	if access.Lift != "" {
		g.commands = map[bool]string{true: rule.Network, false: rule.Unconfined}[access.Lift == LiftNetwork]
		g.rules = g.rules.Lifting(g.commands)
	}
	needs := g.script(line, script)
	if access.Lift != "" {
		needs = g.lift(needs, line)
	}
	if r := restriction(func(e rule.Effect) *rule.Rule { return g.rules.Line(e, line) }); r != nil {
		needs = append(needs, need{what: "run " + brief(line), rule: r})
	}
	allowAll(needs, g.rules.Line(rule.Allow, line))
	g.allowSpelledOutLine(needs, line)
	if start := g.read(dir); start.rule != nil || start.free != event.ModeDefault { // what a command reads unnamed, it reads here
		start.what = "start in " + brief(dir)
		needs = append(needs, start)
	}
	if access.Confined { // then the sandbox keeps it from what is protected
		for i, n := range needs {
			if rank(n.free) > rank(event.ModeAuto) && !n.needsConsent {
				needs[i].what, needs[i].free = n.what+" in the sandbox", event.ModeAuto
			}
		}
	}
	if access.Input != "" { // the program may be a shell
		typed := cmdline.Parse(access.Input, dir)
		typed.Blind = false // most input is no shell syntax at all
		needs = append(needs, slices.DeleteFunc(g.script(access.Input, typed), func(n need) bool { return !n.has(rule.Deny) && !n.has(rule.Ask) && n.credentialPath == "" })...)
	}
	return needs
}

func (g gate) script(line string, script cmdline.Script) (needs []need) {
	g.isLineReadOnly = script.Opaque == "" && len(script.Writes)+len(script.Guesses) == 0 &&
		!slices.ContainsFunc(script.Commands, func(c cmdline.Command) bool { return !c.Harmless })
	if script.Blind {
		needs = g.doubt("run a program that cannot be told from "+brief(line), nil)
	}
	if script.Opaque != "" {
		needs = append(needs, need{what: "run a line that cannot be judged in parts (" + script.Opaque + ")", free: event.ModeBypass, changes: true})
	}
	for _, c := range script.Commands {
		needs = append(needs, g.command(c)...)
		for _, call := range c.Git {
			needs = append(needs, g.checkGitOutput(call, script)...)
		}
	}
	for _, path := range script.Reads {
		needs = append(append(needs, g.checkCredentialRead(path)...), g.asTools(g.read(path), readers()))
	}
	for _, path := range script.Writes {
		needs = append(needs, g.asTools(g.write(path), editors()))
	}
	for _, path := range script.Guesses {
		if n := g.write(path); n.restricted() {
			needs = append(needs, n)
		}
	}
	// Where a part has no rule of its own, or would be allowed apart from what the user sees it in, the whole line is offered.
	unnamed := slices.ContainsFunc(needs, func(n need) bool { return n.runs && n.changes && n.rule == nil && n.always == "" })
	if unnamed || script.Opaque != "" || slices.ContainsFunc(script.Commands, func(c cmdline.Command) bool { return c.Words[0] == "sudo" }) {
		for i := range needs {
			if needs[i].always = rule.ForLine(g.commands, line); script.Blind {
				needs[i].always = ""
			}
		}
	}
	return append(needs, need{what: "run nothing", free: event.ModeDefault})
}

func (g gate) command(c cmdline.Command) []need {
	text := strings.Join(c.Words, " ")
	n := need{what: "run " + brief(text), free: event.ModeBypass, changes: !c.Harmless, runs: true}
	spellings := append([][]string{c.Words}, c.Aliases...)
	n.rule = restriction(func(e rule.Effect) (r *rule.Rule) {
		for _, words := range spellings {
			r = cmp.Or(r, g.rules.Command(e, words))
		}
		return r
	})
	// Bash(find *) is written for searching, and not with -delete in mind.
	if allows := g.rules.Command(rule.Allow, c.Words); n.rule == nil && allows != nil && (allows.Exact() || c.Harmless || !strings.HasPrefix(text, "find ")) {
		n.rule = allows
	}
	if prefix := c.Prefix(); prefix != nil {
		n.always = rule.ForCommand(g.commands, prefix)
	} else if !c.Dynamic {
		n.always = rule.ForLine(g.commands, rule.Spell(c.Words))
	}
	if c.Harmless {
		n.what, n.free = n.what+" to read", event.ModeDefault
	}

	needs := g.checkCommandCredentials(c, n.rule)
	for _, call := range c.Git {
		needs = append(needs, g.checkGitCall(call, c.Words, n)...)
	}
	needs = append(needs, n)
	for _, path := range c.Operands {
		needs = append(needs, g.operand(c, n, path)...)
	}
	for _, dir := range c.Trees {
		needs = append(needs, g.tree(n, dir)...)
	}
	if c.Dynamic && !c.Harmless {
		for _, words := range spellings {
			known := slices.IndexFunc(append(slices.Clip(words), "$"), func(word string) bool { return strings.ContainsAny(word, "$`*?[{") })
			needs = append(needs, g.doubt(n.what+" with words that are not known yet", words[:known])...)
		}
	}
	return needs
}

// operand judges a path that a command names. Of a command that is not harmless, it is seldom known what it does there.
func (g gate) operand(c cmdline.Command, command need, path string) []need {
	if c.Harmless {
		n := g.asTools(g.read(path), readers())
		if n.rule == nil && !n.protected && command.has(rule.Allow) {
			n.rule = command.rule
		}
		return []need{n}
	}
	n := g.write(path)
	if isScriptOf(c, path) && g.isReadable(path) { // a skill's, which is protected only from changes
		n = g.read(path)
	}
	if n.has(rule.Deny) && !c.Changes(path) && !g.read(path).has(rule.Deny) { // it may only read, as go test does
		if n.unsure = true; g.confined {
			n = g.read(path)
		}
	}
	if !n.restricted() {
		return nil
	}
	n.what = command.what + ", and so might " + strings.Replace(n.what, "change", "read or change", 1)
	return []need{n}
}

// isScriptOf reports whether a command names a path only to run it.
func isScriptOf(c cmdline.Command, path string) bool {
	at := 0
	if len(c.Words) > 1 && slices.Contains([]string{"sh", "bash", "python", "python3", "node"}, c.Words[0]) {
		at = 1
	}
	return c.Words[at] == path && !slices.ContainsFunc(c.Words[at+1:], func(word string) bool { return strings.Contains(word, filepath.Base(path)) })
}

// tree judges reading all files in a folder, as grep -r does. Unlike acpd's own search, that cannot leave any out.
func (g gate) tree(command need, dir string) (needs []need) {
	if g.confined && !g.rules.RestrictsPaths(rule.Ask) { // the sandbox hides the rest
		return nil
	}
	for path := range g.restrictedIn(dir) {
		if n := g.read(path); n.restricted() && (!g.confined || n.has(rule.Ask)) {
			n.what, n.instead = command.what+", and so "+n.what, "Use the grep tool, which leaves that file out, or name a narrower folder."
			if needs = append(needs, n); n.has(rule.Deny) {
				break
			}
		}
	}
	return needs
}

func readers() []string { return []string{"read_file", "grep"} }
func editors() []string { return []string{"write_file", "edit_file"} }

// lift has a command ask that would leave its sandbox, even if it only seems to read.
func (g gate) lift(needs []need, line string) []need {
	how := map[string]string{rule.Network: " with network access", rule.Unconfined: " outside the sandbox"}[g.commands]
	covered := false
	for i, n := range needs {
		if n.runs {
			needs[i].what += how
			covered = covered || n.changes || n.has(rule.Allow)
		}
	}
	if covered {
		return needs
	}
	return append(needs, need{what: "run " + brief(line) + how, free: event.ModeBypass, always: rule.ForLine(g.commands, line)})
}

// asTools lets a rule that is about all of the tools, such as a bare Edit, decide where a command does their work.
func (g gate) asTools(n need, tools []string) need {
	for _, effect := range []rule.Effect{rule.Deny, rule.Ask, rule.Allow} {
		if n.has(effect) || effect == rule.Allow && n.protected {
			break
		}
		if r := g.rules.Tool(effect, tools[0]); r != nil && g.rules.Tool(effect, tools[1]) != nil {
			n.rule = r
			break
		}
	}
	return n
}

// doubt asks about a command that begins with these words, if a rule might forbid it once the rest is known.
func (g gate) doubt(what string, known []string) []need {
	r := restriction(func(e rule.Effect) *rule.Rule { return g.rules.Beginning(e, known) })
	if r == nil {
		return nil
	}
	return []need{{what: what, rule: r, unsure: true}}
}
