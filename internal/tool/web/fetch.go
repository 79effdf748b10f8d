package web

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"acpd/event"
	"acpd/internal/tool/webpage"
	"acpd/toolbridge"
)

//go:embed fetch.md
var fetchDescription string

const maxRedirects = 10

type fetchArgs struct {
	URL    string `json:"url" jsonschema_description:"A full http or https URL."`
	Offset int    `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"Where to go on in a long text, as the last result said."`
}

// Fetch returns the tool web_fetch.
func (w *Web) Fetch() toolbridge.Tool {
	return toolbridge.New("web_fetch", strings.TrimSpace(fetchDescription), w.planFetch).Deferred()
}

func (w *Web) planFetch(ws toolbridge.Workspace, args fetchArgs) (toolbridge.Action, error) {
	u, err := parseRequestURL(args.URL)
	if err != nil {
		return toolbridge.Action{}, err
	}
	return toolbridge.Action{
		Title: "Fetch " + u.String(), Kind: event.KindFetch,
		Access: []toolbridge.Access{fetching(u)},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			ctx, cancel := w.withTimeLimit(ctx)
			defer cancel()
			reply, err := w.follow(ctx, ws, u)
			if err != nil {
				return event.Result{}, err
			}
			defer reply.Body.Close()
			return present(ctx, reply, args.Offset)
		},
	}, nil
}

// parseRequestURL drops the fragment, which is never sent.
func parseRequestURL(raw string) (*url.URL, error) {
	raw, _, _ = strings.Cut(raw, "#")
	return webpage.ParseURL(raw)
}

func fetching(u *url.URL) toolbridge.Access {
	return toolbridge.Access{Verb: toolbridge.Fetch, Target: u.String()}
}

// follow requests u, and follows redirects within its site.
func (w *Web) follow(ctx context.Context, ws toolbridge.Workspace, u *url.URL) (*http.Response, error) {
	settings, err := w.settings(ws.Dir)
	if err != nil {
		return nil, err
	}
	allowed, err := parseExceptions(settings.AllowPrivate)
	if err != nil {
		return nil, err
	}
	for range maxRedirects + 1 {
		reply, err := w.get(ctx, u, allowed)
		if err != nil {
			return nil, requestError(ctx, u.Host, err)
		}
		location := reply.Header.Get("Location")
		if reply.StatusCode/100 != 3 || location == "" {
			return reply, nil
		}
		reply.Body.Close()
		if u, err = redirect(ws, u, location); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s redirected more than %d times; if it needs cookies, use the browser", u.Host, maxRedirects)
}

func (w *Web) get(ctx context.Context, u *url.URL, allowed exceptions) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	transport := &http.Transport{
		// The transport's own context would let a dial outlive the call.
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return w.dial(ctx, u, allowed) },
		TLSClientConfig:        w.tls.Clone(),
		TLSHandshakeTimeout:    w.timeLimit,
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 256 << 10,
	}
	return transport.RoundTrip(request)
}

// redirect returns where a redirect leads, if it may be followed unasked.
func redirect(ws toolbridge.Workspace, from *url.URL, location string) (*url.URL, error) {
	stop := func(why, target string) error {
		return errors.New(from.Host + " redirects to " + why + ":\n" + webpage.Untrusted(webpage.Line(target, 4000)))
	}
	next, err := from.Parse(location)
	if err == nil {
		next, err = parseRequestURL(next.String())
	}
	switch {
	case err != nil:
		return nil, stop("a URL that cannot be fetched", location)
	case ws.Denies(fetching(next)):
		return nil, stop("a URL that a permission rule denies", next.String())
	case !sameSite(from, next):
		return nil, stop("another site. To go on, call web_fetch with the new URL", next.String())
	}
	return next, nil
}

// sameSite lets a redirect add or drop www. and move up to https, but not change ports or move down.
func sameSite(from, to *url.URL) bool {
	return strings.TrimPrefix(from.Host, "www.") == strings.TrimPrefix(to.Host, "www.") && (from.Scheme == to.Scheme || to.Scheme == "https")
}
