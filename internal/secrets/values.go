package secrets

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// minRunLength is the length from which a run of letters and digits is probably generated.
const minRunLength = 16

// ordinaryWords are settings and default passwords. A value that consists of
// them also occurs in source code, which replacing it would corrupt.
var ordinaryWords = strings.Fields(`true false yes no on off none null nil undefined enabled disabled required optional default
	dev development prod production staging test testing local localhost debug example sample dummy fake mock placeholder todo xxx
	password passwd pass secret token key api apikey my your here the a change changeme changeit me this replace in not insecure
	admin root user guest postgres postgresql mysql mariadb redis mongo mongodb rabbitmq minio minioadmin elastic keycloak docker app db
	bearer basic oauth oidc jwt session keychain osxkeychain keyring ollama`)

// listVariableSecrets returns the secrets in the variable or field name, whose value is text.
func listVariableSecrets(name, text string) []Value {
	text = strings.TrimSpace(text)
	if password := findURLPassword(text); isSecretText(password) {
		decoded, _ := url.PathUnescape(password)
		return slices.Concat(nameForms(name, password), nameForms(name, cmp.Or(decoded, password)))
	}
	if isEndpointName(name) {
		return listEndpointSecrets(name, text)
	}
	switch classifyValue(name, text) {
	case secretAnywhere:
		return nameForms(name, text)
	case secretInAssignment:
		return []Value{newValue(name, name+"="+text)}
	default:
		return nil
	}
}

// A valueClass says where a value is redacted.
type valueClass int

const (
	ordinaryValue valueClass = iota
	// secretInAssignment is a value that may also occur in source code, so only NAME=value is redacted.
	secretInAssignment
	secretAnywhere
)

// classifyValue returns the class of text, which is the value of the variable or field name.
func classifyValue(name, text string) valueClass {
	const minAssignedLength, minCredentialWordLength = 3, 12
	if !IsSecretName(name) || len(text) < minAssignedLength || isPathOrReference(text) {
		return ordinaryValue
	}
	if isTokenText(text) {
		return secretAnywhere
	}
	lastWord := findLastWord(name)
	isKeyName := hasAnySuffix(lastWord, "key", "keys", "token", "cookie")
	isCredentialKey := strings.HasSuffix(lastWord, "token") ||
		lastWord != "cookie" && containsWord(strings.Join(splitWords(name), "_"), credentialKeyWords)
	switch {
	case !isSecretWord(lastWord) && lastWord != "pwd" && lastWord != "auth": // as in PASSWORD_HASHER=argon2
		if strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower) && strings.ContainsFunc(text, unicode.IsDigit) {
			return secretInAssignment
		}
		return ordinaryValue
	case isKeyName && !isCredentialKey && isIdentifier(text, "_-.:"):
		return ordinaryValue
	case isSecretText(text) && (!isKeyName || !isIdentifier(text, "_") || len(findLongestRun(text)) >= minCredentialWordLength):
		return secretAnywhere
	case hasOnlyOrdinaryWords(text):
		return ordinaryValue
	}
	return secretInAssignment
}

// isIdentifier reports whether text consists of lower-case words that bytes of separators join.
func isIdentifier(text, separators string) bool {
	return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz"+separators) == "" && len(findLongestRun(text)) < minRunLength
}

func hasOnlyOrdinaryWords(text string) bool {
	return !strings.ContainsFunc(text, unicode.IsDigit) &&
		!slices.ContainsFunc(splitWords(text), func(word string) bool { return !slices.Contains(ordinaryWords, word) })
}

// listEndpointSecrets returns the secrets in text, which is the address of a webhook or a data source.
func listEndpointSecrets(name, text string) []Value {
	const minPathTokenLength = 12
	_, address, isURL := strings.Cut(text, "://")
	if !isURL {
		lowerText := strings.ToLower(text)
		if isSecretText(text) && (isTokenText(text) || strings.Contains(text, "@") || strings.Contains(lowerText, "password=") || strings.Contains(lowerText, "pwd=")) {
			return nameForms(name, text)
		}
		return nil
	}
	authority, path, _ := strings.Cut(address, "/")
	user := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
	switch token := findLongestRun(user + "/" + path); {
	case len(token) >= minRunLength:
		return slices.Concat(nameForms(name, text), nameForms(name, token))
	case len(token) >= minPathTokenLength:
		return nameForms(name, text)
	}
	return nil
}

