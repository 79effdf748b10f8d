package connection

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"acpd/internal/config"
	"acpd/internal/connection/catalogue"
	"acpd/sampler"
)

// listing is what a server says of its models. It never changes once made.
type listing struct {
	models []served
	// anyModel holds whatever name is asked for, as llama.cpp serves its one model under all.
	anyModel catalogue.Traits
	// entries are the server's answer to /models, which the disk cache stores.
	entries []entry
}

type served struct {
	id      string
	aliases []string
	// loaded says that it is in memory, and isUnusable that it cannot work as an agent.
	loaded, isUnusable bool
	// isRemote says that a local server forwards the model's requests to a hosted service.
	isRemote bool
	catalogue.Traits
}

// find returns the model that the server selects for id, or nil.
func (s *listing) find(id string) *served {
	unprefixed := strings.TrimPrefix(id, "models/") // as Gemini writes it
	for i, m := range s.models {
		if m.id == id || m.id == unprefixed || m.id == id+":latest" || slices.Contains(m.aliases, id) {
			return &s.models[i]
		}
	}
	// Providers list a dated snapshot and also accept its undated alias.
	undated := strings.TrimSuffix(id, "-latest")
	for i, m := range s.models {
		if m.id == undated || strings.HasPrefix(m.id, undated+"-20") && catalogue.Canonical(m.id) == catalogue.Canonical(id) {
			return &s.models[i]
		}
	}
	return nil
}

// excludes reports whether the server lists models, and id is not among them.
func (s *listing) excludes(id string) bool { return len(s.models) > 0 && s.find(id) == nil }

func (s *listing) traits(id string) catalogue.Traits {
	if m := s.find(id); m != nil {
		return m.Over(s.anyModel)
	}
	return s.anyModel
}

// ids lists the models that can work as an agent.
func (s *listing) ids() (ids []string) {
	for _, m := range s.models {
		if !m.isUnusable && catalogue.Chats(m.id) {
			ids = append(ids, m.id)
		}
	}
	return ids
}

// maxListed bounds the work that a server's list can cause.
const maxListed = 2000

// add merges the entries of one of a server's documents. It skips retired models.
func (s *listing) add(provider string, entries []entry) {
	now := time.Now()
	for _, e := range entries[:min(len(entries), maxListed)] {
		m := e.served(provider)
		if m.id == "" || e.isRetired(now) {
			continue
		}
		index := slices.IndexFunc(s.models, func(known served) bool { return known.id == m.id })
		if index < 0 {
			s.models = append(s.models, m)
			continue
		}
		known := &s.models[index]
		known.Traits = m.Over(known.Traits)
		known.loaded, known.isUnusable, known.isRemote = m.loaded || known.loaded, m.isUnusable || known.isUnusable, m.isRemote || known.isRemote
	}
}

// fetchListing asks a server in the ways that its provider knows. One good answer is enough.
func fetchListing(ctx context.Context, route sampler.Route) (*listing, error) {
	base, err := url.Parse(route.BaseURL)
	if err != nil {
		return nil, err
	}
	var (
		found    listing
		answered bool
	)
	list := func(address *url.URL, loaded bool) error {
		entries, err := fetchEntries(ctx, route, address)
		for i := range entries {
			entries[i].loaded = loaded
		}
		found.add(route.Provider, entries)
		if !answered {
			found.entries = entries
		}
		answered = answered || err == nil
		return err
	}
	usual := base.JoinPath("models")
	if route.Provider == "anthropic" {
		usual = withQuery(usual, "limit", "1000")
	}
	err = list(usual, false)
	if failure, ok := errors.AsType[*sampler.Error](err); ok && failure.Status == 0 || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err()) // nobody is there
	}

	root := base
	if strings.HasSuffix(base.Path, "/v1") {
		root = base.JoinPath("..")
	}
	switch route.Provider {
	case "ollama":
		_ = list(root.JoinPath("api/tags"), false)
		_ = list(root.JoinPath("api/ps"), true)
	case "lmstudio":
		_ = list(root.JoinPath("api/v0/models"), false)
	case "llamacpp":
		answered = found.addProps(ctx, route, root.JoinPath("props")) || answered
	}
	if !answered {
		return nil, err
	}
	return &found, nil
}

// fetchEntries follows the list's pagination. It returns no partial list, in which a served model would look retired.
func fetchEntries(ctx context.Context, route sampler.Route, address *url.URL) (entries []entry, _ error) {
	cursorParameter := "after"
	if route.Provider == "anthropic" {
		cursorParameter = "after_id"
	}
	for cursor := ""; ; {
		var page struct {
			Data, Models []entry
			HasMore      bool   `json:"has_more"`
			LastID       string `json:"last_id"`
		}
		if err := fetch(ctx, route, address, &page); err != nil {
			return nil, err
		}
		if page.Data == nil {
			page.Data = page.Models
		}
		if page.Data == nil {
			return nil, notAList(route)
		}
		entries = append(entries, page.Data...)
		if !page.HasMore || page.LastID == "" || page.LastID == cursor || len(page.Data) == 0 || len(entries) >= maxListed {
			return entries[:min(len(entries), maxListed)], nil
		}
		cursor = page.LastID
		address = withQuery(address, cursorParameter, cursor)
	}
}

// addProps asks llama.cpp for the window that it runs with. As a router it has one for each model that is loaded.
func (s *listing) addProps(ctx context.Context, route sampler.Route, address *url.URL) (answered bool) {
	ask := func(address *url.URL) catalogue.Traits {
		var props struct {
			Settings struct {
				Window uint32 `json:"n_ctx"`
			} `json:"default_generation_settings"`
			Modalities struct{ Vision *bool }
		}
		if fetch(ctx, route, address, &props) != nil || props.Settings.Window == 0 {
			return catalogue.Traits{}
		}
		answered = true
		return catalogue.Traits{ContextWindow: props.Settings.Window, Images: props.Modalities.Vision}
	}
	s.anyModel = ask(address)
	for i, m := range s.models {
		if m.loaded {
			s.models[i].Traits = ask(withQuery(withQuery(address, "model", m.id), "autoload", "false")).Over(m.Traits)
		}
	}
	return answered
}

// fetch keeps what it understands of a document, as servers differ in their fields' types.
func fetch[Document any](ctx context.Context, route sampler.Route, address *url.URL, into *Document) error {
	body, err := sampler.Get(ctx, route, address.String())
	if err != nil {
		return err
	}
	if _, notJSON := errors.AsType[*json.SyntaxError](json.Unmarshal(body, into)); notJSON {
		return notAList(route)
	}
	return nil
}

// noList is the error for an answer that holds no list of models.
type noList struct{ *config.Fault }

func notAList(route sampler.Route) error {
	return noList{config.FaultOf(route.Connection, "the server's answer is not a list of models", "check the base URL")}
}

// HasNoList reports whether a server is up but lists no models, as some that work well do not.
func HasNoList(err error) bool {
	_, isOtherDocument := errors.AsType[noList](err)
	return isOtherDocument || isMissingEndpoint(err)
}

// isMissingEndpoint reports whether err is a server's answer that it does not implement the requested path.
func isMissingEndpoint(err error) bool {
	failure, ok := errors.AsType[*sampler.Error](err)
	return ok && failure.Class == sampler.ClassFatal &&
		slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failure.Status)
}

func withQuery(address *url.URL, name, value string) *url.URL {
	changed, query := *address, address.Query()
	query.Set(name, value)
	changed.RawQuery = query.Encode()
	return &changed
}
