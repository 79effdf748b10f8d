package kernel

import (
	"strings"

	"acpd/internal/connection"
)

// AuthState says whether the default model can be called without a login.
type AuthState string

// The states, with the values that ACP defines.
const (
	AuthAuthenticated   AuthState = "authenticated"
	AuthUnauthenticated AuthState = "unauthenticated"
	AuthNotRequired     AuthState = "not_required"
	AuthUnknown         AuthState = "unknown"
)

// Account is a connection that has an API key.
type Account struct {
	Connection string
	// KeySource says where the key comes from, for display.
	KeySource string
	// Default is set for the connection of the default model.
	Default bool
}

// GetAuthStatus returns the state of the default model's connection, and every connection that has a key.
// It contacts no server and runs no key command, so it cannot detect an invalid key.
func (s *Service) GetAuthStatus() (state AuthState, accounts []Account) {
	settings, err := s.models.Settings()
	if err != nil {
		return AuthUnknown, nil
	}
	connections, err := s.Connections()
	if err != nil {
		return AuthUnknown, nil
	}
	model := s.DefaultModel()
	defaultConnection, _, err := settings.Find(model)
	switch {
	case model == "" || defaultConnection.NeedsKey:
		state = AuthUnauthenticated
	case err != nil: // a misspelt model, which no login corrects
		state = AuthUnknown
	default:
		state = AuthNotRequired
	}
	for _, info := range connections {
		source, hasKey := map[connection.KeySource]string{
			connection.KeyStored:      "Stored by acpd login",
			connection.KeyEnvironment: "From " + info.KeyVariable,
			connection.KeyCommand:     "From a key command",
		}[info.Key]
		if !hasKey {
			continue
		}
		isDefault := strings.EqualFold(info.Name, defaultConnection.Name)
		if isDefault {
			state = AuthAuthenticated
		}
		accounts = append(accounts, Account{info.Name, source, isDefault})
	}
	return state, accounts
}
