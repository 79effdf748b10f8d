package connection

import (
	"context"
	"maps"
	"slices"
	"sync"

	"acpd/sampler"
)

// Info describes a connection. It holds no key, command, or value of a header or query.
type Info struct {
	Name     string `json:"name"`
	Provider string `json:"provider,omitempty"`
	Dialect  string `json:"dialect"`
	BaseURL  string `json:"baseUrl"`
	// BuiltIn says that it exists without a table in config.toml, and Configured that it has one.
	BuiltIn    bool      `json:"builtIn"`
	Configured bool      `json:"configured"`
	Local      bool      `json:"local"`
	Key        KeySource `json:"key"`
	// KeyVariable is where a key is looked for in the environment.
	KeyVariable string `json:"keyVariable,omitempty"`
	// KeyProblem says why a stored key is not used.
	KeyProblem string `json:"keyProblem,omitempty"`
	// Headers and Query hold only names.
	Headers []string `json:"headers,omitempty"`
	Query   []string `json:"query,omitempty"`
}

// List describes every connection, the built-in ones first. It asks no server.
func (m *Manager) List() (infos []Info, err error) {
	_, links, err := m.current()
	for _, l := range links {
		infos = append(infos, l.info())
	}
	return infos, err
}

func (l *link) info() Info {
	info := Info{
		Name: l.Name, Provider: l.Provider, Dialect: l.Dialect, BaseURL: publicURL(l.BaseURL),
		BuiltIn: l.BuiltIn, Configured: l.InFile, Local: l.Local,
		Key: l.keySource(), KeyVariable: l.keyVariable(),
		Headers: slices.Sorted(maps.Keys(l.Headers)), Query: slices.Sorted(maps.Keys(l.Query)),
	}
	if _, unusable := l.keys(); unusable != nil {
		info.KeyProblem = unusable.Error()
	}
	return info
}

// Model is what is known of a model. A limit of 0 and a nil are unknown.
type Model struct {
	// Name is connection/model.
	Name                        string
	Window, MaxInput, MaxOutput int
	Images                      *bool
	ThoughtLevels               []string
	Price                       *sampler.Price
	// IsPriceEstimated says that Price is inherited from another model of the family.
	IsPriceEstimated bool
}

// Report is the state of a connection.
type Report struct {
	Info
	// SetUp says that the user has given it a key, a URL or a table.
	SetUp bool
	// Err says why its server gave no list or refused the key, and what to do. It is a
	// [*LoginNeeded] without a key, and a [*sampler.Error] if the server is down or refused.
	Err error
	// FirstKeyRefused says that the key in KeyVariable was refused, so that Key,
	// Err and the models are those of the stored key. Requests still try that one first.
	FirstKeyRefused bool
	// UnservedDefault is the default model if it is this connection's and is [NotServed], and otherwise "".
	UnservedDefault string
	// Models are those of its table and its server's list, or else the catalogue. Without a URL or key it has none.
	Models []Model
}

// Survey asks all servers at once for their models, except those that lack a key.
func (m *Manager) Survey(ctx context.Context) ([]Report, error) {
	_, links, err := m.current()
	reports := make([]Report, len(links))
	var asking sync.WaitGroup
	for i, l := range links {
		asking.Go(func() { reports[i] = l.report(ctx) })
	}
	asking.Wait()
	return reports, err
}

func (l *link) report(ctx context.Context) Report {
	r := Report{Info: l.info()}
	r.SetUp = l.InFile || l.Elsewhere || r.Key != KeyMissing && r.Key != KeyNone
	route, err := l.authorized(ctx)
	if r.Err = err; !l.complete() {
		return r
	} else if err == nil {
		r.Err = l.ask(ctx, route)
	}
	if spare := l.spareKey(route.APIKey); RefusesKey(r.Err) && r.Key == KeyEnvironment && spare != "" {
		route.APIKey = spare
		r.Err, r.Key, r.FirstKeyRefused = l.ask(ctx, route), KeyStored, true
	}
	inUse := l.manager.KnownDefault().Model
	ids := append(slices.Sorted(maps.Keys(l.Models)), l.listModels([]string{inUse})...)
	if owner, id, err := l.manager.find(inUse); err == nil && owner == l {
		if l.getAvailability(id) == NotServed {
			r.UnservedDefault = inUse
		} else {
			ids = append(ids, id)
		}
	}
	for _, id := range unique(ids) {
		t := l.resolveTraits(id)
		r.Models = append(r.Models, Model{
			Name: l.Name + "/" + id, Window: int(t.ContextWindow), MaxInput: int(t.MaxInputTokens), MaxOutput: int(t.MaxOutputTokens),
			Images: t.Images, ThoughtLevels: t.ThoughtLevels, Price: t.Price, IsPriceEstimated: t.priceSource != "",
		})
	}
	return r
}

// ask gets the server's list anew, and its verdict on the route's key.
func (l *link) ask(ctx context.Context, route sampler.Route) error {
	if err := l.refresh(ctx, route, 0); err != nil || route.APIKey == "" || !l.listIsPublic() {
		return err
	}
	if err := l.tryKey(ctx, route); !HasNoList(err) { // a gateway may pass on the list and no more
		return err
	}
	return nil
}
