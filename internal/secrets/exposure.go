package secrets

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var compilePlaceholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(regexp.QuoteMeta(NamedPlaceholderPrefix) + `[\w.-]+\]`)
})

// ListExposedLines returns the lines of text, the content of the credential file
// at path, that may hold a secret after r has redacted them. Only a dotenv file
// or a file of settings has other lines.
func (r *Redactor) ListExposedLines(path, text string) (lines []string) {
	name := strings.ToLower(filepath.Base(path))
	isDotenv := isDotenvName(name)
	hasSettings := isDotenv || slices.Contains([]string{".yaml", ".yml", ".toml", ".json", ".npmrc", ".pypirc", ".vars"}, filepath.Ext(name))
	isOpaque := !hasSettings || len(text) >= maxFileSize-len("\uFEFF") || strings.Contains(text, "\x00")
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if isOpaque || r.isLineExposed(line, isDotenv) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (r *Redactor) isLineExposed(line string, isDotenv bool) bool {
	remainder := strings.TrimSpace(compilePlaceholderPattern().ReplaceAllString(r.Redact(line), ""))
	if isTokenText(remainder) || len(findLongestRun(remainder)) >= 2*minRunLength {
		return true
	}
	if strings.HasPrefix(remainder, "#") {
		return RedactHeuristically(remainder) != remainder && len(parseFields(remainder)) == 0
	}
	fields := parseFields(remainder)
	if len(fields) == 0 { // a continuation of a value, unless it only opens or closes a section
		return strings.Trim(strings.TrimPrefix(remainder, "export"), " \t{}[],-\"'") != "" && !hasAnySuffix(remainder, ":", "{", "[", "]")
	}
	return slices.ContainsFunc(fields, func(f field) bool {
		password := findURLPassword(f.text)
		switch {
		case f.text == "":
			return false
		case !hasOnlyOrdinaryWords(password) && !isPathOrReference(password), len(listVariableSecrets(f.name, f.text)) > 0:
			// A password that equals the user name is a development default.
			return password == "" || !strings.Contains(f.text, "://"+password+":")
		}
		// A file such as secrets.yaml has secrets under any name.
		return !isDotenv && isSecretText(f.text) && !isIdentifier(f.text, "_")
	})
}
