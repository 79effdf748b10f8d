package cmdline

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call is a simple command on its way to being listed.
type call struct {
	scope
	args  []arg // with braces expanded; the first is the program
	stdin input
}

// with gives the command that c runs in its turn.
func (c call) with(args []arg) call {
	c.args = args
	return c
}

// stripped keeps c only as an alias of the commands that it runs.
func (c call) stripped() call {
	c.wrappers = append(slices.Clip(c.wrappers), texts(c.args))
	return c
}

// program gives a name as the tables know it. The disk may ignore its case.
func program(word string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
}

// isBare reports whether the program is surely the one that its name suggests.
func (c call) isBare() bool { return c.args[0].text == program(c.args[0].text) }

func (a *analysis) simpleCommand(command *syntax.CallExpr, s scope, stdin input) outcome {
	c := call{scope: s, stdin: stdin}
	var assignments []arg
	for _, assign := range command.Assigns {
		assignments = append(assignments, a.assignment(assign, s))
	}
	for _, word := range command.Args {
		if !a.spend(0) {
			break
		}
		c.args = append(c.args, a.expandBraces(a.word(word, s))...)
	}
	if len(c.args) == 0 {
		for _, assign := range command.Assigns {
			a.assign(assign.Name.Value)
		}
		return unmoved(s)
	}
	for _, assignment := range assignments {
		a.export(assignment)
	}
	if len(assignments) > 0 {
		c = c.with(slices.Concat(assignments, c.args)).stripped().with(c.args)
	}
	return a.run(c)
}

// run lists a command, and whatever it runs in its turn.
func (a *analysis) run(c call) outcome {
	if len(c.args) == 0 || !a.descend() {
		return unmoved(c.scope)
	}
	defer a.ascend()
	if !a.spend(len(c.args) * wordCost) {
		return unmoved(c.scope)
	}
	first := c.args[0]
	if !first.fixed() {
		a.blind("a program whose name is known only at run time")
		a.record(c)
		return unmoved(c.scope)
	}
	if among(first.text, "-- -p ! { coproc") { // the parser lost track, as it does after "time"
		a.blind(unfamiliarSyntax)
	}
	name := program(first.text)
	if wrapper, ok := wrapperNamed(name); ok {
		return a.wrapped(c, wrapper)
	}
	switch {
	case isShell(name):
		a.shell(c)
	case name == "find":
		a.record(c)
		a.findActions(c)
	default:
		return a.builtin(c)
	}
	return unmoved(c.scope)
}

// record lists one command, judged in each directory where it may run.
func (a *analysis) record(c call) {
	command := Command{Words: spelling(c.args), Dynamic: slices.ContainsFunc(c.args, arg.dynamic), Harmless: true}
	spellings := [][]string{texts(c.args)}
	for _, dir := range c.dirs {
		args, found := a.expand(c.args, dir)
		command.Dynamic = command.Dynamic || slices.ContainsFunc(args, arg.dynamic)
		spellings = append(spellings, texts(args))

		r := reading{analysis: a, dir: dir, piped: c.stdin.piped}
		if !c.args[0].fixed() || !c.isBare() || !r.isHarmless(args) || !r.files(found...) {
			command.Harmless = false
			r.guessOperands(args)
		}
		command.Operands = append(command.Operands, r.operands...)
		command.Trees, command.search = append(command.Trees, r.trees...), r.search
		if len(args) > 0 && program(args[0].text) == "git" {
			command.Git = append(command.Git, a.parseGitCall(dir, texts(args[1:])))
		}
	}
	command.Operands, command.Trees = distinct(command.Operands), distinct(command.Trees)
	command.Aliases = a.aliases(command.Words, append(spellings, c.wrappers...))
	if len(command.Words) > 0 {
		a.Commands = append(a.Commands, command)
	}
}

// spelling gives a command's words with their braces as they were written,
// unless the program's own name comes from braces.
func spelling(args []arg) []string {
	if args[0].braces != nil {
		return texts(args)
	}
	var written []arg
	for i, w := range args {
		if w.braces == nil {
			written = append(written, w)
		} else if w.braces != args[i-1].braces {
			written = append(written, *w.braces)
		}
	}
	return texts(written)
}

// aliases adds the plainer forms of each spelling, and drops repeats.
func (a *analysis) aliases(words []string, spellings [][]string) (aliases [][]string) {
	key := func(words []string) string { return strings.Join(words, "\x00") }
	seen := map[string]bool{key(words): true}
	add := func(alias []string) {
		if k := key(alias); a.spend(len(k)+len(alias)*wordCost/4) && !seen[k] {
			seen[k] = true
			aliases = append(aliases, alias)
		}
	}
	for _, spelling := range spellings {
		if len(spelling) == 0 || !a.spend(0) {
			continue
		}
		add(spelling)
		name := program(spelling[0])
		if name != spelling[0] && spelling[0] != "" && !strings.Contains(spelling[0], "=") {
			add(slices.Concat([]string{name}, spelling[1:]))
		}
		if name == "git" {
			_, rest := gitGlobals(spelling[1:])
			add(slices.Concat([]string{name}, rest))
		}
	}
	return aliases
}
