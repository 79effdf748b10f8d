package secrets

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxFileSize is how many bytes of a credential file are searched for secrets.
const maxFileSize = 1 << 20

// ReadFile returns the first MiB of the regular file at path, or "" if there is none.
func ReadFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return string(bytes.TrimPrefix(data, []byte("\uFEFF")))
}

// HoldsCredentials reports whether path is a credential file that exists.
// A kind of file that often has no credentials, such as .npmrc, counts only if it has some.
func HoldsCredentials(path string) bool {
	if !IsCredentialFile(path) {
		return false
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return false
	}
	switch name := strings.ToLower(filepath.Base(path)); {
	case name == ".npmrc", name == ".envrc":
		return len(parseFile(name, ReadFile(path))) > 0
	case filepath.Ext(name) == ".pem":
		text := ReadFile(path)
		return strings.Contains(text, "PRIVATE KEY") || !strings.Contains(text, "-----BEGIN ")
	}
	return true
}

// A field is a name and its value in a credential file.
type field struct {
	name, text string
	// source is the name and the value as the file has them, without a comment.
	source string
}

var (
	compilePrivateKeyPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?-----END [A-Z0-9 ]*-----`)
	})
	// The groups are a name and a value, in pairs: JSON; XML; .netrc; and dotenv, INI, TOML or YAML.
	compileFieldPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)"([^"\n]+)"\s*:\s*("(?:[^"\\\n]|\\.)*")|<(\w+)>([^<\n]+)</|\b(password)[ \t]+([^\s=:]\S*)|` +
			`([\w.-]+)[ \t]*(?:=|:[ \t])[ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[^\r\n]*)`)
	})
)

// parseFile returns the secrets in text, which is the content of the credential file with the base name fileName.
func parseFile(fileName, text string) (values []Value) {
	if strings.Contains(text, "\x00") || isSourceName(fileName) {
		return nil
	}
	for _, key := range compilePrivateKeyPattern().FindAllString(text, -1) {
		values = append(values, nameForms(fileName, strings.ReplaceAll(key, `\n`, "\n"))...)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN ") {
		return values
	}
	fields := parseFields(text)
	// A password that equals the name of the database or its user occurs throughout the project.
	var identifiers []string
	for _, f := range fields {
		if !IsSecretName(f.name) && !isEndpointName(f.name) && !isTokenText(f.text) {
			identifiers = append(identifiers, f.text)
		}
	}
	for _, f := range fields {
		if f.name == "key" && !isTokenText(f.text) { // a key of a map, as in Terraform's state
			continue
		}
		found := listVariableSecrets(f.name, f.text)
		if classifyValue(f.name, f.text) == secretInAssignment && !isEndpointName(f.name) {
			// Outside a dotenv file, an identifier refers to a secret, as in "secretKey: database_url".
			isReference := !isDotenvName(strings.ToLower(fileName)) && isIdentifier(f.text, "_") && hasAnySuffix(findLastWord(f.name), "key", "keys", "token")
			if isReference || slices.Contains(identifiers, f.text) {
				continue
			}
			found = append(found, newValue(f.name, f.source))
		}
		if found == nil && isDotenvName(strings.ToLower(fileName)) && isTokenText(f.text) && isSecretText(f.text) {
			found = nameForms(f.name, f.text)
		}
		values = append(values, slices.DeleteFunc(found, func(v Value) bool { return slices.Contains(identifiers, v.Text) })...)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case strings.ContainsAny(line, " \t\"#") || strings.Contains(strings.TrimRight(line, "="), "="):
		case strings.Contains(line, "://"): // .git-credentials
			values = append(values, listVariableSecrets(fileName, line)...)
		case fileName == ".pgpass":
			values = append(values, listVariableSecrets("PGPASSWORD", line[strings.LastIndexByte(line, ':')+1:])...)
		case line == strings.TrimSpace(text) && !isDotenvName(fileName) && isSecretText(line): // the whole file is one token
			values = append(values, nameForms(fileName, line)...)
		}
	}
	return values
}

// isSourceName reports whether fileName is that of source code, which a store has in its plugins.
func isSourceName(fileName string) bool {
	extension := strings.ToLower(filepath.Ext(fileName))
	return slices.Contains(sourceExtensions, extension) || slices.Contains(strings.Fields(".pyi .pyx .rb .java .cs .c .h .rs .ps1 .psm1 .rst .html"), extension)
}

func parseFields(text string) (fields []field) {
	for _, groups := range compileFieldPattern().FindAllStringSubmatch(text, -1) {
		for i := 1; i < len(groups); i += 2 {
			if groups[i] != "" {
				source, _, _ := strings.Cut(groups[0], " #")
				fields = append(fields, field{groups[i], unquoteValue(groups[i+1]), strings.TrimSpace(source)})
			}
		}
	}
	return fields
}

// unquoteValue removes the quotes around text, or else a comment after it.
func unquoteValue(text string) string {
	var decoded string
	switch {
	case len(text) < 2:
		return text
	case text[0] == '"' && json.Unmarshal([]byte(text), &decoded) == nil:
		return decoded
	case (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0]:
		return text[1 : len(text)-1]
	}
	text, _, _ = strings.Cut(text, " #")
	return strings.TrimSpace(text)
}
