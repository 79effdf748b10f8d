package web

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"

	"acpd/event"
	"acpd/internal/tool/webpage"
	"acpd/toolbridge"
)

//go:embed search.md
var searchDescription string

const defaultCount = 5

type searchArgs struct {
	Query string `json:"query" jsonschema:"maxLength=400"`
	Count int    `json:"count,omitempty" jsonschema:"minimum=1,maximum=10" jsonschema_description:"Default 5, at most 10."`
}

// Search returns the tool web_search.
func (w *Web) Search() toolbridge.Tool {
	return toolbridge.New("web_search", strings.TrimSpace(searchDescription), w.planSearch).Deferred()
}

func (w *Web) planSearch(ws toolbridge.Workspace, args searchArgs) (toolbridge.Action, error) {
	if strings.TrimSpace(args.Query) == "" {
		return toolbridge.Action{}, errors.New("query is empty; say what to search for")
	}
	settings, err := w.settings(ws.Dir)
	if err != nil {
		return toolbridge.Action{}, err
	}
	e, err := settings.engine()
	if err != nil {
		return toolbridge.Action{}, err
	}
	return toolbridge.Action{
		Title: fmt.Sprintf("Search %s for %q", e.endpoint.Host, args.Query), Kind: event.KindFetch,
		Access: []toolbridge.Access{fetching(e.endpoint)},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			ctx, cancel := w.withTimeLimit(ctx)
			defer cancel()
			return w.search(ctx, e, args.Query, cmp.Or(args.Count, defaultCount))
		},
	}, nil
}

// search may reach a private address, since the user chose the engine. It
// follows no redirect, which would take the key along.
func (w *Web) search(ctx context.Context, e engine, query string, count int) (event.Result, error) {
	request, key, err := e.request(ctx, query, count)
	if err != nil {
		return event.Result{}, err
	}
	transport := &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return w.proxyFor(r.URL) },
		TLSClientConfig:     w.tls.Clone(),
		TLSHandshakeTimeout: w.timeLimit,
		DisableKeepAlives:   true,
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return event.Result{}, requestError(ctx, e.endpoint.Host, errors.New(key.hide(err.Error())))
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return event.Result{}, fmt.Errorf("%s answered %s; %s", e.endpoint.Host, status(reply), e.advice(reply.StatusCode))
	}
	var found answer
	if err := json.NewDecoder(io.LimitReader(reply.Body, maxBodyBytes)).Decode(&found); err != nil || !found.recognised() {
		return event.Result{}, cmp.Or(context.Cause(ctx), fmt.Errorf("%s did not answer as %s does; the user should check [web] search_url", e.endpoint.Host, e.name))
	}
	return found.result(count, key), nil
}

// answer has the fields of both engines, which do not collide.
type answer struct {
	// SearXNG
	Results      []hit             `json:"results"`
	Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	// Brave, which leaves out web if it found nothing
	Type string `json:"type"`
	Web  struct {
		Results []hit `json:"results"`
	} `json:"web"`
}

type hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Content     string `json:"content"`     // SearXNG
	Description string `json:"description"` // Brave
}

func (a answer) recognised() bool { return a.Results != nil || a.Type == "search" }

func (a answer) result(count int, key secret) event.Result {
	hits := a.Results
	if hits == nil {
		hits = a.Web.Results
	}
	switch {
	case len(hits) == 0 && len(a.Unresponsive) > 0:
		return event.Failure(fmt.Sprintf("There are no results, but %d of the engines behind SearXNG did not answer. Try again later.", len(a.Unresponsive)))
	case len(hits) == 0:
		return textResult("There are no results. Try fewer or other words.")
	}
	line := func(text string, limit int) string { return webpage.Line(key.hide(text), limit) }
	var list []string
	for i, h := range hits[:min(count, len(hits))] {
		excerpt := html.UnescapeString(cmp.Or(h.Content, h.Description))
		list = append(list, strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", i+1, line(html.UnescapeString(h.Title), 200), line(h.URL, 2000), line(excerpt, 600))))
	}
	return textResult(webpage.Untrusted(strings.Join(list, "\n\n")))
}
