package sampler

import (
	"cmp"
	"encoding/json"
	"strconv"

	"acpd/event"
)

// bill is what a provider says of a request's cost.
type bill struct {
	usage event.Usage
	// uncounted is the thought that xAI and Gemini charge for, but leave out of the output.
	uncounted int
	// dollars is the provider's own figure, or nil.
	dollars *float64
}

func (b bill) cost(price *Price) float64 {
	if b.dollars != nil {
		return *b.dollars
	}
	charged := b.usage
	charged.Output += b.uncounted
	return max(price.Of(charged), 0)
}

// withOneHourCacheWrites returns p with the rate of Anthropic's one-hour cache, which is twice the input's.
func (p *Price) withOneHourCacheWrites() *Price {
	if p == nil {
		return nil
	}
	adjusted := *p
	adjusted.CacheWrite = max(p.CacheWrite, 2*p.Input)
	if tier := p.LongPrompt; tier != nil {
		adjusted.LongPrompt = &PriceTier{AboveInputTokens: tier.AboveInputTokens, Price: *tier.withOneHourCacheWrites()}
	}
	return &adjusted
}

// PriceUsage returns the cost in US dollars of a "usage" object in OpenAI's format: the
// provider's own figure, or else its tokens at price. isKnown is false if it holds neither.
func PriceUsage(usage json.RawMessage, price *Price) (cost float64, isKnown bool) {
	var parsed openAIUsage
	_ = json.Unmarshal(usage, &parsed) // figures that are absent or unreadable stay 0
	b := parsed.bill()
	cost = b.cost(price)
	return cost, b.dollars != nil || cost > 0
}

// statedCost is what OpenRouter and xAI add to the usage of any dialect.
type statedCost struct {
	Ticks looseString `json:"cost_in_usd_ticks"`
	Cost  looseString `json:"cost"` // an object with some providers
	// BYOK says that the upstream bills the user's own key, and Cost is only the router's fee.
	BYOK    bool `json:"is_byok"`
	Details struct {
		Upstream looseString `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// dollars returns nil unless the whole cost is stated.
func (c statedCost) dollars() *float64 {
	const absurd = 1e6
	sum, err := strconv.ParseFloat(string(c.Cost), 64)
	if c.Ticks != "" {
		const ticksPerDollar = 1e10
		sum, err = strconv.ParseFloat(string(c.Ticks), 64)
		sum /= ticksPerDollar
	}
	if err == nil && c.BYOK {
		var upstream float64
		upstream, err = strconv.ParseFloat(string(c.Details.Upstream), 64)
		sum += upstream
	}
	if err == nil && sum >= 0 && sum < absurd {
		return &sum
	}
	return nil
}

// openAIUsage is the usage of chat and of Responses, which differ only in names.
type openAIUsage struct {
	statedCost
	Prompt            int          `json:"prompt_tokens"`
	PromptDetails     tokenDetails `json:"prompt_tokens_details"`
	Completion        int          `json:"completion_tokens"`
	CompletionDetails tokenDetails `json:"completion_tokens_details"`
	Input             int          `json:"input_tokens"`
	InputDetails      tokenDetails `json:"input_tokens_details"`
	Output            int          `json:"output_tokens"`
	Total             int          `json:"total_tokens"`
	DeepSeekCached    int          `json:"prompt_cache_hit_tokens"`
	MistralCached     int          `json:"num_cached_tokens"`
}

type tokenDetails struct {
	Cached       int `json:"cached_tokens"`
	CacheWritten int `json:"cache_write_tokens"`
	Reasoning    int `json:"reasoning_tokens"`
}

func (u openAIUsage) bill() bill {
	b := bill{dollars: u.dollars(), usage: event.Usage{
		Input:        cmp.Or(u.Prompt, u.Input),
		Cached:       cmp.Or(u.PromptDetails.Cached, u.InputDetails.Cached, u.DeepSeekCached, u.MistralCached),
		CacheWritten: cmp.Or(u.PromptDetails.CacheWritten, u.InputDetails.CacheWritten),
		Output:       cmp.Or(u.Completion, u.Output),
	}}
	// Only the total shows whether reasoning is part of the output or beside it.
	b.uncounted = max(u.Total-b.usage.Input-b.usage.Output, 0)
	if u.Total == 0 && u.CompletionDetails.Reasoning > b.usage.Output {
		b.uncounted = u.CompletionDetails.Reasoning
	}
	return b
}

// messagesUsage counts cache reads and writes beside the input, not in it.
// Later events are decoded over earlier ones, as they may leave figures out.
type messagesUsage struct {
	statedCost
	Input        int `json:"input_tokens"`
	Cached       int `json:"cache_read_input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	Output       int `json:"output_tokens"`
}

func (u messagesUsage) prompt() int { return u.Input + u.Cached + u.CacheWritten }

func (u messagesUsage) bill() bill {
	return bill{dollars: u.dollars(), usage: event.Usage{Input: u.prompt(), Cached: u.Cached, CacheWritten: u.CacheWritten, Output: u.Output}}
}
