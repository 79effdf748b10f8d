package search

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// rule is one line of a .gitignore.
type rule struct {
	glob string // in doublestar's syntax
	// Whatever glob matches has this prefix and suffix, which are far quicker to test.
	prefix, suffix string
	// An anchored rule matches a path, and any other a name.
	anchored, negated, dirOnly bool
}

func parseRule(line string) (r rule, ok bool) {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	if line = trimmed; strings.HasPrefix(line, "#") {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.glob = toDoublestar(strings.TrimPrefix(line, "/"))

	const special = `*?[]\`
	r.prefix, r.suffix = r.glob, r.glob
	if first := strings.IndexAny(r.glob, special); first >= 0 {
		r.prefix = r.glob[:first]
		// The slash of "**/" may match nothing.
		r.suffix = strings.TrimPrefix(r.glob[strings.LastIndexAny(r.glob, special)+1:], "/")
	}
	return r, r.glob != "" && doublestar.ValidatePattern(r.glob)
}

func (r *rule) matches(path, name string, isDir bool) bool {
	if r.anchored {
		name = path
	}
	return (isDir || !r.dirOnly) && strings.HasSuffix(name, r.suffix) && strings.HasPrefix(name, r.prefix) &&
		doublestar.MatchUnvalidated(r.glob, name)
}

// toDoublestar covers the ways in which git's globs differ: braces are plain
// characters, classes have names and may start with "]", and "dir/**" does
// not match dir itself.
func toDoublestar(glob string) string {
	if strings.ContainsAny(glob, "{}[") {
		glob = strings.NewReplacer(
			`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `\[`, `\[`, // already escaped
			"{", `\{`, "}", `\}`, "[]", `[\]`, "[!]", `[!\]`, "[^]", `[^\]`,
			"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
			"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:blank:]", " \t", "[:space:]", " \t-\r",
		).Replace(glob)
	}
	for strings.Contains(glob, "***") {
		glob = strings.ReplaceAll(glob, "***", "**")
	}
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	return glob
}
