package rule

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// normalizeText undoes what word processors and web pages do to text: it removes
// invisible characters, and replaces typographic spaces, quotes and full-width forms with ASCII.
func normalizeText(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII }) {
		return text
	}
	return strings.Map(func(c rune) rune {
		switch {
		case unicode.Is(unicode.Cf, c):
			return -1
		case strings.ContainsRune("“”„‟«»", c):
			return '"'
		case strings.ContainsRune("‘’‚‛", c):
			return '\''
		case strings.ContainsRune("‐‑−", c):
			return '-'
		case c == '∗':
			return '*'
		}
		return c
	}, norm.NFKC.String(text))
}

const quoteCharacters = "\"'`"

// trimPattern removes the quotes and spaces around pattern.
func trimPattern(pattern string) string { return strings.Trim(pattern, quoteCharacters+" \t\r\n") }

// splitList returns pattern and, if it contains separator, each of its items that is more than a wildcard.
func splitList(pattern, separator string) []string {
	patterns := []string{pattern}
	if strings.Contains(pattern, separator) {
		for item := range strings.SplitSeq(pattern, separator) {
			if item = trimPattern(item); strings.Trim(item, "*/") != "" {
				patterns = append(patterns, item)
			}
		}
	}
	return patterns
}

// addVariants appends the result of convert for each of patterns, unless it is empty or a duplicate.
func addVariants(patterns []string, convert func(string) string) []string {
	for _, pattern := range slices.Clone(patterns) {
		if variant := convert(pattern); variant != "" && !slices.Contains(patterns, variant) {
			patterns = append(patterns, variant)
		}
	}
	return patterns
}

// normalizeCommand returns the form in which ask and deny rules compare commands. It has no quotes,
// single spaces, ~ for the home directory, and lower case except in short options, where -d is not -D.
func normalizeCommand(command string) string {
	replacements := []string{`"`, "", "'", "", "`", "", "${HOME}", "~", "$HOME", "~", "|", " | ", ";", " ; ", "&", " & ", ">", " > "}
	home, _ := os.UserHomeDir() // without one, nothing is replaced
	words := strings.Fields(strings.NewReplacer(replacements...).Replace(normalizeText(command)))
	for i, word := range words {
		if rest, found := strings.CutPrefix(word, filepath.ToSlash(home)); found && len(home) > 1 && (rest == "" || rest[0] == '/') {
			word = "~" + rest
		}
		const maxShortOptionLength = len("-rfv")
		if isShortOption := word[0] == '-' && !strings.HasPrefix(word, "--") && len(strings.TrimRight(word, "*")) <= maxShortOptionLength; !isShortOption {
			word = strings.ToLower(word)
		}
		if i == 0 {
			word = strings.TrimSuffix(word, ".exe")
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

var (
	// commandWildcard matches the ways to write "any arguments": :* with any spacing, and an ellipsis.
	commandWildcard = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?: ?\*+| \.\.\.$`) })
	// subcommandColon matches git:push.
	subcommandColon = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w.-]+): ?(\w)`) })
	// programDirectory matches the directory of a program that is named by an absolute path.
	programDirectory = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/|~/|[a-z]:[/\\])[^ *]*[/\\]([^ */\\])`) })
)

// listCommandVariants returns the normalized patterns that an ask or deny rule with pattern may mean.
func listCommandVariants(pattern string) []string {
	pattern = strings.TrimPrefix(strings.TrimPrefix(normalizeCommand(pattern), "command:"), "$ ")
	patterns := splitList(strings.TrimSpace(pattern), ", ")
	for _, dashes := range []string{"--", "-"} { // autocorrection turns either into a typographic dash
		patterns = addVariants(patterns, strings.NewReplacer("—", dashes, "–", dashes).Replace)
	}
	patterns = addVariants(patterns, func(p string) string { return commandWildcard().ReplaceAllString(p, " *") })
	patterns = addVariants(patterns, func(p string) string { return subcommandColon().ReplaceAllString(p, "$1 $2") })
	patterns = addVariants(patterns, func(p string) string { return normalizeCommand(programDirectory().ReplaceAllString(p, "$2")) })
	return addVariants(patterns, func(p string) string { // further arguments do not make a forbidden command harmless
		if strings.HasSuffix(p, "*") {
			return p
		}
		return p + " *"
	})
}

// hasUnmatchedParenthesis detects several rules in one string, as in "Bash(a), Bash(b)", whose pattern is "a), Bash(b".
func hasUnmatchedParenthesis(pattern string) bool {
	depth, quote := 0, rune(0)
	for i, c := range pattern {
		switch {
		case i > 0 && pattern[i-1] == '\\':
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return true
			}
		}
	}
	return false
}

// isRegularExpression reports whether pattern is anchored like a regular expression.
func isRegularExpression(pattern string) bool {
	return strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "$") && (strings.Contains(pattern, ".*") || strings.Contains(pattern, `\.`))
}
