package connection

import (
	"slices"
	"strings"

	"acpd/internal/config"
	"acpd/internal/connection/catalogue"
	"acpd/sampler"
)

// resolvedTraits is what all sources together know of a model.
type resolvedTraits struct {
	catalogue.Traits
	// priceSource is the id of the model whose price is used as an estimate, or "".
	priceSource string
}

// resolveTraits merges config.toml, the server's last list and the catalogue, in that order of precedence. It asks no server.
func (l *link) resolveTraits(id string) resolvedTraits {
	var fallback catalogue.Match
	if !l.Local {
		fallback = catalogue.Find(l.Provider, id)
	} else if !l.isRemote(id) {
		fallback.Price = &sampler.Price{}
	}
	configured := convertTraits(l.TraitsOf(id))
	stated := configured.Over(l.lastProbe().listing.traits(id))
	t := resolvedTraits{Traits: stated.Over(fallback.Traits)}
	if stated.Price == nil {
		t.priceSource = fallback.PriceSource
	}
	if t.ThoughtLevels != nil { // sorted, and without levels that the sampler lacks
		t.ThoughtLevels = slices.DeleteFunc(sampler.ThoughtLevels(), func(level string) bool { return !slices.Contains(t.ThoughtLevels, level) })
	}

	// GPT-5 and later reserve their whole output limit, however little is requested,
	// and bill a request with more than gpt5StandardInput at long-prompt rates.
	const gpt5StandardInput, gpt5Output = 272_000, 128_000
	if t.MaxInputTokens == 0 && sampler.IsGPT5OrLater(id) && t.ContextWindow >= gpt5StandardInput+gpt5Output {
		t.MaxInputTokens = gpt5StandardInput
		if configured.ContextWindow > 0 {
			t.MaxInputTokens = t.ContextWindow - gpt5Output
		}
	}
	// Some servers give the whole window as the limit, and the user may have narrowed the window.
	if configured.MaxOutputTokens == 0 && t.ContextWindow > 0 {
		t.MaxOutputTokens = min(t.MaxOutputTokens, t.ContextWindow/2)
	}
	return t
}

// isRemote reports whether Ollama forwards the model id to its hosted service.
func (l *link) isRemote(id string) bool {
	if listed := l.lastProbe().listing.find(id); listed != nil && listed.isRemote {
		return true
	}
	return l.Provider == "ollama" && (strings.HasSuffix(id, ":cloud") || strings.HasSuffix(id, "-cloud"))
}

func convertTraits(t config.Traits) catalogue.Traits {
	converted := catalogue.Traits{ContextWindow: t.ContextWindow, MaxInputTokens: t.MaxInputTokens, MaxOutputTokens: t.MaxOutputTokens, Images: t.Images}
	if t.ThoughtLevels != nil {
		converted.ThoughtLevels = append([]string{}, *t.ThoughtLevels...)
	}
	if t.Price != nil {
		var price sampler.Price
		price.Input, price.Output, price.CacheRead, price.CacheWrite = t.Price.Rates()
		converted.Price = &price
	}
	return converted
}
