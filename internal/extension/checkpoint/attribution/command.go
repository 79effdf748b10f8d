package attribution

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"acpd/internal/cmdline"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/toolbridge"
)

const maxPatchSize = 4 << 20

var (
	inPlaceFlag   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-[nErszuplaw0-9]*i|--in-place|inplace$)`) })
	recursiveFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-[a-zA-Z]*R|--recursive$)`) })
	scriptWord    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\.|[\p{L}\p{N}_]{2,}`) })
)

// AnalyzeCommand returns the evidence in the bash command line that starts in
// the absolute directory dir. Call it before line runs, since it expands globs
// and checks which operands exist.
func AnalyzeCommand(line, dir string) *Evidence {
	e, script := newEvidence(), cmdline.Parse(line, dir)
	if !script.Blind && strings.Contains(line, "for ") {
		script = cmdline.Parse(expandLoops(line), dir)
	}
	e.NamedPaths = script.Reads
	for _, path := range slices.Concat(script.Writes, script.Guesses) {
		addTarget(e.files, path, opWrite)
	}
	runsProgram := script.Opaque != ""
	for _, command := range script.Commands {
		e.NamedPaths = append(e.NamedPaths, command.Operands...)
		if !command.Harmless && !e.addFileUtility(command) {
			runsProgram = true
			e.addProgram(command, line, dir)
		}
	}
	if runsProgram {
		e.addInlineScripts(line, dir)
		e.rules = append(e.rules, isGeneratedFile)
	}
	e.IsReadOnly = !runsProgram && len(e.files)+len(e.trees)+len(e.rules) == 0
	return e
}

// addFileUtility adds the write targets of command, and reports whether it is a known file utility.
func (e *Evidence) addFileUtility(command cmdline.Command) bool {
	addOperands := func(targets map[string]operation, ops operation) {
		for _, path := range command.Operands {
			addTarget(targets, path, ops)
		}
	}
	switch getProgramName(command.Words[0]) {
	case "rm", "rmdir", "unlink", "shred":
		addOperands(e.trees, opDelete)
	case "touch", "mkdir":
		addOperands(e.files, opCreate)
	case "tee", "truncate", "sponge", "dos2unix", "unix2dos":
		addOperands(e.files, opWrite)
	case "chmod":
		if slices.ContainsFunc(command.Words, recursiveFlag().MatchString) {
			addOperands(e.trees, opChmod)
		}
		addOperands(e.files, opChmod)
	case "mv":
		addOperands(e.trees, opDelete)
		addDestination(e.trees, command)
		e.moves = append(e.moves, analyzeMove(command))
	case "cp", "ln", "install", "rsync":
		addDestination(e.trees, command)
	case "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd":
		addOperands(e.files, opDelete)
		for _, path := range command.Operands {
			addTarget(e.files, strings.TrimSuffix(path, filepath.Ext(path)), opCreate)
			for _, extension := range []string{".gz", ".bz2", ".xz", ".zst"} {
				addTarget(e.files, path+extension, opCreate)
			}
		}
	default:
		return false
	}
	return true
}

// addDestination adds to trees what a command such as cp writes: its last argument or,
// if that is a directory, the entries that have the names of its other operands.
func addDestination(trees map[string]operation, command cmdline.Command) {
	lastName := filepath.Base(command.Words[len(command.Words)-1])
	for _, path := range command.Operands {
		info, err := os.Stat(path)
		isDirectory := err == nil && info.IsDir()
		switch {
		case !isDirectory && filepath.Base(path) == lastName:
			addTarget(trees, path, opWrite)
		case isDirectory && (filepath.Base(path) == lastName || lastName == "." || lastName == ".."):
			for _, source := range command.Operands {
				addTarget(trees, filepath.Join(path, filepath.Base(source)), opWrite)
			}
		}
	}
}

func analyzeMove(command cmdline.Command) move {
	m := move{destinations: map[string]operation{}}
	addDestination(m.destinations, command)
	for _, path := range command.Operands {
		if _, err := os.Lstat(path); err == nil {
			m.sources = append(m.sources, path)
		}
	}
	return m
}

// addProgram adds the evidence for command, which is part of line and is no file utility.
func (e *Evidence) addProgram(command cmdline.Command, line, dir string) {
	name := getProgramName(command.Words[0])
	isSubcommand := func(word string) bool { // as in "go test" or "npm run docs"
		index := slices.Index(command.Words, word)
		return !strings.Contains(word, ".") && (index == 1 || index > 1 && containsAny(taskRunners, name))
	}
	for _, path := range command.Operands {
		if _, err := os.Lstat(path); os.IsNotExist(err) && !isSubcommand(filepath.Base(path)) { // an output, as in "curl -o FILE" or "cargo new DIR"
			addTarget(e.trees, path, opCreate)
		}
	}
	switch name {
	case "sed", "gsed", "perl", "ruby", "awk", "gawk", "yq":
		if slices.ContainsFunc(command.Words, inPlaceFlag().MatchString) {
			e.addInPlaceEditor(command)
			return
		}
	case "tar", "unzip", "7z":
		e.rules = append(e.rules, func(c Change) bool { return c.IsBackdated })
	case "patch":
		e.addPatchTargets(line, dir)
	case "git":
		e.addGit(command, line, dir)
	}
	e.addKnownWriters(command)
}

// addInPlaceEditor adds the operands of a command such as sed -i, and their backups.
func (e *Evidence) addInPlaceEditor(command cmdline.Command) {
	_, backupSuffix, _ := strings.Cut(command.Words[slices.IndexFunc(command.Words, inPlaceFlag().MatchString)], "i.")
	for _, path := range command.Operands {
		addTarget(e.files, path, opWrite)
		if backupSuffix != "" {
			addTarget(e.files, path+"."+backupSuffix, opWrite)
		}
	}
	if !command.Dynamic {
		return
	}
	// find, xargs or a loop supplies the operands, so look for the effect of the script instead.
	var patterns []*regexp.Regexp
	for _, argument := range command.Words[1:] {
		if !strings.HasPrefix(argument, "-") && !strings.HasPrefix(strings.TrimLeft(argument, `"`), "$") {
			patterns = append(patterns, listScriptPatterns(argument)...)
		}
	}
	e.rules = append(e.rules, func(c Change) bool {
		if c.getOperation() != opModify {
			return false
		}
		before, after := c.ReadContents()
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool {
			return len(pattern.FindAllIndex(before, -1)) != len(pattern.FindAllIndex(after, -1))
		})
	})
}

