package sampler

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"
	"unicode"

	"acpd/internal/secrets"
)

// maxMessage is how many characters of a provider's message are kept.
const maxMessage = 500

// redact removes a route's credentials from text.
func redact(text string, route Route) string {
	return secrets.NewRedactor(listCredentials(route)...).Redact(text)
}

// listCredentials returns the parts of route that may be credentials.
func listCredentials(route Route) []string {
	found := []string{strings.TrimSpace(route.APIKey), strings.TrimSpace(route.refusedKey)}
	if base, err := url.Parse(route.BaseURL); err == nil {
		if base.User != nil {
			name := base.User.Username()
			password, _ := base.User.Password()
			found = append(found, cmp.Or(password, name), base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
		}
		found = append(found, base.RawQuery)
		for _, values := range base.Query() {
			found = append(found, values...)
		}
	}
	for _, value := range route.Headers {
		value = strings.TrimSpace(value)
		_, credential, _ := strings.Cut(value, " ") // after a scheme such as Bearer
		found = append(found, value, credential)
	}
	for _, value := range route.Query {
		found = append(found, value, url.QueryEscape(value))
	}
	return found
}

// oneLine makes a stranger's text short, and harmless to a terminal.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxMessage {
		return string(line[:maxMessage]) + "…"
	}
	return string(line)
}
