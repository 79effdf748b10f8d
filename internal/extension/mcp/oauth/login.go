package oauth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// Login says how to log in.
type Login struct {
	// ClientID is for a server that does not let acpd register itself.
	ClientID, ClientSecret string
	// MetadataURL is the address of a client ID metadata document. ClientID takes precedence.
	MetadataURL string
	// Port is where the browser comes back to. Any free one will do if it is 0.
	Port int
	// Scopes, if not nil, replace those that the server suggests or has demanded.
	Scopes []string
	// Headers go to the MCP server alone, which is reached as SSE says.
	Headers http.Header
	SSE     bool
	// Visit shows the user the page on which they agree.
	Visit func(url string)
}

// Login gets tokens by the authorisation code flow with PKCE, and stores them. The SDK
// finds the authorisation server, registers acpd there, and checks the state and the issuer.
func (a Account) Login(ctx context.Context, how Login) error {
	back, err := listen(how.Port)
	if err != nil {
		return err
	}
	defer back.close()

	previous, _ := a.load() // an unreadable grant is replaced
	var resource string
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: back.url, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: requestTimeout},
		ScopeFilter: func(suggested []string) []string {
			if how.Scopes != nil {
				return how.Scopes
			}
			return unionScopes(suggested, previous.Scopes, previous.ChallengedScopes)
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil || page.Scheme != "https" && page.Scheme != "http" {
				return nil, errors.New("its page for logging in is not a web page")
			}
			resource = page.Query().Get("resource")
			return back.await(ctx, page.Query().Get("state"), func() { how.Visit(args.URL) })
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g := grant{
				Access: token.AccessToken, Refresh: token.RefreshToken, Expiry: token.Expiry,
				ClientID: c.ClientID, ClientSecret: c.ClientSecret, AuthStyle: c.Endpoint.AuthStyle, TokenURL: c.Endpoint.TokenURL, Resource: resource,
				Scopes: c.Scopes,
			}
			return oauth2.StaticTokenSource(token), a.locked(ctx, func() error { return a.save(g) })
		},
	}
	how.identify(settings)
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}
	request, challenge, err := a.knock(ctx, how)
	if err != nil {
		return err
	}
	defer challenge.Body.Close()
	if err = handler.Authorize(ctx, request, challenge); err != nil && resource == "" && how.ClientID == "" && strings.Contains(err.Error(), "regist") {
		return fmt.Errorf("%w. If the server has a login, set oauth.client_id to a client that its operator has registered, or oauth.client_metadata_url if it accepts client ID metadata documents", err)
	}
	return err
}

func (how Login) identify(settings *auth.AuthorizationCodeHandlerConfig) {
	if how.ClientID == "" {
		if how.MetadataURL != "" {
			settings.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: how.MetadataURL}
		}
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "acpd", RedirectURIs: []string{settings.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: how.ClientID}
	if how.ClientSecret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: how.ClientSecret}
	}
}

// knock makes a request without a token, whose refusal says where to log in. If a
// server lets strangers in, the challenge is empty, and the well-known places are tried.
func (a Account) knock(ctx context.Context, how Login) (*http.Request, *http.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if how.SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, a.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	maps.Copy(request.Header, how.Headers)
	response, err := http.DefaultTransport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return nil, nil, err
	}
	response.Body.Close()
	return request, &http.Response{StatusCode: http.StatusUnauthorized, Header: response.Header, Body: http.NoBody}, nil
}
