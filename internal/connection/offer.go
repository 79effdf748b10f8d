package connection

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"acpd/internal/connection/catalogue"
)

// maxOffered is how many models a picker gets from one catalogue or server.
const maxOffered = 40

// Offer returns the models for a picker, as connection/model: a session's own, the
// default, and those of the connections that can be used. It asks no server.
func (m *Manager) Offer(current string) []string {
	inUse := unique([]string{current, m.KnownDefault().Model})
	_, links, err := m.current()
	if err != nil {
		return inUse
	}
	var names []string
	for _, l := range links {
		if !l.complete() {
			continue
		}
		ids := l.shortlistModels(inUse)
		for _, id := range slices.Concat(slices.Sorted(maps.Keys(l.Models)), ids[:min(len(ids), maxOffered)]) {
			names = append(names, l.Name+"/"+id)
		}
	}
	// The order stays the same whichever is chosen.
	unlisted := slices.DeleteFunc(inUse, func(name string) bool { return slices.Contains(names, name) })
	return unique(append(unlisted, names...))
}

// listModels returns the ids on the server's list or, if there is none, the catalogue's.
func (l *link) listModels(inUse []string) []string {
	p := l.lastProbe()
	ids := p.offered()
	provider := catalogue.GetProvider(l.Provider)
	switch {
	case !l.listsItsModels():
		return nil
	case provider.Default == "":
		return ids
	case len(p.listing.models) > 0: // which a hosted server's failure does not invalidate
		ids = p.listing.ids()
	case l.offersCatalogue(inUse):
		for _, model := range provider.Models {
			ids = append(ids, model.ID)
		}
	}
	return l.sortModels(ids)
}

// sortModels puts the provider's default and fast models first, then the models
// of known families, newest first. The dated snapshots of a listed alias come last.
func (l *link) sortModels(ids []string) []string {
	provider := catalogue.GetProvider(l.Provider)
	var preferred, known, unknown, snapshots []string
	for _, id := range []string{provider.Default, provider.Fast} {
		if slices.Contains(ids, id) {
			preferred = append(preferred, id)
		}
	}
	for _, id := range ids {
		switch alias, _, isDated := strings.Cut(id, "-20"); {
		case isDated && slices.Contains(ids, alias):
			snapshots = append(snapshots, id)
		case catalogue.HasFamily(l.Provider, id):
			known = append(known, id)
		default:
			unknown = append(unknown, id)
		}
	}
	catalogue.SortNewestFirst(known)
	return unique(slices.Concat(preferred, known, unknown, snapshots))
}

// offersCatalogue reports whether the catalogue's models can be expected behind the
// base URL. A gateway is taken to have them unless a model in use there speaks against it.
func (l *link) offersCatalogue(inUse []string) bool {
	if !l.Elsewhere {
		return true
	}
	foreign := func(name string) bool {
		id, here := strings.CutPrefix(name, l.Name+"/")
		return here && !catalogue.IsVendorOf(l.Provider, id)
	}
	return l.BuiltIn && l.keySource() != KeyNone && !slices.ContainsFunc(inUse, foreign)
}

// shortlistModels is [link.listModels], but keeps only the newest few of five large vendors from OpenRouter's hundreds.
func (l *link) shortlistModels(inUse []string) (selected []string) {
	const maxPerVendor = 5
	ids := l.listModels(inUse)
	if l.Provider != "openrouter" {
		return ids
	}
	for _, vendor := range []string{"anthropic", "openai", "google", "x-ai", "deepseek"} {
		ofVendor := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return path.Dir(id) != vendor || strings.Contains(id, ":") })
		selected = append(selected, ofVendor[:min(len(ofVendor), maxPerVendor)]...)
	}
	return selected
}

// Discover refreshes the model lists that are missing or stale. It returns a
// number that differs from its last one if [Manager.Offer] may have changed for that.
func (m *Manager) Discover(ctx context.Context) uint64 {
	if _, links, err := m.current(); err == nil {
		discover(ctx, links, false)
	}
	return m.discoveries.Load()
}

// discover runs no key command, which may ask for a fingerprint, on nobody's behalf.
func discover(ctx context.Context, links []*link, anew bool) {
	var asking sync.WaitGroup
	for _, l := range links {
		if !l.listsItsModels() || l.APIKeyCommand != "" && l.freshCommandKey() == "" {
			continue
		}
		freshness := hostedFreshness
		if anew {
			freshness = 0
		} else if l.Local {
			freshness = localFreshness
		}
		asking.Go(func() {
			if route, err := l.authorized(ctx); err == nil {
				_ = l.refresh(ctx, route, freshness) // a server that is down just offers nothing
			}
		})
	}
	asking.Wait()
}

// listsItsModels is false for Azure, which lists what could be deployed rather than what is.
func (l *link) listsItsModels() bool { return l.Provider != "azure" }

// unique drops what is empty or repeated, and keeps the order.
func unique(names []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
