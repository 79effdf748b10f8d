package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"acpd/internal/config"
	"acpd/sampler"
)

// LoginNeeded is the error for a missing key or model. It says how to get one.
type LoginNeeded struct{ *config.Fault }

// KeySource says where a connection's key comes from.
type KeySource string

// The sources.
const (
	KeyNone        KeySource = "none"    // and none is known to be needed
	KeyMissing     KeySource = "missing" // and one is needed
	KeyEnvironment KeySource = "environment"
	KeyStored      KeySource = "stored"
	KeyCommand     KeySource = "command"
)

type key struct {
	value  string
	source KeySource
}

// keys returns those in the environment and the store, in the order to try them.
// The environment wins, as everywhere, until its key is refused a model request.
// That is how login cures a bad key in the environment of an editor that is running.
// unusable says why a stored key is left out.
func (l *link) keys() (keys []key, unusable error) {
	if value := strings.TrimSpace(os.Getenv(l.APIKeyEnv)); value != "" {
		keys = append(keys, key{value, KeyEnvironment})
	}
	stored, unusable := readKey(l.manager.options.Home, l.Connection)
	if stored != "" {
		keys = append(keys, key{stored, KeyStored})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(keys) > 0 && keys[0].value == l.refusedKey {
		slices.Reverse(keys)
	}
	return keys, unusable
}

// fellBack reports whether the stored key has taken over from the environment's, and so perhaps another account.
func (l *link) fellBack() bool {
	l.mu.Lock()
	refused := l.refusedKey
	l.mu.Unlock()
	return refused != "" && refused == strings.TrimSpace(os.Getenv(l.APIKeyEnv)) && l.keySource() == KeyStored
}

func (l *link) keySource() KeySource {
	if l.APIKeyCommand != "" {
		return KeyCommand
	}
	switch keys, _ := l.keys(); {
	case len(keys) > 0:
		return keys[0].source
	case l.NeedsKey:
		return KeyMissing
	}
	return KeyNone
}

// authorized returns a route with its key, but no model yet.
func (l *link) authorized(ctx context.Context) (sampler.Route, error) {
	route, err := l.route()
	if err != nil {
		return route, err
	}
	if l.APIKeyCommand != "" {
		key, err := l.keyFromCommand(ctx, "")
		route.APIKey, route.KeyRemedy = key, "check the key that api_key_command prints"
		route.RenewKey = func(ctx context.Context) (string, error) { return l.keyFromCommand(ctx, key) }
		return route, err
	}

	keys, unusable := l.keys()
	if len(keys) == 0 {
		route.KeyRemedy = l.keyAdvice(unusable)
		if l.NeedsKey {
			return route, &LoginNeeded{l.fault("it has no API key", route.KeyRemedy)}
		}
		return route, nil
	}
	route.APIKey, route.KeyRemedy = keys[0].value, fmt.Sprintf("run %s with a valid key", l.loginCommand())
	if len(keys) > 1 || keys[0].source == KeyEnvironment {
		route.KeyRemedy += ", or mend the one in " + l.APIKeyEnv
	}
	if len(keys) > 1 {
		route.RenewKey = func(context.Context) (string, error) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.refusedKey = keys[0].value
			return keys[1].value, nil
		}
	}
	return route, nil
}

// spareKey returns the key that a request would try after this one, or "".
func (l *link) spareKey(refused string) string {
	if keys, _ := l.keys(); l.APIKeyCommand == "" && len(keys) > 1 && keys[1].value != refused {
		return keys[1].value
	}
	return ""
}

func (l *link) loginCommand() string { return `"acpd login ` + l.Name + `"` }

// keyAdvice says how to give a key to a connection that has none.
func (l *link) keyAdvice(unusable error) string {
	advice := "run " + l.loginCommand()
	if unusable != nil {
		advice = unusable.Error() + "; " + advice
	}
	if l.APIKeyEnv != "" {
		advice += fmt.Sprintf(", or set %s in the environment that acpd starts in", cmp.Or(l.keyVariable(), "the variable that api_key_env names"))
	}
	return advice
}

// keyVariable returns APIKeyEnv, unless that looks like a key pasted into the wrong field.
func (l *link) keyVariable() string {
	if _, set := os.LookupEnv(l.APIKeyEnv); set || l.APIKeyEnv == strings.ToUpper(l.APIKeyEnv) {
		return l.APIKeyEnv
	}
	return ""
}

// MaxKey is the most bytes that a key may be given in. Some tokens are a few thousand.
const MaxKey = 16 << 10

// parseKey finds the key in what was typed, piped or printed. Its errors quote none of it.
func parseKey(data []byte) (string, error) {
	if len(data) > MaxKey {
		return "", fmt.Errorf("it is longer than %d KiB", MaxKey>>10)
	}
	var lines []string
	for _, line := range strings.FieldsFunc(string(config.Text(data)), func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, strings.Trim(line, `"'`)) // Windows' echo prints its quotes
		}
	}
	if len(lines) == 0 || lines[0] == "" {
		return "", errors.New("it is empty")
	}
	switch key := lines[0]; {
	case len(lines) > 1:
		return "", errors.New("it has more than one line")
	case strings.Contains(key, "KEY=") || strings.Contains(key, "TOKEN="):
		return "", errors.New("it begins with a variable's name")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("it holds a space, or a character that no key has")
	}
	return lines[0], nil
}
