package cmdline

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ReadsContents reports whether the command may use the contents of operand,
// as opposed to only listing, overwriting or deleting the file.
func (c Command) ReadsContents(operand string) bool {
	switch name := program(c.Words[0]); {
	case name == "git":
		return slices.ContainsFunc(c.Git, GitCall.PrintsContents)
	case among(name, "cp mv ln install"):
		hasTargetFlag := slices.ContainsFunc(c.Words, func(word string) bool { return word == "-t" || strings.HasPrefix(word, "--target") })
		return hasTargetFlag || len(c.Operands) == 0 || operand != c.Operands[len(c.Operands)-1]
	case name == "wc": // its errors quote the list of --files0-from
		return slices.ContainsFunc(c.Words, func(word string) bool { return strings.HasPrefix(word, "--f") })
	case among(name, "basename dirname ls tree du df stat test [ [[ find realpath readlink echo printf rm unlink shred tee touch truncate chmod chown chgrp"):
		return false
	}
	// A file that the command names only after --exclude is not read.
	isExcluded := false
	for i, word := range c.Words[1:] {
		if !strings.HasSuffix(word, filepath.Base(operand)) {
			continue
		}
		if isExcluded = c.Words[i] == "--exclude" || strings.HasPrefix(word, "--exclude="); !isExcluded {
			return true
		}
	}
	return !isExcluded
}

// A search is the options of a recursive grep or ripgrep.
type search struct {
	options
	isRipgrep, isExtended bool
}

// MayPrint reports whether the command may print lines of the file at path,
// which lies under tree, one of c.Trees. read returns the contents of that file.
func (c Command) MayPrint(tree, path string, read func() string) bool {
	if len(c.Git) > 0 { // git treats a protected file as binary, unless it is told not to
		return c.Git[0].ForcesText()
	}
	if c.search == nil {
		return true
	}
	relative, err := filepath.Rel(tree, path)
	return err != nil || c.search.selectsFile(filepath.ToSlash(relative)) && c.search.matchesText(read())
}

// MayPrintLines refines [Command.MayPrint] for the lines of that file that listLines
// returns. It is true whenever the command may print a part of a line, which redaction would not recognise.
func (c Command) MayPrintLines(listLines func() []string) bool {
	s := c.search
	if s == nil || len(c.Git) > 0 || s.has("-o --only-matching --replace --json") || s.isRipgrep && s.has("-r -p") ||
		slices.ContainsFunc(s.values("--color --colour"), func(when string) bool { return !among(when, "never auto") && when != "" }) {
		return true
	}
	lines := listLines()
	printsContext := s.has("-A -B -C --context --after-context --before-context -U --multiline") ||
		slices.ContainsFunc(c.Words, func(word string) bool { return len(word) > 1 && word[0] == '-' && isNumber(word[1:]) })
	return len(lines) > 0 && (printsContext || s.matchesText(strings.Join(lines, "\n")))
}

func (s *search) selectsFile(relativePath string) bool {
	if s.has("-l -L -c -q --files-with-matches --files-without-match --count --count-matches --quiet") {
		return false
	}
	segments := strings.Split(relativePath, "/")
	name := segments[len(segments)-1]
	matchesAny := func(patterns, names []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(names, func(name string) bool { matches, _ := filepath.Match(pattern, name); return matches })
		})
	}
	includes, excludes := s.values("--include"), s.values("--exclude")
	if s.isRipgrep {
		for _, glob := range s.values("-g --glob --iglob") {
			if pattern, isNegated := strings.CutPrefix(glob, "!"); isNegated {
				excludes = append(excludes, pattern)
			} else if strings.Contains(glob, "{") || s.has("--iglob") {
				return true
			} else {
				includes = append(includes, filepath.Base(glob))
			}
		}
		isHidden := strings.Contains("/"+relativePath, "/.")
		if isHidden && len(includes) == 0 && !s.has("-. --hidden -t --type") && len(s.values("-u")) < 2 {
			return false
		}
	}
	if len(includes) > 0 && len(excludes) == 0 {
		return matchesAny(includes, []string{name})
	}
	isExcluded := matchesAny(excludes, []string{name}) && !matchesAny(includes, []string{name})
	return !isExcluded && !matchesAny(s.values("--exclude-dir"), segments[:len(segments)-1])
}

// matchesText returns true for a pattern that it cannot evaluate.
func (s *search) matchesText(text string) bool {
	patterns := s.values("-e --regexp")
	if len(patterns) == 0 {
		patterns = s.rest[:min(1, len(s.rest))]
	}
	if s.has("-v --invert-match -f --file -z --multiline-dotall") {
		return true
	}
	for pattern := range strings.SplitSeq(strings.Join(patterns, "\n"), "\n") {
		switch {
		case s.has("-F --fixed-strings"):
			pattern = regexp.QuoteMeta(pattern)
		case !s.isExtended && !s.has("-E -P --extended-regexp --perl-regexp"):
			pattern = convertBasicPattern(pattern)
		}
		flags := "(?m)"
		if s.has("-i -S --ignore-case --smart-case") {
			flags = "(?mi)"
		}
		expression, err := regexp.Compile(flags + strings.NewReplacer(`\\`, `\\`, `\<`, `\b`, `\>`, `\b`).Replace(pattern))
		if err != nil || expression.MatchString(text) {
			return true
		}
	}
	return false
}

// convertBasicPattern converts a POSIX basic regular expression to an extended one.
func convertBasicPattern(pattern string) string {
	replacements := []string{`\\`, `\\`}
	for operator := range strings.SplitSeq("|(){}+?", "") {
		replacements = append(replacements, `\`+operator, operator, operator, `\`+operator)
	}
	return strings.NewReplacer(replacements...).Replace(pattern)
}
