package config

import (
	"os"
	"strings"
)

// GetLoginEnvironment returns the variables that decide where acpd login stores a key, and for which URL.
// It reads no file. It returns false if a URL may contain a credential: editors log what they
// receive, and a login without that URL would send the key to the provider's default one.
func GetLoginEnvironment() (environment map[string]string, ok bool) {
	environment = map[string]string{}
	if home := os.Getenv("ACPD_HOME"); home != "" {
		environment["ACPD_HOME"] = home
	}
	for _, builtIn := range providers() {
		name := strings.ToUpper(builtIn.name) + "_BASE_URL"
		if url := os.Getenv(name); strings.ContainsAny(url, "@?") {
			return nil, false
		} else if url != "" {
			environment[name] = url
		}
	}
	return environment, true
}
