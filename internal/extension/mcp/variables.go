package mcp

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"

	"acpd/internal/secrets"
)

// variables fills in a server's settings. It keeps the first error, and the values that must not be shown.
type variables struct {
	// own are those that acpd sets.
	own []string
	// login is asked only if need be, as it may wait for the login shell.
	login func() []string
	// literal says that a client has done the filling in.
	literal bool

	values values
	err    error
}

// get also finds the keys that acpd withholds from commands: here the user has asked for one by name.
func (v *variables) get(name string) (value string, ok bool) {
	if value, ok = lookUp(v.own, name); ok {
		return value, true
	}
	if value, ok = os.LookupEnv(name); !ok {
		value, ok = lookUp(v.login(), name)
	}
	if secrets.IsSecretName(name) {
		v.values.add(name, value)
	}
	return value, ok
}

func (v *variables) require(name string) string {
	value, ok := v.get(name)
	if !ok {
		v.err = cmp.Or(v.err, unset(name))
	}
	return value
}

// expand replaces ${NAME} and ${NAME:-default}, and Cursor's ${env:NAME}. Anything else stays, as it may be meant for a shell.
func (v *variables) expand(text string) string {
	before, rest, opened := strings.Cut(text, "${")
	inside, after, closed := strings.Cut(rest, "}")
	if v.literal || !opened || !closed {
		return text
	}
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
	switch {
	case name == "" || strings.ContainsFunc(name, func(c rune) bool { return c == '-' || !isPlain(c) }) || name[0] <= '9':
		return before + "${" + v.expand(rest)
	case hasFallback:
		value, _ := v.get(name)
		return before + cmp.Or(value, fallback) + v.expand(after)
	}
	return before + v.require(name) + v.expand(after)
}

func lookUp(env []string, name string) (string, bool) {
	if i := slices.IndexFunc(env, sets(name)); i >= 0 {
		return env[i][len(name)+1:], true
	}
	return "", false
}

// withVariables returns env with entries in the place of their namesakes.
func withVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(slices.Clone(env), sets(name)), entry)
	}
	return env
}

func sets(name string) func(entry string) bool {
	return func(entry string) bool {
		other, _, ok := strings.Cut(entry, "=")
		return ok && (other == name || runtime.GOOS == "windows" && strings.EqualFold(other, name))
	}
}
