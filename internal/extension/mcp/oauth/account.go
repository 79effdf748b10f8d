// Package oauth logs in to MCP servers, keeps the tokens, and adds them to requests.
//
// Several acpd processes share one token, and many servers let a refresh token be used
// only once. So a refresh is made under a file lock, by the first process that needs it.
package oauth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"acpd/internal/disk"
	"acpd/internal/secrets"
)

// requestTimeout bounds each request to an authorisation server.
const requestTimeout = 30 * time.Second

// ErrLogin says that a server wants a token, and that there is none which it takes.
var ErrLogin = errors.New("it needs a login")

// Account is the user's at one server. Its tokens go by the URL, so another server of the same name never gets them.
type Account struct {
	// Dir holds the tokens.
	Dir, URL string
}

// grant is what a login gives, and all that a refresh needs.
type grant struct {
	Access  string    `json:"access_token"`
	Refresh string    `json:"refresh_token,omitempty"`
	Expiry  time.Time `json:"expiry,omitzero"`

	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	TokenURL     string           `json:"token_url"`
	Resource     string           `json:"resource"`

	// Scopes are those that the login asked for, and ChallengedScopes those that the server has demanded since.
	Scopes           []string `json:"scopes,omitempty"`
	ChallengedScopes []string `json:"challenged_scopes,omitempty"`
}

// binaryMark begins the file, as it does a stored key's: the model's file and search tools do not read binary files.
const binaryMark = "\x00"

func (a Account) path() string {
	sum := sha256.Sum256([]byte(a.URL))
	return filepath.Join(a.Dir, fmt.Sprintf("mcp-%x.token", sum[:16]))
}

// load returns the zero grant if there is none. A damaged file is as good as none, as a login mends both.
func (a Account) load() (g grant, _ error) {
	data, err := os.ReadFile(a.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return g, fmt.Errorf("the stored token cannot be read: %w", err)
	}
	if json.Unmarshal(bytes.TrimPrefix(data, []byte(binaryMark)), &g) != nil {
		return grant{}, nil
	}
	return g, nil
}

func (a Account) save(g grant) error {
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return disk.ReplaceFile(a.path(), append([]byte(binaryMark), data...), 0o600)
}

// locked runs change while no other process, or other part of this one, changes the file.
func (a Account) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(a.Dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	lock := flock.New(a.path() + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s, which another acpd may hold: %w", lock.Path(), err)
	}
	return change()
}

// Redact hides the token in an error of the server's.
func (a Account) Redact(text string) string {
	g, _ := a.load()
	return secrets.NewRedactor(g.Access).Redact(text)
}

// Logout removes the tokens, and reports whether there were any.
func (a Account) Logout(ctx context.Context) (bool, error) {
	if _, err := os.Stat(a.path()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var hadToken bool
	err := a.locked(ctx, func() error {
		g, _ := a.load() // an unreadable file is removed too
		hadToken = g.Access != "" || g.ChallengedScopes == nil
		return os.Remove(a.path())
	})
	return hadToken && err == nil, err
}
