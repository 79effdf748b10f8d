package connection

import (
	"cmp"
	"context"
	"path"
	"strings"

	"acpd/internal/connection/catalogue"
	"acpd/sampler"
)

// Route finds the way to connection/model, or to the default model if that is
// empty. It is cheap while nothing changes, and waits for a hosted server only
// if a spending limit needs a price from it, or to select the dialect at a gateway.
func (m *Manager) Route(ctx context.Context, model string) (sampler.Route, error) {
	if model == "" {
		pick, err := m.FindDefault(ctx)
		if err != nil {
			return sampler.Route{}, err
		}
		model = pick.Model
	}
	l, id, err := m.find(model)
	if err != nil {
		return sampler.Route{}, err
	}
	route, err := l.authorized(ctx)
	if err != nil {
		return sampler.Route{}, err
	}
	switch {
	case l.listsPrices() && m.Capped() && l.resolveTraits(id).Price == nil:
		_ = l.refresh(ctx, route, hostedFreshness) // without a price, the limit refuses the request
		if ctx.Err() != nil {
			return sampler.Route{}, ctx.Err()
		}
	case l.listsItsModels():
		l.learn(ctx, route, id)
	}

	t := l.resolveTraits(id)
	route.Model = id
	route.Dialect = l.selectDialect(ctx, route)
	route.Window, route.MaxInput, route.MaxOutput = int(t.ContextWindow), int(t.MaxInputTokens), int(t.MaxOutputTokens)
	if l.TraitsOf(id).MaxOutputTokens == 0 {
		route.MaxOutput = min(route.MaxOutput, getOutputCap(route))
	}
	route.TextOnly = t.Images != nil && !*t.Images
	route.Patches = *cmp.Or(l.TraitsOf(id).ApplyPatch, new(catalogue.TakesPatches(id)))
	route.ThoughtLevels, route.ThinkingForm, route.Price = t.ThoughtLevels, t.ThinkingForm, t.Price
	return route, nil
}

// getOutputCap bounds the output limit that the user has not configured. Rate limits and credit
// checks count the requested limit, but Anthropic and xAI recommend more, as thinking counts against it.
func getOutputCap(route sampler.Route) int {
	if route.Dialect == sampler.Messages || route.Provider == "xai" {
		return 128_000
	}
	return 64_000
}

func (m *Manager) find(model string) (_ *link, id string, err error) {
	settings, links, err := m.current()
	if err != nil {
		return nil, "", err
	}
	c, id, err := settings.Find(model)
	if err != nil {
		return nil, "", err
	}
	return linkOf(links, c), id, nil
}

func (l *link) listsPrices() bool { return l.Provider == "openrouter" }

// Capped reports whether sessions have a spending limit.
func (m *Manager) Capped() bool {
	settings, err := m.Settings()
	return m.options.MaxCost > 0 || err == nil && settings.MaxCost > 0
}

// ThoughtLevels returns the efforts that a model takes, as [sampler.Route] has them. It asks no server.
func (m *Manager) ThoughtLevels(model string) []string {
	l, id, err := m.find(model)
	if err != nil {
		return nil
	}
	return l.resolveTraits(id).ThoughtLevels
}

// FastRoute finds the model for small jobs beside a session's own, if there is one.
func (m *Manager) FastRoute(ctx context.Context, sessionModel string) (route sampler.Route, ok bool, err error) {
	settings, err := m.Settings()
	if err != nil {
		return route, false, err
	}
	fast := settings.FastModel
	if l, id, err := m.find(cmp.Or(sessionModel, m.KnownDefault().Model)); err == nil {
		own := strings.TrimSpace(l.FastModel)
		if own == "" && fast == "" {
			own = l.selectFastModel(id)
		}
		if own != "" {
			fast = l.Name + "/" + own
		}
	}
	if fast == "" {
		return route, false, nil
	}
	route, err = m.Route(ctx, fast)
	return route, err == nil, err
}

// selectFastModel returns the provider's small model if it can be expected beside the model id, and otherwise "".
func (l *link) selectFastModel(id string) string {
	match := catalogue.Find(l.Provider, id)
	// A name such as Bedrock's shows that the catalogue's ids would not be understood.
	if match.ID == "" || !catalogue.IsVendorOf(l.Provider, id) || strings.Contains(id, "@") || !strings.HasPrefix(path.Base(id), path.Base(match.ID)[:2]) {
		return ""
	}
	fast := l.findServedVersion(catalogue.GetProvider(l.Provider).Fast)
	if fast == "" || l.Provider == "openrouter" && path.Dir(fast) != path.Dir(id) { // which would show the prompt to another vendor
		return ""
	}
	if price, fastPrice := l.resolveTraits(id).Price, l.resolveTraits(fast).Price; price != nil && fastPrice != nil && price.Output <= fastPrice.Output {
		return id
	}
	return fast
}
