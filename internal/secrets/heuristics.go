package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// secretName is what a secret is called, in a variable, a header or a sentence.
	secretName = `(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|(?:api|access|private|secret|signing|license)[ _-]?key|密码|密钥)`
	// aboutSecret ends a name that only says something of a secret, as TOKEN_TTL does.
	aboutSecret = `(?i)[_-](?:ttl|expiry|lifetime|timeout|type|name|limit|count|size|length|budget|url|endpoint|file|path|dir|env|header|prefix|store|backend|provider|profile|helper|algorithm)\W*$`
)

// patterns match a secret in their last group.
type patterns struct{ knownFormat, bearer, named, long, about *regexp.Regexp }

func compilePatterns() patterns {
	return patterns{
		knownFormat: regexp.MustCompile(strings.Join([]string{
			`(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|$))`,
			`\b((?:sk|pk|rk|xai|gsk|hf|npm|pypi|glpat|gh[pousr]|github_pat|xox[a-z]|xapp|whsec|shpat|dop_v1)[-_][\w-]*\d[\w-]{11,}|sk-[\w-]{20,}|gh[pousr]_\w{30,})`,
			`\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
			`://[^\s/:@]*:([^\s/]+)@`,
			`hooks\.slack\.com/services/([\w/]+)`,
			`(?:\bcurl\b.*?\s(?:-u|--user)\s*["']?[^\s:]+:|\bmysql\b.*?\s-p|\bsshpass\s+-p\s*)([^\s"']+)`,
		}, "|")),
		bearer: regexp.MustCompile(`(?i:authorization["']?\s*[:=]\s*["']?\w+\s+|\bbearer\s+)([\w.~+/=-]{12,})`),
		about:  regexp.MustCompile(aboutSecret),
		named:  regexp.MustCompile(`(?i)(?:--)?` + secretName + `(?:[_-]\w+)?(?:["'*\x60]*\s*(?::=|=>|[:=：是])(?:\*\*\s)?\s*|(?:\s+(?:for|of|to)(?:\s+\S+){1,4}?)?\s+is:?\s+|\s+)("[^"\n]+"|'[^'\n]+'|[!-~]+)`),
		long:   regexp.MustCompile(`([A-Za-z0-9+_=-]{32,})`),
	}
}

var getPatterns = sync.OnceValue(compilePatterns)

// RedactHeuristically replaces what is probably a secret: a token of a well-known
// format, a value that follows the name of a secret, or a long random word.
// It has false positives, so it suits prose and not text that may be written back to a file.
func RedactHeuristically(text string) string {
	p := getPatterns()
	text = replaceMatches(text, p.knownFormat, func(string, string) bool { return true })
	text = replaceMatches(text, p.bearer, isBearerToken)
	text = replaceMatches(text, p.named, func(before, value string) bool { return !p.about.MatchString(before) && isNamedSecret(before, value) })
	return replaceMatches(text, p.long, isRandom)
}

// HasPlaceholder reports whether text contains the placeholder of a secret.
func HasPlaceholder(text string) bool {
	return strings.Contains(text, Placeholder) || strings.Contains(text, NamedPlaceholderPrefix)
}

func replaceMatches(text string, pattern *regexp.Regexp, isSecret func(before, value string) bool) string {
	var out strings.Builder
	for {
		match := pattern.FindStringSubmatchIndex(text)
		if match == nil {
			return out.String() + text
		}
		for match[len(match)-1] < 0 {
			match = match[:len(match)-2]
		}
		start, end := match[len(match)-2], match[len(match)-1]
		if isSecret(text[match[0]:start], text[start:end]) {
			out.WriteString(text[:start] + Placeholder)
		} else {
			if end-start < 32 { // it may be the next one's name, as in "the secret token is …"
				end = start
			}
			out.WriteString(text[:end])
		}
		text = text[end:]
	}
}

// isBearerToken passes over the word in "bearer authentication".
func isBearerToken(before, value string) bool {
	return strings.ContainsAny(before, ":=") || len(value) >= 20 || strings.Trim(value[1:], "abcdefghijklmnopqrstuvwxyz.-") != ""
}

// isNamedSecret tells "password=hunter" and "the token is x7Kq92" from "the token is stored in $TOKEN".
func isNamedSecret(before, value string) bool {
	quoted := strings.ContainsAny(value[:1], `"'`)
	value = strings.Trim(value, "\"'`.,;:)")
	assigned := strings.HasSuffix(before, "=") || quoted && strings.ContainsAny(before, ":=：") ||
		strings.HasPrefix(strings.ToLower(strings.TrimLeft(before, "-")), "pass") && (before[0] == '-' || strings.HasSuffix(before, ": ")) && value != "string"
	switch {
	case len(value) < 4 || strings.ContainsAny(value[:1], "$<[{/~.") || strings.Contains(value, "(") || strings.Contains(value, "://"):
		return false
	case strings.ToUpper(value) == value && strings.Contains(value, "_"): // a variable's name
		return false
	case isTechnicalTerm(value):
		return false
	case assigned:
		return true
	}
	isStated := strings.ContainsAny(before, ":=：是") || strings.Contains(before, " is")
	mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsAny(value, "0123456789!@#%^&*")
	return mixed && (isStated || len(value) >= minSubstringLength) || isStated && quoted
}

// isTechnicalTerm reports whether value describes a secret, as "base64" does, instead of being one.
func isTechnicalTerm(value string) bool {
	const words = "base32 base64 base64url oauth2 sha1 sha256 sha512 hs256 rs256 es256 ed25519 argon2 argon2id pbkdf2 utf8 utf-8 1password " +
		"true false null none required optional include omit same-origin"
	value = strings.ToLower(value)
	for _, ending := range []string{"-encoded", "-hashed", "-signed", "-based"} {
		value = strings.TrimSuffix(value, ending)
	}
	return slices.Contains(strings.Fields(words), value)
}

// isRandom holds for a word that changes often between capitals, small letters and digits. A hash or a long name does not.
func isRandom(_, value string) bool {
	class := func(c rune) int {
		return slices.IndexFunc([]func(rune) bool{unicode.IsUpper, unicode.IsLower, unicode.IsDigit}, func(is func(rune) bool) bool { return is(c) })
	}
	seen, changes, last := [4]bool{}, 0, -1
	for _, c := range value {
		now := class(c)
		if seen[now+1] = true; now != last && (last != 0 || now != 1) { // a capital and then small letters is a word
			changes++
		}
		last = now
	}
	return seen[1] && seen[2] && seen[3] && changes*3 > len(value)
}
