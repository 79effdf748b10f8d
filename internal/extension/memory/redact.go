package memory

import (
	"sync"

	"acpd/internal/secrets"
)

// newRedactor returns a function that replaces the secrets of the environment, and whatever else is probably a secret.
func newRedactor(listKeyVariables func() []string) func(string) string {
	getRedactor := sync.OnceValue(func() *secrets.Redactor {
		return secrets.NewRedactor(secrets.ListEnvironmentSecrets(listKeyVariables())...)
	})
	return func(text string) string { return secrets.RedactHeuristically(getRedactor().Redact(text)) }
}
