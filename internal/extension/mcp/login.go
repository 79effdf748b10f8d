package mcp

import (
	"context"
	"errors"

	"acpd/internal/config"
	"acpd/internal/extension/mcp/oauth"
	"acpd/internal/setup"
)

// Login has the user authorise acpd at a server, and stores the tokens. Visit shows them the page for that.
func (m Machine) Login(ctx context.Context, dir string, spec setup.Server, visit func(url string)) error {
	account, s, err := m.account(ctx, dir, spec)
	if err != nil {
		return err
	} else if s.hasCredential() {
		return errors.New("its settings hold a credential already, which would be sent instead; remove that first")
	}
	err = account.Login(ctx, oauth.Login{
		ClientID: s.oauth.ClientID, ClientSecret: s.oauth.ClientSecret, MetadataURL: s.oauth.ClientMetadataURL,
		Port: s.oauth.CallbackPort, Scopes: spec.Scopes, Headers: s.headers, SSE: spec.Transport() == config.SSE, Visit: visit,
	})
	if err != nil && ctx.Err() == nil {
		return errors.New(line(s.redactors.all.Redact(err.Error()), 1000))
	}
	return context.Cause(ctx)
}

// Logout removes a server's tokens, and reports whether there were any.
func (m Machine) Logout(ctx context.Context, dir string, spec setup.Server) (bool, error) {
	account, _, err := m.account(ctx, dir, spec)
	if err != nil {
		return false, err
	}
	return account.Logout(ctx)
}

func (m Machine) account(ctx context.Context, dir string, spec setup.Server) (oauth.Account, settings, error) {
	if spec.Transport() == config.Stdio {
		return oauth.Account{}, settings{}, errors.New("it runs on this machine, and takes any credentials from its env")
	}
	s, err := m.resolve(ctx, spec, dir)
	if err != nil {
		return oauth.Account{}, s, err
	}
	return oauth.Account{Dir: m.KeyDir, URL: s.url.String()}, s, nil
}
