package config

import "cmp"

// Traits is what is known of a model. A zero field is unknown.
type Traits struct {
	ContextWindow   uint32 `toml:"context_window"`
	MaxInputTokens  uint32 `toml:"max_input_tokens"`
	MaxOutputTokens uint32 `toml:"max_output_tokens"`
	Images          *bool  `toml:"images"`
	ApplyPatch      *bool  `toml:"apply_patch"`
	// ThoughtLevels points to an empty list if the model does not reason.
	ThoughtLevels *[]string `toml:"thought_levels"`
	Price         *Price    `toml:"price"`
}

// Over fills what t leaves unknown from base.
func (t Traits) Over(base Traits) Traits {
	return Traits{
		ContextWindow:   cmp.Or(t.ContextWindow, base.ContextWindow),
		MaxInputTokens:  cmp.Or(t.MaxInputTokens, base.MaxInputTokens),
		MaxOutputTokens: cmp.Or(t.MaxOutputTokens, base.MaxOutputTokens),
		Images:          cmp.Or(t.Images, base.Images),
		ApplyPatch:      cmp.Or(t.ApplyPatch, base.ApplyPatch),
		ThoughtLevels:   cmp.Or(t.ThoughtLevels, base.ThoughtLevels),
		Price:           cmp.Or(t.Price, base.Price),
	}
}

// Price is what a million tokens cost, in US dollars. Input and Output are never nil.
type Price struct {
	Input      *float64 `toml:"input"`
	Output     *float64 `toml:"output"`
	CacheRead  *float64 `toml:"cache_read"`
	CacheWrite *float64 `toml:"cache_write"`
}

// Rates returns all four prices. Those of the cache default to the input's.
func (p Price) Rates() (input, output, cacheRead, cacheWrite float64) {
	return *p.Input, *p.Output, *cmp.Or(p.CacheRead, p.Input), *cmp.Or(p.CacheWrite, p.Input)
}
