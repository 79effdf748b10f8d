package rule

import (
	"path/filepath"
	"strings"
)

// ListGitPatterns translates the rules that deny or ask about reading into
// lower-case .gitattributes patterns for the work tree at top. exceptions come from !pattern rules.
func (p Paths) ListGitPatterns(top string) (patterns, exceptions []string) {
	top = strings.ToLower(strings.TrimSuffix(filepath.ToSlash(top), "/") + "/")
	for _, r := range p {
		if r.Effect == Allow || r.subject != reads {
			continue
		}
		for _, g := range r.globs {
			base, rest := strings.ToLower(g.base), strings.ToLower(g.rest)
			prefix, isInside := strings.CutPrefix(base, top)
			if !isInside {
				if prefix = ""; !strings.HasPrefix(top, base) || !strings.HasPrefix(rest, "**") {
					continue
				}
			}
			for _, alternative := range expandBraces(rest) {
				pattern := strings.TrimSuffix("/"+EscapeGitPattern(prefix)+alternative, "/")
				if r.carves {
					exceptions = append(exceptions, pattern)
				} else {
					patterns = append(patterns, pattern, pattern+"/**")
				}
			}
		}
	}
	return patterns, exceptions
}

// EscapeGitPattern returns the pattern that matches only path.
func EscapeGitPattern(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
}

// expandBraces returns the alternatives of pattern, as git has no {a,b} syntax.
func expandBraces(pattern string) (alternatives []string) {
	start := strings.LastIndexByte(pattern, '{')
	choices, after, isClosed := strings.Cut(pattern[start+1:], "}")
	if start < 0 || !isClosed {
		return []string{pattern}
	}
	for choice := range strings.SplitSeq(choices, ",") {
		alternatives = append(alternatives, expandBraces(pattern[:start]+choice+after)...)
	}
	return alternatives
}
