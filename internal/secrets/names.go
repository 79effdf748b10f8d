package secrets

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// secretWords make a name that of a secret if they are a whole word of it.
	secretWords = []string{"pass", "pat", "pw", "salt"}
	// secretSuffixes do so at the end of a word, as in PGPASSWORD.
	secretSuffixes = []string{"key", "keys", "token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "authorization", "cookie", "webhook", "dsn"}
	// publicKeyWords precede "key" in the name of a key that is not a secret.
	publicKeyWords = strings.Fields("public publishable config sort cache primary foreign partition project routing")
	// metadataWords end a name that only describes a secret, as TOKEN_TTL does.
	metadataWords = strings.Fields(`path file dir url uri mode type method ttl expiry expires lifetime timeout name limit count size length
		budget endpoint env header prefix store backend provider profile helper algorithm sock host domain user username email
		region command enabled issuer audience scope scopes version`)
	// qualifierWords may follow the secret word in the name of a secret, as in DB_PASSWORD_PROD.
	qualifierWords = strings.Fields("dev development test staging prod production live local old new previous primary secondary base value hash hex")
	// credentialKeyWords mark a key as a credential, as opposed to a key of a map or a cache.
	credentialKeyWords = strings.Fields("api apikey secret access auth oauth private signing encryption master license")
)

// IsSecretName reports whether a variable, header, flag or field called name usually holds a secret.
func IsSecretName(name string) bool {
	words := splitWords(name)
	if len(words) == 0 || slices.Contains(metadataWords, words[len(words)-1]) {
		return false
	}
	if index := slices.Index(words, "key"); index > 0 && slices.Contains(publicKeyWords, words[index-1]) {
		return false
	}
	return words[len(words)-1] == "auth" || len(words) > 1 && slices.Contains(words, "pwd") || slices.ContainsFunc(words, isSecretWord)
}

func isSecretWord(word string) bool {
	return slices.Contains(secretWords, word) || hasAnySuffix(word, secretSuffixes...)
}

// findLastWord returns the last word of name that is not one of qualifierWords, or "".
func findLastWord(name string) string {
	for _, word := range slices.Backward(splitWords(name)) {
		if !slices.Contains(qualifierWords, word) {
			return word
		}
	}
	return ""
}

// isEndpointName reports whether name is that of a webhook or a data source, whose address may contain a secret.
func isEndpointName(name string) bool {
	isEndpointWord := func(word string) bool { return hasAnySuffix(word, "webhook", "dsn") }
	lastWord := findLastWord(name)
	return isEndpointWord(lastWord) || (lastWord == "url" || lastWord == "uri") && slices.ContainsFunc(splitWords(name), isEndpointWord)
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// splitWords returns the lower-case words of a name in snake, kebab or camel case.
func splitWords(name string) []string {
	var separated strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			separated.WriteByte(' ')
		}
		separated.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(separated.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
