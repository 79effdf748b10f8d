package connection

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"acpd/internal/config"
	"acpd/internal/disk"
	"acpd/internal/secrets"
)

// A stored key is a file of its own, so storing one needs no lock and cannot
// lose another. It holds a zero byte, the base URL, a zero byte and the key.
// That makes it binary, which the model's file and search tools do not read,
// even in a workspace that takes in acpd's home.
const (
	keySeparator = "\x00"
	keyExtension = ".key"
)

// KeyDir is the folder of the stored keys.
func KeyDir(home string) string { return filepath.Join(home, "keys") }

func keyFile(home, connection string) string {
	return filepath.Join(KeyDir(home), url.QueryEscape(strings.ToLower(connection))+keyExtension)
}

func writeKey(home string, c config.Connection, key string) error {
	return disk.ReplaceFile(keyFile(home, c.Name), []byte(keySeparator+c.BaseURL+keySeparator+key), 0o600)
}

// readKey returns the key that was stored for a connection at its present URL, if any.
func readKey(home string, c config.Connection) (string, error) {
	path := keyFile(home, c.Name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("the stored key cannot be read: %w", err)
	}
	switch fields := strings.Split(string(data), keySeparator); {
	case len(fields) != 3 || fields[2] == "":
		return "", fmt.Errorf("the stored key in %s is damaged", path)
	case fields[1] != c.BaseURL:
		return "", fmt.Errorf("the stored key is for %s, and is sent nowhere else", publicURL(fields[1]))
	default:
		return fields[2], nil
	}
}

// ListStoredKeys returns the keys that are stored under home, for redaction.
func ListStoredKeys(home string) (keys []secrets.Value) {
	connections, _ := storedKeys(home) // a tool cannot read what acpd cannot
	for _, name := range connections {
		if fields := strings.Split(secrets.ReadFile(keyFile(home, name)), keySeparator); len(fields) == 3 {
			keys = append(keys, secrets.Value{Name: name + ".key", Text: fields[2]})
		}
	}
	return keys
}

// storedKeys names the connections that have a stored key, whether or not they still exist.
func storedKeys(home string) (connections []string, err error) {
	entries, err := os.ReadDir(KeyDir(home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if escaped, ok := strings.CutSuffix(entry.Name(), keyExtension); ok {
			if name, err := url.QueryUnescape(escaped); err == nil {
				connections = append(connections, name)
			}
		}
	}
	return connections, err
}

// publicURL drops the parts of a URL that may be credentials.
func publicURL(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