// listScriptPatterns returns the words of a sed or Perl script and, if it is a
// substitution, its search pattern. Running the script changes how often one of them occurs.
func listScriptPatterns(script string) (patterns []*regexp.Regexp) {
	var expressions []string
	for _, word := range scriptWord().FindAllString(script, -1) {
		if !strings.HasPrefix(word, `\`) {
			expressions = append(expressions, word)
		}
	}
	if len(script) > 1 && script[0] == 's' && strings.ContainsRune("/|#@,:", rune(script[1])) {
		search, _, _ := strings.Cut(script[2:], script[1:2])
		expressions = append(expressions, search)
	}
	for _, expression := range expressions {
		// A pattern such as ".*" matches the empty text, and so any change.
		if pattern, err := regexp.Compile("(?m)" + expression); err == nil && !pattern.MatchString("") {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (e *Evidence) addGit(command cmdline.Command, line, dir string) {
	hasSubcommand := func(names string) bool {
		return slices.ContainsFunc(append(slices.Clip(command.Aliases), command.Words), func(words []string) bool {
			return len(words) > 1 && slices.Contains(strings.Fields(names), words[1])
		})
	}
	switch {
	case hasSubcommand("apply"):
		e.addPatchTargets(line, dir)
	case hasSubcommand("rm"):
		e.addFileUtility(cmdline.Command{Words: []string{"rm"}, Operands: command.Operands})
	case hasSubcommand("mv"):
		e.addFileUtility(cmdline.Command{Words: append([]string{"mv"}, command.Words...), Operands: command.Operands})
	case hasSubcommand("add commit"):
		e.stagesFiles = true
	case hasSubcommand("checkout switch restore reset merge pull rebase cherry-pick revert am stash"):
		e.rules = append(e.rules, func(c Change) bool { return !e.stagesFiles && c.MatchesGitIndex() })
	}
}

// addPatchTargets adds the files named by the diff headers in line and in the files that line names.
func (e *Evidence) addPatchTargets(line, dir string) {
	patches := []string{line}
	for _, path := range e.NamedPaths {
		if _, data := vault.Inspect(path, maxPatchSize); data != nil {
			patches = append(patches, string(data))
		}
	}
	names := map[string]bool{}
	for header := range strings.Lines(strings.Join(patches, "\n")) {
		if strings.HasPrefix(header, "--- ") || strings.HasPrefix(header, "+++ ") {
			name, _, _ := strings.Cut(strings.TrimSpace(header[len("--- "):]), "\t")
			_, withoutPrefix, _ := strings.Cut(name, "/")
			names[name], names[withoutPrefix] = true, true
		}
	}
	e.addPathsInText(dir, func(name string) bool { return names[name] })
}

// addPathsInText adds the files for which isNamed accepts the absolute path, or the path relative to dir.
func (e *Evidence) addPathsInText(dir string, isNamed func(name string) bool) {
	if target, err := toolbridge.RealPath(dir); err == nil {
		dir = target
	}
	e.rules = append(e.rules, func(c Change) bool {
		relative, err := filepath.Rel(dir, c.Path)
		return isNamed(c.Path) || err == nil && isNamed(filepath.ToSlash(relative))
	})
}

// getProgramName returns the lower-case base name of word, without ".exe" or a version such as "@latest".
func getProgramName(word string) string {
	name, _, _ := strings.Cut(strings.ToLower(filepath.Base(word)), "@")
	return strings.TrimSuffix(name, ".exe")
}
