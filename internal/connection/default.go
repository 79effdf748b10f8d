package connection

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"acpd/internal/config"
	"acpd/internal/connection/catalogue"
)

// Pick is the model for a session that names none.
type Pick struct {
	// Model is connection/model, or empty if there is none.
	Model string
	// Why says how acpd chose it. It is empty for one that the user has set.
	Why string
	// Replaces is the connection/model that Model stands in for because the server does not list it, or "".
	Replaces string
}

// KnownDefault returns the default model as far as it is known without asking a server:
// the one that is set, else that of a provider with a key, else one that a server has listed.
func (m *Manager) KnownDefault() Pick {
	settings, links, err := m.current()
	if err != nil {
		return Pick{}
	}
	if settings.Model != "" {
		return Pick{Model: settings.Model}
	}
	var second Pick
	for _, l := range links {
		if !l.complete() {
			continue
		}
		source := l.keySource()
		// A table with a URL of its own, such as Bedrock's, may have other names for the catalogue's models.
		if source != KeyNone && (l.BuiltIn || !l.Elsewhere) {
			if pick := l.pickDefault(); pick.Model != "" {
				pick.Why = "it has a key for " + l.Name
				if source == KeyEnvironment {
					pick.Why = l.APIKeyEnv + " is set"
				}
				return pick
			}
		}
		second = cmp.Or(second, l.ownPick())
	}
	return second
}

// pickDefault returns the provider's default model, or a replacement if the server's list lacks it.
func (l *link) pickDefault() Pick {
	id := catalogue.GetProvider(l.Provider).Default
	if id == "" {
		return Pick{}
	}
	if replacement := l.findReplacement(id); replacement != "" {
		return Pick{Model: l.Name + "/" + replacement, Replaces: l.Name + "/" + id}
	}
	return Pick{Model: l.Name + "/" + id}
}

// findServedVersion returns id, unless the server's list lacks it. It then
// returns the newest listed model of the same family and variant, or "".
func (l *link) findServedVersion(id string) string {
	listing := l.lastProbe().listing
	if id == "" || !listing.excludes(id) {
		return id
	}
	return catalogue.FindSuccessor(id, listing.ids())
}

// findReplacement returns the listed model to use in place of id. It returns
// "" if id is listed, if there is no list, or if no listed model can be used.
func (l *link) findReplacement(id string) string {
	listing := l.lastProbe().listing
	if !listing.excludes(id) {
		return ""
	}
	provider := catalogue.GetProvider(l.Provider)
	candidates := []string{l.findServedVersion(id), l.findServedVersion(provider.Default)}
	for _, model := range provider.Models {
		if listing.find(model.ID) != nil {
			candidates = append(candidates, model.ID)
		}
	}
	return cmp.Or(append(candidates, l.shortlistModels(nil)...)...)
}

// ReplaceIfRetired checks a connection/model that acpd picked against its hosted server's
// list, and returns a replacement if the list lacks it. Otherwise it returns "".
// It waits up to listWaitTimeout if the cached list is missing or stale.
func (m *Manager) ReplaceIfRetired(ctx context.Context, model string) string {
	const listWaitTimeout = 3 * time.Second
	l, id, err := m.find(model)
	if err != nil || catalogue.GetProvider(l.Provider).Default == "" {
		return ""
	}
	if _, isConfigured := l.Models[id]; isConfigured && l.Elsewhere { // gateways accept names that they do not list
		return ""
	}
	// After a failure the list is fetched in the background, so that a broken endpoint does not delay every turn.
	if route, err := l.authorized(ctx); err == nil && l.lastProbe().err == nil {
		ctx, cancel := context.WithTimeout(ctx, listWaitTimeout)
		defer cancel()
		_ = l.refresh(ctx, route, hostedFreshness) // on failure, the cached list applies
	}
	if replacement := l.findReplacement(id); replacement != "" {
		return l.Name + "/" + replacement
	}
	return ""
}

// ownPick returns a model that the connection's table or running server names. It prefers
// one that is in memory, and skips those that a local server forwards to a hosted service.
func (l *link) ownPick() Pick {
	p := l.lastProbe()
	ids := slices.DeleteFunc(p.offered(), l.isRemote)
	if loaded := slices.IndexFunc(ids, func(id string) bool { return p.listing.find(id).loaded }); len(ids) > 0 && !p.isFromCache {
		return Pick{Model: l.Name + "/" + ids[max(0, loaded)], Why: "its server is running"}
	}
	if ids := slices.Sorted(maps.Keys(l.Models)); len(ids) > 0 && !l.Local {
		return Pick{Model: l.Name + "/" + ids[0], Why: "config.toml describes it"}
	}
	return Pick{}
}

// FindDefault is [Manager.KnownDefault], but looks for running servers if that has no answer.
func (m *Manager) FindDefault(ctx context.Context) (Pick, error) {
	settings, links, err := m.current()
	if err != nil {
		return Pick{}, err
	}
	if pick := m.KnownDefault(); pick.Model != "" {
		return pick, nil
	}
	brief, cancel := context.WithTimeout(ctx, localWait)
	defer cancel()
	discover(brief, links, true)
	if pick := m.KnownDefault(); pick.Model != "" || ctx.Err() != nil {
		return pick, ctx.Err()
	}
	return Pick{}, &LoginNeeded{&config.Fault{
		Cause: "no model is set up",
		Remedy: `run "acpd login" to store an API key, set one such as OPENAI_API_KEY, start a local server such as Ollama, ` +
			"or set ACPD_MODEL or model in " + settings.Path + " to connection/model",
	}}
}
