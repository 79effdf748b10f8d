package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/config"
	"acpd/internal/extension/mcp/oauth"
)

// streamPatience is how long the stream for a server's own messages may take to open. The
// SDK's handshake waits for that, and a proxy may hold the answer back until there is an event.
const streamPatience = 3 * time.Second

// errTurnedAway may mean that the server has lost the session. MCP prescribes 404 for that, but many answer 400.
var errTurnedAway = errors.New("it turned the request away")

// remote makes the HTTP requests of one link. It adds the headers, and goes to no other origin.
type remote struct {
	life    context.Context
	url     *url.URL
	headers http.Header
	base    *http.Transport
	// next is base, with a stored token if the headers hold no other.
	next        http.RoundTripper
	streamable  bool
	account     oauth.Account
	loginAdvice string
	// scopeAdvice says how to get a token with more scopes.
	scopeAdvice string
	// refusal is the latest status of 400 or more.
	refusal     atomic.Int32
	triedStream atomic.Bool
	// passed is the limit that a message has passed, until a failure has been blamed on it.
	passed atomic.Pointer[overLimit]
}

func (l *link) reach(transport string, s settings, keyDir string) sdk.Transport {
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second}
	l.remote = &remote{life: l.life, url: s.url, headers: s.headers, base: base, next: base, streamable: transport == config.HTTP}
	l.remote.account, l.remote.loginAdvice = oauth.Account{Dir: keyDir, URL: s.url.String()}, "it needs a login; run acpd mcp login "+s.loginName
	if len(s.headers) > 0 {
		l.remote.loginAdvice += ", or check its headers"
	}
	l.remote.scopeAdvice = "run acpd mcp login " + s.loginName
	if s.hasScopes {
		l.remote.scopeAdvice = "add it to the server's scopes, and " + l.remote.scopeAdvice
	}
	if !s.hasCredential() {
		l.remote.next = l.remote.account.Transport(base)
	}
	client := &http.Client{Transport: l.remote}
	if transport == config.SSE {
		return &sdk.SSEClientTransport{Endpoint: s.url.String(), HTTPClient: client, MaxEventSize: maxMessage}
	}
	return &sdk.StreamableClientTransport{Endpoint: s.url.String(), HTTPClient: client, MaxEventSize: maxMessage}
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	// The SDK checks redirects, but not the endpoint that an SSE server announces.
	if !strings.EqualFold(origin(request.URL), origin(r.url)) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, newOriginError(request.URL)
	}
	ctx, cancel := context.WithCancel(request.Context())
	unbind := context.AfterFunc(r.life, cancel)
	done := func() { unbind(); cancel() }
	request = request.Clone(ctx)
	maps.Copy(request.Header, r.headers)

	opensStream := r.streamable && request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" && !r.triedStream.Swap(true)
	if opensStream {
		defer time.AfterFunc(streamPatience, cancel).Stop()
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		defer done()
		if opensStream { // as a server without one would answer, or else the SDK would go on trying
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: request}, nil
		}
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized {
		defer done()
		response.Body.Close()
		return nil, lasting{errors.New("it refuses the credential in its settings (HTTP 401)")}
	} else if response.StatusCode >= http.StatusBadRequest && !opensStream {
		r.refusal.Store(int32(response.StatusCode))
	}
	if status := response.StatusCode; (status == http.StatusBadRequest || status == http.StatusNotFound) && request.Method == http.MethodPost && request.Header.Get("Mcp-Session-Id") != "" {
		defer done()
		defer response.Body.Close()
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // the status will do
		return nil, fmt.Errorf("%w (HTTP %d): %s", errTurnedAway, status, reason)
	}
	isStream := response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	response.Body = body{newMender(response.Body, isStream), done, &r.passed}
	return response, nil
}

func newOriginError(target *url.URL) error {
	return lasting{fmt.Errorf("it sends acpd on to another origin, %s; if you trust that, put it in the server's url", line(origin(target), 200))}
}

// explainFailure returns the cause of err if HTTP knows it better than the SDK's error says, or else nil.
func (r *remote) explainFailure(err error) error {
	if limit := r.passed.Swap(nil); limit != nil {
		return limit.error
	}
	if failed, ok := errors.AsType[*url.Error](err); ok { // whose URL is the target of a refused redirect
		if target, err := r.url.Parse(failed.URL); err == nil && !strings.EqualFold(origin(target), origin(r.url)) {
			return newOriginError(target)
		}
	}
	if errors.Is(err, oauth.ErrLogin) {
		return lasting{errors.New(r.loginAdvice)}
	}
	scope, ok := errors.AsType[*oauth.ScopeError](err)
	switch {
	case !ok:
		return nil
	case len(scope.Scopes) == 0:
		return lasting{fmt.Errorf("%w; set the server's scopes, and log in again", scope)}
	case scope.Denied:
		return lasting{fmt.Errorf("%s, which the last login asked for and was not granted; check the account's permissions", line(r.account.Redact(scope.Error()), 300))}
	}
	return lasting{fmt.Errorf("%s; %s", line(r.account.Redact(scope.Error()), 300), r.scopeAdvice)}
}

// reword hides the token in an error, and adds the status of which the SDK gives only the name.
func (r *remote) reword(text string) string {
	if status := int(r.refusal.Load()); status != 0 && strings.HasSuffix(text, http.StatusText(status)) {
		text = fmt.Sprintf("%s (HTTP %d from %s)", text, status, origin(r.url))
	}
	return r.account.Redact(text)
}

// body notes a limit that it has passed, and ends its request's context when it is closed.
type body struct {
	io.ReadCloser
	done   func()
	passed *atomic.Pointer[overLimit]
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if limit, ok := errors.AsType[overLimit](err); ok {
		b.passed.Store(&limit)
	}
	return n, err
}

func (b body) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

// origin is also all of a URL that is shown, as some hold a secret in their path.
func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }
