package cmdline

import (
	"slices"
	"strings"
)

// reading gathers what one command reads in one directory. Its methods report
// whether the command is still known to be harmless.
type reading struct {
	*analysis
	dir             string
	piped           bool
	operands, trees []string
	search          *search
}

// pipeName stands for a process substitution, whose commands are listed apart.
const pipeName = "/dev/fd/\x00"

func (r *reading) isHarmless(args []arg) bool {
	name := args[0].text
	var words []string
	for i, w := range args[1:] {
		switch {
		case w.value == literal:
			words = append(words, w.text)
		case w.value == pipe && !among(name, "git sed awk jq"): // they could take its name for code
			words = append(words, pipeName)
		case w.value == output && !w.splits && (name == "echo" || name == "printf" && i > 0):
			words = append(words, "")
		default:
			return false
		}
	}
	if harmless, known := r.builtinReader(name, words); known {
		return harmless
	}
	switch name {
	case "git":
		return r.git(words)
	case "grep", "egrep", "fgrep":
		return r.grep(words, name == "egrep")
	case "rg":
		return r.ripgrep(words)
	case "find":
		return r.find(words)
	case "diff":
		return r.diff(words)
	case "sed":
		return r.sed(words)
	case "awk", "gawk", "mawk":
		return r.awk(words)
	case "jq":
		return r.jq(words)
	}
	return r.isVersionQuery(name, words) || r.simpleReader(name, words)
}

func (r *reading) builtinReader(name string, words []string) (harmless, known bool) {
	switch name {
	case "true", "false", ":", "echo", "exit", "break", "continue":
		return true, true
	case "exec", "wait", "popd":
		return len(words) == 0, true
	case "printf":
		return len(words) > 0 && !strings.HasPrefix(words[0], "-v") && !formatAssigns(afterDashes(plainAll(words))), true
	case "cd", "pushd":
		target, ok := directoryArgument(plainAll(append([]string{name}, words...)))
		return ok && r.files(target), true
	case "set":
		flags, rest, _ := shellFlags(plainAll(words))
		return len(words) > 0 && len(rest) == 0 && strings.Trim(flags, "eu") == "", true
	case "export":
		return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !exportsInert(plain(word)) }), true
	case "test", "[", "[[":
		return r.test(words), true
	}
	return false, false
}

func plainAll(words []string) []arg {
	args := make([]arg, len(words))
	for i, word := range words {
		args[i] = plain(word)
	}
	return args
}

func (r *reading) test(words []string) bool {
	for i, word := range words {
		before, after := words[max(0, i-1):i], words[i+1:min(i+2, len(words))]
		switch {
		case word == "-v" || word == "-R":
			return false
		case among(word, "-nt -ot -ef") && !r.files(slices.Concat(before, after)...):
			return false
		case among(word, "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S") && !r.files(after...):
			return false
		}
	}
	return true
}

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// files adds operands.
func (r *reading) files(names ...string) bool {
	harmless := true
	for _, name := range names {
		if name == pipeName || name == "/dev/null" || name == "-" && !r.exists(r.dir, name) {
			continue
		}
		path, ok := r.resolve(r.dir, name)
		if ok {
			r.operands = append(r.operands, path)
		}
		harmless = harmless && ok && !isSpecial(path)
	}
	return harmless
}

// recursively adds operands, and as trees those that are not plain files.
func (r *reading) recursively(names ...string) bool {
	before := len(r.operands)
	harmless := r.files(names...)
	for _, path := range r.operands[before:] {
		if r.mayBeDirectory(path) {
			r.trees = append(r.trees, path)
		}
	}
	return harmless
}

func (r *reading) optionFiles(o options) bool {
	return r.files(o.files...) && r.files(r.existing(o.late)...)
}

func (r *reading) existing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || !r.exists(r.dir, name) })
}
