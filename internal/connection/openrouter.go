package connection

import (
	"cmp"
	"slices"
	"strconv"

	"acpd/sampler"
)

// openRouterFields are the fields of an [entry] that only OpenRouter sends.
type openRouterFields struct {
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	}
	TopProvider struct {
		MaxCompletionTokens uint32 `json:"max_completion_tokens"`
	} `json:"top_provider"`
	SupportedParameters []string `json:"supported_parameters"`
	Reasoning           struct {
		SupportedEfforts []string `json:"supported_efforts"`
	}
	Pricing struct {
		openRouterRates
		Overrides []openRouterRates
	}
}

// openRouterRates are in US dollars for one token.
type openRouterRates struct {
	Prompt, Completion string
	CacheRead          string `json:"input_cache_read"`
	CacheWrite         string `json:"input_cache_write"`
	// MinPromptTokens is set in an override for long prompts.
	MinPromptTokens int `json:"min_prompt_tokens"`
}

func (m *served) applyOpenRouterFields(fields openRouterFields) {
	m.isUnusable = m.isUnusable || len(fields.SupportedParameters) > 0 && !slices.Contains(fields.SupportedParameters, "tools")
	if efforts := fields.Reasoning.SupportedEfforts; len(efforts) > 0 {
		m.ThoughtLevels = efforts
	}
	base := fields.Pricing.openRouterRates
	m.Price = base.parsePrice()
	if m.Price == nil {
		return
	}
	overrides := slices.SortedFunc(slices.Values(fields.Pricing.Overrides), func(a, b openRouterRates) int { return cmp.Compare(a.MinPromptTokens, b.MinPromptTokens) })
	highest := m.Price
	for _, override := range overrides {
		rates := openRouterRates{
			Prompt: cmp.Or(override.Prompt, base.Prompt), Completion: cmp.Or(override.Completion, base.Completion),
			CacheRead: cmp.Or(override.CacheRead, base.CacheRead), CacheWrite: cmp.Or(override.CacheWrite, base.CacheWrite),
		}
		if price := rates.parsePrice(); price != nil && override.MinPromptTokens > 0 {
			highest.LongPrompt = &sampler.PriceTier{AboveInputTokens: override.MinPromptTokens, Price: *price}
			highest = &highest.LongPrompt.Price
		}
	}
}

// parsePrice returns nil for an unknown price, such as the -1 of a model that routes to others.
func (r openRouterRates) parsePrice() *sampler.Price {
	input, output := parseRate(r.Prompt), parseRate(r.Completion)
	if input == nil || output == nil {
		return nil
	}
	return &sampler.Price{
		Input: *input, Output: *output, CacheRead: *cmp.Or(parseRate(r.CacheRead), input),
		CacheWrite: max(*cmp.Or(parseRate(r.CacheWrite), input), *input), // a lower rate is a fee for storage
	}
}

// parseRate converts a rate for one token to one for a million. It returns nil for an invalid rate.
func parseRate(perToken string) *float64 {
	rate, err := strconv.ParseFloat(perToken, 64)
	if err != nil || !(rate >= 0 && rate < 1) {
		return nil
	}
	return new(rate * 1e6)
}
