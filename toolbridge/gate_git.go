package toolbridge

import (
	"cmp"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/cmdline"
	"acpd/internal/gitconfig"
	"acpd/internal/rule"
)

// checkGitCall returns the needs of call that only its repository shows: to run
// a program that the repository names, and to print a file that is selected by object ID.
// words and command are the words and the need of the git command itself.
func (g gate) checkGitCall(call cmdline.GitCall, words []string, command need) (needs []need) {
	// A command that changes the repository is approved only by the user, a rule or the sandbox.
	isApproved := g.IsTrusted || !call.IsReadOnly && (command.has(rule.Allow) || !g.confined || g.commands != rule.Bash)
	objectIDs := call.ListObjectIDs()
	if g.skipsGit || g.Mode == event.ModeBypass || call.Subcommand == "" || command.has(rule.Deny) || isApproved && len(objectIDs) == 0 {
		return nil
	}
	repository, err := gitconfig.Open(gitconfig.Location{Dir: call.Dir, GitDir: call.GitDir})
	if index := slices.IndexFunc(objectIDs, repository.IsBlob); index >= 0 {
		needs = append(needs, need{what: "print the blob " + objectIDs[index] + ", possibly a protected file", free: event.ModeBypass, needsConsent: true})
	}
	if isApproved {
		return needs
	}
	program := repository.FindProgram(gitconfig.Invocation{Subcommand: call.Subcommand, Args: call.Args, IsReadOnly: call.IsReadOnly, HasFixedAttributes: g.isLineReadOnly})
	// The sandbox makes a root's own .git read-only, so most subcommands fail there before their first hook.
	isProtected := slices.Contains(realPaths(g.roots()), repository.Top) && call.GitDir == ""
	if !call.IsReadOnly && (!isProtected || slices.Contains([]string{"push", "hook", "rebase", "worktree"}, call.Subcommand)) {
		program = cmp.Or(program, repository.FindHook("*"))
	}
	n := need{free: event.ModeBypass, needsConsent: true, always: command.always}
	switch {
	case err != nil:
		n.what = "run git with a configuration that cannot be checked (" + err.Error() + ")"
	case program != "":
		n.what = "let git run the program that the repository names in " + brief(g.Rel(program))
	default:
		return needs
	}
	n.rule = g.listProjectRules().Command(rule.Allow, words)
	return append(needs, n)
}

// checkGitOutput returns the needs to read the protected files that call may
// print where a [GitGuard] cannot withhold them: into a saved patch, or as text into a pipe.
func (g gate) checkGitOutput(call cmdline.GitCall, script cmdline.Script) (needs []need) {
	hasProtectedFiles := g.Mode != event.ModeBypass || g.rules.RestrictsPaths(rule.Deny) || g.rules.RestrictsPaths(rule.Ask)
	printsOneFile := slices.Contains([]string{"blame", "annotate", "cat-file"}, call.Subcommand) ||
		call.Subcommand == "show" && slices.ContainsFunc(call.Args, func(arg string) bool { return arg != "" && arg[0] != '-' && strings.Contains(arg, ":") })
	savesPatch := script.MaySavePatch()
	isFiltered := len(script.Commands) == 1 && !savesPatch && call.Subcommand != "grep" && !slices.ContainsFunc(call.Args, func(arg string) bool {
		return arg == "--graph" || strings.Contains(arg, "word") || strings.Contains(arg, "prefix=") // formats that the output filter cannot parse
	})
	if g.skipsGit || !hasProtectedFiles || !call.PrintsContents() || printsOneFile || isFiltered {
		return nil
	}
	repository, _ := gitconfig.Open(gitconfig.Location{Dir: call.Dir, GitDir: call.GitDir}) // checkGitCall reports a failure
	isText := savesPatch || call.ForcesText()
	if !isText && !repository.MaySetDiffAttribute() {
		return nil
	}
	for _, path := range repository.ListPrintedFiles(gitconfig.Invocation{Subcommand: call.Subcommand, Args: call.Args}) {
		isRestricted := g.isReadRestricted(path)
		if !isRestricted && !g.isCredentialWithheld(path) || !isText && !repository.HasDiffAttribute(path) {
			continue
		}
		n := g.newCredentialNeed(path)
		if isRestricted {
			n = g.read(path)
		}
		n.instead = "Name the files that you need after --, or run the git command by itself."
		needs = append(needs, n)
	}
	return needs
}

// listProjectRules returns the rules saved for this project. A rule for all projects says nothing about this repository.
func (g gate) listProjectRules() rule.Set {
	return slices.DeleteFunc(slices.Clone(g.rules), func(r rule.Rule) bool { return r.Source != rule.ProjectAnswers })
}

// allowSpelledOutLine lets a rule that spells out all of line give consent: any such
// rule for a credential file, and only one saved for this project for the rest.
func (g gate) allowSpelledOutLine(needs []need, line string) {
	for i, n := range needs {
		if !n.needsConsent || n.rule != nil {
			continue
		}
		rules := g.rules
		if n.credentialPath == "" {
			rules = g.listProjectRules()
		}
		if r := rules.Line(rule.Allow, line); r != nil && strings.Contains(r.Text, "(") {
			needs[i].rule = r
		}
	}
}
