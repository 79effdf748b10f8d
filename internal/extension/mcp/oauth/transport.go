package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// earlyBy is how long before its end a token is replaced.
	earlyBy = 30 * time.Second
	// lingering is how long a refresh goes on once nobody waits for it. To drop its answer could cost the login.
	lingering = 2 * time.Second
)

// Transport adds the stored token to each request, if there is one. The caller sends it only requests for the account's server.
func (a Account) Transport(base http.RoundTripper) http.RoundTripper { return transport{a, base} }

type transport struct {
	Account
	base http.RoundTripper
}

// RoundTrip reads the file each time, so a login, refresh or logout in another process holds at once.
func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	g, err := t.load()
	if err != nil {
		return nil, err
	}
	if g.Refresh != "" && !g.Expiry.IsZero() && time.Until(g.Expiry) < earlyBy {
		if fresh, err := t.refresh(request.Context(), g); err == nil { // or else the old one may still do
			g = fresh
		}
	}
	response, err := t.send(request, g)
	if !errors.Is(err, ErrLogin) || g.Access == "" {
		return response, err
	}
	// The server has refused the request unread, so to send it again repeats nothing.
	if g, err = t.refresh(request.Context(), g); err != nil {
		return nil, err
	}
	if request = request.Clone(request.Context()); request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.send(request, g)
}

func (t transport) send(request *http.Request, g grant) (*http.Response, error) {
	if g.Access != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+g.Access)
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if err := t.checkChallenge(request.Context(), response, g); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

// refresh returns a grant in place of stale, which another process may have got already.
func (t transport) refresh(ctx context.Context, stale grant) (g grant, err error) {
	err = t.locked(ctx, func() error {
		if g, err = t.load(); err != nil || g.Access != stale.Access && g.Access != "" {
			return err
		} else if g.Refresh == "" {
			return ErrLogin
		}
		token, err := t.exchange(ctx, g)
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // whose text may quote the request
			if status := refusal.Response.StatusCode; status != http.StatusBadRequest && status != http.StatusUnauthorized && refusal.ErrorCode != "invalid_grant" {
				return fmt.Errorf("its token could not be renewed: HTTP %d", status)
			}
			return ErrLogin
		} else if err != nil {
			return fmt.Errorf("its token could not be renewed: %w", err)
		}
		g.Access, g.Refresh, g.Expiry = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh), token.Expiry
		return t.save(g)
	})
	return g, err
}

// exchange uses clientcredentials, as oauth2's own refresh cannot name the resource, which MCP requires.
func (t transport) exchange(waiter context.Context, g grant) (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(waiter), requestTimeout)
	defer cancel()
	defer context.AfterFunc(waiter, func() { time.AfterFunc(lingering, cancel) })()
	client := &http.Client{Transport: t.base, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}, "resource": {g.Resource}},
	}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
}
