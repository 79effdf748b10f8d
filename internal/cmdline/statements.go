package cmdline

import (
	"os"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// outcome is where the shell may be after a statement, by its exit status.
// That is how "cd a && cat b" has one operand, and "cd a; cat b" two.
type outcome struct{ succeeded, failed []string }

func unmoved(s scope) outcome { return outcome{s.dirs, s.dirs} }

const (
	maxDirectories = 16
	lostDirectory  = "a change of directory that cannot be followed"
)

// union joins sets of directories.
func (a *analysis) union(sets ...[]string) []string {
	dirs := distinct(slices.Concat(sets...))
	for _, dir := range dirs {
		a.spend(len(dir))
	}
	if len(dirs) > maxDirectories {
		a.opaque(lostDirectory)
		return dirs[:maxDirectories]
	}
	return dirs
}

func (a *analysis) either(o outcome) []string { return a.union(o.succeeded, o.failed) }

func (a *analysis) list(statements []*syntax.Stmt, s scope) outcome {
	last := unmoved(s)
	for _, statement := range statements {
		if !a.spend(0) {
			break
		}
		last = a.statement(statement, s.in(a.either(last)), input{})
	}
	return last
}

func (a *analysis) statement(statement *syntax.Stmt, s scope, stdin input) outcome {
	if statement == nil || !a.descend() {
		return unmoved(s)
	}
	defer a.ascend()

	variables := a.variables
	for _, redirect := range statement.Redirs {
		stdin = a.redirect(redirect, s, stdin)
	}
	discloses, listed := a.variables > variables, len(a.Commands)
	result := a.clause(statement.Cmd, s, stdin)
	if discloses { // as in cat <<< $SECRET
		a.distrust(listed)
	}

	if len(statement.Redirs) > 0 { // one that fails keeps the command from running
		result.failed = a.union(result.failed, s.dirs)
	}
	switch {
	case statement.Background:
		return unmoved(s)
	case statement.Negated:
		dirs := a.either(result)
		return outcome{dirs, dirs}
	}
	return result
}

func (a *analysis) clause(clause syntax.Command, s scope, stdin input) outcome {
	switch clause := clause.(type) {
	case nil: // only redirections
	case *syntax.CallExpr:
		return a.simpleCommand(clause, s, stdin)
	case *syntax.BinaryCmd:
		return a.pair(clause, s)
	case *syntax.Block:
		return a.list(clause.Stmts, s)
	case *syntax.Subshell:
		a.list(clause.Stmts, s)
	case *syntax.IfClause:
		return a.conditional(clause, s)
	case *syntax.CaseClause:
		return a.cases(clause, s)
	case *syntax.WhileClause:
		a.loop(slices.Concat(clause.Cond, clause.Do), s)
	case *syntax.ForClause:
		a.forLoop(clause, s)
	case *syntax.TimeClause:
		return a.statement(clause.Stmt, s, stdin)
	case *syntax.CoprocClause:
		// The parser can take the program for the coprocess's name.
		a.blind("a coprocess")
		a.statement(clause.Stmt, s, input{})
	case *syntax.FuncDecl:
		a.opaque("a function definition")
		a.statement(clause.Body, s, input{})
	case *syntax.DeclClause:
		return a.run(call{scope: s, args: a.declaration(clause, s)})
	case *syntax.TestClause:
		a.testClause(clause, s)
	case *syntax.ArithmCmd:
		a.arithmetic(clause.X, s)
	case *syntax.LetClause:
		for _, expression := range clause.Exprs {
			a.arithmetic(expression, s)
		}
	default:
		a.blind(unfamiliarSyntax)
	}
	return unmoved(s)
}

func (a *analysis) pair(pair *syntax.BinaryCmd, s scope) outcome {
	first := a.statement(pair.X, s, input{})
	switch pair.Op {
	case syntax.AndStmt:
		second := a.statement(pair.Y, s.in(first.succeeded), input{})
		return outcome{second.succeeded, a.union(first.failed, second.failed)}
	case syntax.OrStmt:
		second := a.statement(pair.Y, s.in(first.failed), input{})
		return outcome{a.union(first.succeeded, second.succeeded), second.failed}
	default: // each side of a pipe is a subshell
		a.statement(pair.Y, s, input{piped: true})
		return unmoved(s)
	}
}

func (a *analysis) conditional(clause *syntax.IfClause, s scope) outcome {
	var dirs []string
	for ; clause != nil; clause = clause.Else {
		condition := a.list(clause.Cond, s)
		dirs = a.union(dirs, a.either(a.list(clause.Then, s.in(condition.succeeded))))
		s = s.in(condition.failed)
	}
	dirs = a.union(dirs, s.dirs)
	return outcome{dirs, dirs}
}

func (a *analysis) cases(clause *syntax.CaseClause, s scope) outcome {
	variables, listed := a.variables, len(a.Commands)
	a.word(clause.Word, s)
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			a.word(pattern, s)
		}
		// A branch may fall through to the next.
		s = s.in(a.union(s.dirs, a.either(a.list(item.Stmts, s))))
	}
	if a.variables > variables { // which branch runs tells what a variable holds
		a.distrust(listed)
	}
	return unmoved(s)
}

func (a *analysis) forLoop(clause *syntax.ForClause, s scope) {
	switch header := clause.Loop.(type) {
	case *syntax.WordIter:
		if clause.Select {
			a.opaque("a menu") // it prints its words
		}
		a.assign(header.Name.Value)
		var items []arg
		for _, item := range header.Items {
			items = append(items, a.word(item, s))
		}
		firstCommand := len(a.Commands)
		a.loop(clause.Do, s)
		a.addLoopOperands(a.Commands[firstCommand:], header.Name.Value, items, s)
		return
	case *syntax.CStyleLoop:
		for _, expression := range []syntax.ArithmExpr{header.Init, header.Cond, header.Post} {
			a.arithmetic(expression, s)
		}
	}
	a.loop(clause.Do, s)
}

// addLoopOperands adds the paths that items name to the LoopOperands of the commands that expand variable.
func (a *analysis) addLoopOperands(commands []Command, variable string, items []arg, s scope) {
	var paths []string
	for _, dir := range s.dirs {
		expanded, _ := a.expand(items, dir)
		r := reading{analysis: a, dir: dir}
		for _, item := range expanded {
			if !item.dynamic() && item.text != "" {
				r.files(item.text)
			}
		}
		paths = append(paths, r.operands...)
	}
	expandsVariable := func(word string) (found bool) {
		os.Expand(word, func(name string) string { found = found || name == variable; return "" })
		return found
	}
	for i, command := range commands {
		if len(paths) > 0 && slices.ContainsFunc(command.Words, expandsVariable) {
			commands[i].LoopOperands = slices.Concat(command.LoopOperands, paths)
		}
	}
}

func (a *analysis) loop(body []*syntax.Stmt, s scope) {
	if after := a.union(s.dirs, a.either(a.list(body, s))); len(after) > len(s.dirs) {
		a.opaque(lostDirectory) // each round would start somewhere new
	}
}
