package mcp

import (
	"net/url"
	"regexp"
	"strings"

	"acpd/internal/secrets"
	"acpd/internal/setup"
)

// redactors replace the values of a server's environment, arguments and headers in what it says.
type redactors struct {
	// all is for errors. Results pass only credentials: to hide a value
	// such as "production" there would falsify data that the model may write back.
	all, credentials *secrets.Redactor
	// credentialValues are the values that credentials replaces.
	credentialValues []string
}

// shown returns a part of the server's settings for an error.
func (s redactors) shown(text string) string { return line(s.credentials.Redact(text), 200) }

// values collects what the redactors will replace.
type values struct{ all, credentials []string }

func (v *values) add(name, value string) {
	for _, form := range secrets.ListForms(value) {
		if form = strings.TrimSpace(form); len(form) >= 4 { // "1" and "on" are everywhere
			v.all = append(v.all, form)
		}
		if len(form) >= 8 && secrets.IsSecretName(name) {
			v.credentials = append(v.credentials, form)
		}
	}
	if u, err := url.Parse(value); err == nil && u.User != nil { // such as a database's
		password, _ := u.User.Password()
		v.add("password", password)
	}
}

// addArguments spares flags, paths and names such as a package's, without which an error would make no sense.
func (v *values) addArguments(args []string) {
	for _, credential := range setup.CredentialsIn(strings.Join(args, " ")) {
		v.add("key", credential.Value)
	}
	harmless := regexp.MustCompile(`^(--[\w-]+|([~.]*/|\w:\\).*|[a-z@/._-]*(@[\d.]+)?)$`)
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg, "="); ok && arg[0] == '-' {
			arg = value
		}
		if !harmless.MatchString(arg) {
			v.add("", arg)
		}
	}
}

func (v *values) addURL(u *url.URL) {
	for name, values := range u.Query() {
		v.add(name, values[0])
	}
	password, _ := u.User.Password()
	if v.add("password", password); len(u.Path) > len("/api/v1/mcp/stream") {
		v.add("path", u.EscapedPath())
	}
}

func (v *values) newRedactors() redactors {
	return redactors{secrets.NewRedactor(v.all...), secrets.NewRedactor(v.credentials...), v.credentials}
}
