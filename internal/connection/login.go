package connection

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"acpd/internal/config"
	"acpd/sampler"
)

// Login stores a connection's key, as it was typed or piped, unless the provider
// refuses it. The notes are what the user should know besides.
func (m *Manager) Login(ctx context.Context, name string, typed []byte) (notes []string, err error) {
	l, err := m.named(name)
	if err != nil {
		return nil, err
	}
	if l.APIKeyCommand != "" {
		return nil, fmt.Errorf("connection %q takes its key from api_key_command, so a stored one would not be used; mend that command, or remove it", l.Name)
	}
	route, err := l.route()
	if err != nil {
		return nil, err
	}
	key, err := parseKey(typed)
	if err != nil {
		return nil, fmt.Errorf("give the key and nothing else: %w", err)
	}
	route.APIKey, route.KeyRemedy = key, "the key was not stored"
	switch err := l.tryKey(ctx, route); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case RefusesKey(err):
		return nil, err
	case err != nil:
		notes = append(notes, "The key could not be checked: "+strings.TrimSuffix(err.Error(), "; "+route.KeyRemedy)+".")
	}
	if err := writeKey(m.options.Home, l.Connection, key); err != nil {
		return nil, fmt.Errorf("cannot store the key: %w", err)
	}
	if other := strings.TrimSpace(os.Getenv(l.APIKeyEnv)); other != "" && other != key {
		notes = append(notes, l.APIKeyEnv+" holds another key. Where it is set, the stored key is used once the provider refuses that one.")
	}
	return notes, nil
}

func (l *link) tryKey(ctx context.Context, route sampler.Route) error {
	address, err := l.URL()
	if err != nil {
		return err
	}
	route.RenewKey = nil // as for a probe
	document := "models"
	if l.listIsPublic() {
		document = "key"
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err = sampler.Get(ctx, route, address.JoinPath(document).String()); errors.Is(err, context.DeadlineExceeded) {
		return noAnswer(l.Name)
	}
	return err
}

// listIsPublic says that getting the list of models does not vouch for a key.
func (l *link) listIsPublic() bool { return l.Provider == "openrouter" }

// RefusesKey reports whether an error says that a key is not valid. It is false
// for one that is only restricted from listing models.
func RefusesKey(err error) bool {
	failure, ok := errors.AsType[*sampler.Error](err)
	if !ok || failure.Class != sampler.ClassAuth {
		return false
	}
	message := strings.ToLower(failure.Message)
	return !strings.Contains(message, "scope") && !strings.Contains(message, "permission")
}

// Logout removes a connection's stored key, or all of them if name is empty,
// and names those that it removed. It works while config.toml is broken.
func (m *Manager) Logout(name string) (removed []string, err error) {
	stored, err := storedKeys(m.options.Home)
	if name != "" {
		stored = slices.DeleteFunc(stored, func(other string) bool { return !strings.EqualFold(other, name) })
		if _, unknown := m.named(name); len(stored) == 0 && isRefusal(unknown) {
			return nil, unknown
		}
	}
	for _, name := range stored {
		if failed := os.Remove(keyFile(m.options.Home, name)); failed == nil {
			removed = append(removed, name)
		} else if !errors.Is(failed, os.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return removed, err
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*config.Refusal](err)
	return ok
}
