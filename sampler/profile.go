package sampler

import (
	"cmp"
	"slices"
	"strings"
)

// profile is how a provider departs from its dialect. The zero value is the
// plain profile, which sends only what any compatible server takes.
type profile struct {
	provider string
	// dialect, baseURL and models, if set, narrow the routes that a row fits.
	// The last two are prefixes.
	dialect, baseURL, models string

	// limitField is the name of chat's output limit, or "" to send none:
	// OpenAI's reasoning models reject one name, and many servers the other.
	limitField limitField
	// hidesLimit says that a reply which hit the limit may be reported as complete.
	hidesLimit bool
	// noStreamOptions is for a provider that sends usage unasked, and rejects the asking.
	noStreamOptions bool

	effort effortStyle
	// levels are the efforts to assume of a model whose own are unknown. Nil means all.
	levels []string
	// summaries says that Responses shows reasoning only when asked for a summary.
	summaries bool

	// gptOptions sends GPT-5 and later, in Responses, a verbosity, a default effort and a freeform apply_patch.
	gptOptions bool
	// geminiThoughts asks for thought summaries in Gemini's extra_body.
	geminiThoughts bool

	cacheKey bool // it takes prompt_cache_key
	// cacheHeader is the header that carries the cache key, if any.
	cacheHeader string
	// cacheMarks puts Anthropic's marks into chat. The messages dialect always has them.
	cacheMarks bool

	callIDs idRule
	// needsThought gives every assistant message a reasoning_content, if only an empty one.
	needsThought bool
	// standInSignature goes on calls that the model did not sign.
	standInSignature string
	noUserAfterTool  bool
	// resultImages says that a result in Responses may hold images.
	resultImages bool
	// simpleSchemas keeps tools to the part of JSON Schema that Gemini takes.
	simpleSchemas bool
}

type limitField string

const (
	maxTokens           limitField = "max_tokens"
	maxCompletionTokens limitField = "max_completion_tokens"
)

// profiles is the table of providers. The first row that fits a route is its profile.
func profiles() []profile {
	lowToHigh := []string{"low", "medium", "high"}
	const sessionHeader = "X-Session-Id"
	return []profile{
		{provider: "openai", dialect: Responses, summaries: true, gptOptions: true, cacheKey: true, callIDs: portableIDs, resultImages: true},
		{provider: "openai", baseURL: "https://api.openai.com/", limitField: maxCompletionTokens, cacheKey: true, callIDs: portableIDs},
		{provider: "openai"}, // any of the many servers that pose as it

		{provider: "azure", limitField: maxCompletionTokens, summaries: true, gptOptions: true, callIDs: portableIDs, resultImages: true},
		{provider: "anthropic", limitField: maxTokens, callIDs: portableIDs},
		{provider: "xai", dialect: Responses, levels: lowToHigh, cacheKey: true},
		{provider: "xai", limitField: maxTokens, levels: lowToHigh, cacheHeader: "X-Grok-Conv-Id"},
		{provider: "deepseek", limitField: maxTokens, effort: effortWithSwitch, levels: []string{"low", "high", "max"}, needsThought: true},
		{provider: "groq", limitField: maxCompletionTokens, levels: lowToHigh},
		{provider: "mistral", limitField: maxTokens, noStreamOptions: true, levels: []string{"none", "high"}, cacheKey: true, callIDs: nineCharacterIDs, noUserAfterTool: true},
		{provider: "gemini", limitField: maxTokens, levels: lowToHigh, standInSignature: "skip_thought_signature_validator", simpleSchemas: true, geminiThoughts: true},

		{provider: "openrouter", models: "anthropic/", limitField: maxTokens, effort: effortInObject, cacheHeader: sessionHeader, cacheMarks: true},
		{provider: "openrouter", models: "google/", limitField: maxTokens, effort: effortInObject, cacheHeader: sessionHeader, simpleSchemas: true},
		{provider: "openrouter", models: "mistralai/", limitField: maxTokens, effort: effortInObject, cacheHeader: sessionHeader, callIDs: nineCharacterIDs, noUserAfterTool: true},
		{provider: "openrouter", limitField: maxTokens, effort: effortInObject, cacheHeader: sessionHeader},

		{provider: "ollama", limitField: maxTokens, levels: []string{"none", "low", "medium", "high"}},
		{provider: "llamacpp", limitField: maxTokens, hidesLimit: true},
		{provider: "lmstudio", limitField: maxTokens, levels: lowToHigh},
		// Left alone, vLLM gives a reply all the room there is. It refuses a limit that exceeds that.
		{provider: "vllm", levels: lowToHigh},
	}
}

func profileOf(route Route) profile {
	model := strings.TrimPrefix(route.Model, "~") // OpenRouter's mark of an alias
	for _, p := range profiles() {
		if p.provider == route.Provider && cmp.Or(p.dialect, route.Dialect) == route.Dialect &&
			strings.HasPrefix(route.BaseURL, p.baseURL) && strings.HasPrefix(model, p.models) {
			return p
		}
	}
	return profile{}
}

// Providers returns the values of [Route.Provider] that have a profile, sorted.
func Providers() []string {
	var names []string
	for _, p := range profiles() {
		names = append(names, p.provider)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
