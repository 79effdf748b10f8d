package oauth

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// ScopeError says that a server refused a request because the token lacks a scope.
type ScopeError struct {
	// Scopes are those that the server named. It may have named none.
	Scopes []string
	// Denied says that the last login already asked for all of them, so that another would get the same token.
	Denied bool
}

func (e *ScopeError) Error() string {
	if len(e.Scopes) == 0 {
		return "its token lacks a scope that it does not name"
	}
	return "it needs the scope " + strings.Join(e.Scopes, " ")
}

// checkChallenge returns [ErrLogin] or a [ScopeError] if response refuses the token in g.
// It stores the scopes of the challenge, since the next login runs in another process.
func (a Account) checkChallenge(ctx context.Context, response *http.Response, g grant) error {
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return nil
	}
	var scopes []string
	var insufficient bool
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a malformed header names no scope
	for _, challenge := range challenges {
		if strings.EqualFold(challenge.Scheme, "bearer") {
			scopes = unionScopes(scopes, strings.Fields(challenge.Params["scope"]))
			insufficient = insufficient || challenge.Params["error"] == "insufficient_scope"
		}
	}
	if response.StatusCode == http.StatusForbidden && !insufficient {
		return nil
	}
	if !containsScopes(slices.Concat(g.Scopes, g.ChallengedScopes), scopes) {
		if err := a.addChallengedScopes(ctx, scopes); err != nil {
			return err
		}
	}
	if insufficient && g.Access != "" {
		return &ScopeError{Scopes: scopes, Denied: containsScopes(g.Scopes, scopes)}
	}
	return ErrLogin
}

func (a Account) addChallengedScopes(ctx context.Context, scopes []string) error {
	return a.locked(ctx, func() error {
		g, err := a.load()
		if err != nil {
			return err
		}
		g.ChallengedScopes = unionScopes(g.ChallengedScopes, scopes)
		return a.save(g)
	})
}

func unionScopes(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func containsScopes(held, required []string) bool {
	return !slices.ContainsFunc(required, func(scope string) bool { return !slices.Contains(held, scope) })
}