// findLongestRun returns the longest run of ASCII letters and digits in text.
func findLongestRun(text string) (longest string) {
	for run := range strings.FieldsFuncSeq(text, isRunSeparator) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

func isRunSeparator(r rune) bool { return r > unicode.MaxASCII || r == '_' || !isWordByte(byte(r)) }

// findURLPassword returns the password of the URL in text, or its user name if that is a token.
func findURLPassword(text string) string {
	_, rest, isURL := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	end := strings.LastIndexByte(authority, '@')
	if !isURL || end < 0 {
		return ""
	}
	user, password, hasPassword := strings.Cut(authority[:end], ":")
	if !hasPassword && isTokenText(user) {
		return user
	}
	return password
}

// isSecretText reports whether text, which has the name of a secret, is distinctive enough to replace.
func isSecretText(text string) bool {
	const minMixedLength, minNumberLength = 6, 12
	hasLetter, hasDigit := strings.ContainsFunc(text, unicode.IsLetter), strings.ContainsFunc(text, unicode.IsDigit)
	switch {
	case len(text) < minMixedLength, len(text) < minSubstringLength && !hasDigit:
		return false
	case !hasLetter:
		return len(text) >= minNumberLength
	case isPathOrReference(text):
		return false
	}
	return !hasOnlyOrdinaryWords(text)
}

// isPathOrReference reports whether text is a file path, a URL without a query, or a reference to another variable.
func isPathOrReference(text string) bool {
	switch {
	case hasAnyPrefix(text, "${", "$(", "{{", "~/", "./", "../"), text[0] == '<' && strings.HasSuffix(text, ">"), strings.HasPrefix(text[1:], `:\`):
		return true
	case text[0] == '$':
		return strings.Trim(text[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	case text[0] == '/': // base64 may start with a slash too
		return strings.ContainsAny(text, ".-_") || !isTokenText(text)
	}
	return strings.Contains(text, "://") && !strings.Contains(text, "?") && !isTokenText(text)
}

// isTokenText reports whether text contains a long run of letters and digits, as a generated token does.
func isTokenText(text string) bool {
	for run := range strings.FieldsFuncSeq(text, isRunSeparator) {
		if len(run) >= minRunLength && strings.ContainsFunc(run, unicode.IsLetter) && strings.ContainsFunc(run, unicode.IsDigit) {
			return true
		}
	}
	return false
}

// ListForms returns the forms in which a program may print the secret text:
// verbatim, line by line, without an authorization scheme, and escaped for JSON or a URL.
func ListForms(text string) []string {
	forms := []string{text}
	if strings.Contains(text, "\n") {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= minSubstringLength && !strings.HasPrefix(line, "-----") {
				forms = append(forms, line)
			}
		}
	}
	if scheme, token, found := strings.Cut(text, " "); found && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		forms = append(forms, token)
	}
	if quoted, err := json.Marshal(text); err == nil {
		forms = append(forms, string(quoted[1:len(quoted)-1]))
	}
	forms = append(forms, url.QueryEscape(text))
	slices.Sort(forms)
	return slices.Compact(forms)
}

// nameForms returns a Value for each form of text.
func nameForms(name, text string) (values []Value) {
	for _, form := range ListForms(text) {
		values = append(values, newValue(name, form))
	}
	return values
}

// newValue returns a Value whose name needs no escaping in JSON.
func newValue(name, text string) Value {
	return Value{Text: text, Name: strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !isWordByte(byte(r)) && r != '.' && r != '-' {
			return '_'
		}
		return r
	}, name)}
}
