package cmdline

import (
	"slices"
	"strings"
)

// A GitCall is a git command in one directory where it may run.
type GitCall struct {
	// Dir is the working directory after -C. GitDir is the value of --git-dir, or empty.
	Dir, GitDir string
	Subcommand  string
	Args        []string
	// IsReadOnly marks a subcommand that changes nothing, even if one of its flags is unknown.
	IsReadOnly bool
}

// parseGitCall takes the words after "git", which runs in dir.
func (a *analysis) parseGitCall(dir string, words []string) GitCall {
	r := reading{analysis: a, dir: dir}
	rest, _ := r.enterGit(words)
	call := GitCall{Dir: r.dir}
	globals, _ := gitGlobals(words)
	for _, global := range globals {
		if value, found := strings.CutPrefix(global.flag, "--git-dir"); found {
			call.GitDir = strings.TrimPrefix(value, "=") + global.value
		}
	}
	if len(rest) == 0 {
		return call
	}
	call.Subcommand, call.Args = rest[0], rest[1:]
	flags, isKnown := gitFlags(call.Subcommand)
	switch call.Subcommand {
	case "branch", "tag", "remote", "config", "worktree":
		options, isValid := flags.parse(call.Args)
		call.IsReadOnly = isValid && gitOnlyLists(call.Subcommand, options) || call.Subcommand == "config"
	case "stash":
		call.IsReadOnly = len(call.Args) > 0 && among(call.Args[0], "list show")
	default:
		call.IsReadOnly = isKnown || among(call.Subcommand, "diff-tree diff-index diff-files whatchanged annotate")
	}
	return call
}

// PrintsContents reports whether the command may print the contents of files.
func (c GitCall) PrintsContents() bool {
	switch c.Subcommand {
	case "status":
		return slices.ContainsFunc(c.Args, func(arg string) bool { return among(arg, "-v -vv --verbose") })
	case "log", "reflog", "whatchanged":
		return slices.ContainsFunc(c.Args, isPatchFlag)
	case "stash":
		return c.IsReadOnly
	}
	hasFlag := func(flags string) bool {
		return slices.ContainsFunc(c.Args, func(arg string) bool { return among(arg, flags) })
	}
	if c.Subcommand != "blame" && hasFlag("--stat --shortstat --numstat --name-only --name-status --quiet") && !slices.ContainsFunc(c.Args, isPatchFlag) {
		return false
	}
	return among(c.Subcommand, "diff show grep blame annotate cat-file diff-tree diff-index diff-files format-patch range-diff archive")
}

// ForcesText reports whether the command prints even a binary file as text.
func (c GitCall) ForcesText() bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool {
		isShort := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && !strings.ContainsAny(arg, "SGe")
		return arg == "--text" || arg == "--binary" || isShort && strings.Contains(arg, "a")
	})
}

// MaySavePatch reports whether the line may store or apply a diff that git prints.
func (s Script) MaySavePatch() bool {
	return len(s.Writes)+len(s.Guesses) > 0 || slices.ContainsFunc(s.Commands, func(c Command) bool {
		return among(program(c.Words[0]), "tee patch") || slices.ContainsFunc(c.Git, func(call GitCall) bool {
			return among(call.Subcommand, "apply am format-patch rebase archive") ||
				slices.ContainsFunc(call.Args, func(arg string) bool { return strings.HasPrefix(arg, "--output") })
		})
	})
}

// ListObjectIDs returns the arguments that may select the contents of a file by object ID instead of by path.
func (c GitCall) ListObjectIDs() (ids []string) {
	if !c.PrintsContents() || !among(c.Subcommand, "show cat-file diff grep") || c.Subcommand == "cat-file" && len(c.Args) > 0 && among(c.Args[0], "-e -s -t") {
		return nil
	}
	for _, arg := range c.Args {
		for revision := range strings.SplitSeq(arg, "..") {
			const minLength = 4
			if id := strings.TrimSuffix(strings.TrimSuffix(revision, "^{blob}"), "^{}"); len(id) >= minLength && strings.Trim(id, "0123456789abcdefABCDEF") == "" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// isPatchFlag reports whether arg may make git print a patch.
func isPatchFlag(arg string) bool {
	if !strings.HasPrefix(arg, "--") {
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "puULcv")
	}
	name, _, _ := strings.Cut(arg, "=")
	return among(name, `--patch --patch-with-stat --patch-with-raw --cc --dd --verbose --unified --binary --check
		--word-diff --word-diff-regex --color-words --diff-merges --remerge-diff`)
}
