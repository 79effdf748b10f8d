// Package catalogue holds the limits, features and prices of hosted models as of
// this release. It does no I/O.
//
// It is the source of last resort: config.toml and a server's model list both
// overrule it. A model that it lacks inherits from its family, so a model that
// is released later works without a new entry.
package catalogue

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"acpd/sampler"
)

// Traits is what one source knows of a model. A zero field is unknown.
type Traits struct {
	ContextWindow, MaxInputTokens, MaxOutputTokens uint32
	Images                                         *bool
	// ThoughtLevels is empty, and not nil, if the model does not reason.
	ThoughtLevels []string
	ThinkingForm  sampler.ThinkingForm
	Price         *sampler.Price
}

// Over returns t with its unknown fields taken from base.
func (t Traits) Over(base Traits) Traits {
	if t.ThoughtLevels == nil {
		t.ThoughtLevels = base.ThoughtLevels
	}
	return Traits{
		ContextWindow:   cmp.Or(t.ContextWindow, base.ContextWindow),
		MaxInputTokens:  cmp.Or(t.MaxInputTokens, base.MaxInputTokens),
		MaxOutputTokens: cmp.Or(t.MaxOutputTokens, base.MaxOutputTokens),
		Images:          cmp.Or(t.Images, base.Images),
		ThoughtLevels:   t.ThoughtLevels,
		ThinkingForm:    cmp.Or(t.ThinkingForm, base.ThinkingForm),
		Price:           cmp.Or(t.Price, base.Price),
	}
}

// Model is an entry of the catalogue.
type Model struct {
	ID string
	Traits
}

// Match is the result of [Find]. The zero value means that the model is unknown.
type Match struct {
	// Model is the entry of the model itself, or of the relative that it inherits from.
	Model
	IsInherited bool
	// PriceSource is the id of the relative whose price is used as an estimate, or "".
	PriceSource string
}

// Find returns what the catalogue knows of the model id on provider, which may be "".
// A proprietary model has its limits on any provider, but its price only on its vendor's.
func Find(provider, id string) Match {
	if provider == "azure" { // whose deployments are usually named for OpenAI's models
		provider = "openai"
	}
	name := parseName(id)
	vendor := findVendor(provider, name)
	models := GetProvider(vendor).Models
	var match Match
	if index := slices.IndexFunc(models, func(m Model) bool { return getBaseName(m.ID) == name.base }); index >= 0 {
		match.Model = models[index]
	} else {
		match = inheritTraits(name, models)
	}
	// OpenRouter charges the vendor's price, and its list has the prices that would be estimates here.
	if vendor != provider && (provider != "openrouter" || match.IsInherited) {
		match.Price, match.PriceSource = nil, ""
	}
	return match
}

// findVendor returns the provider whose entries describe name when provider serves it.
func findVendor(provider string, name modelName) string {
	switch {
	case name.family == "gpt" && !slices.Contains(name.variant, "oss"), name.family == "o":
		return "openai"
	case name.family == "claude":
		return "anthropic"
	case name.family == "grok":
		return "xai"
	case name.family == "gemini":
		return "gemini"
	case provider == "openrouter", provider == "openai":
		return "" // an open-weight model's limits depend on its host
	}
	return provider
}

// IsVendorOf reports whether the catalogue knows id, or its family, as one of provider's own models.
func IsVendorOf(provider, id string) bool {
	if provider == "openrouter" || provider == "groq" {
		return strings.Contains(id, "/")
	}
	return Find(provider, id).Price != nil
}

// HasFamily reports whether the catalogue has an entry of id's family for provider. It is cheaper than [Find].
func HasFamily(provider, id string) bool {
	name := parseName(id)
	return name.family != "" && slices.ContainsFunc(GetProvider(findVendor(provider, name)).Models, func(m Model) bool {
		return strings.HasPrefix(path.Base(m.ID), name.family)
	})
}

func getBaseName(id string) string { return path.Base(Canonical(id)) }
