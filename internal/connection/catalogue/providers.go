package catalogue

import (
	"strings"

	"acpd/sampler"
)

// Provider is a hosted provider's part of the catalogue.
type Provider struct {
	// Default is the model for new sessions, and Fast the one for titles.
	Default, Fast string
	// Models are in the order in which they replace a default that is not served.
	Models []Model
}

// GetProvider returns the entries of the provider called name. An unknown name has none.
func GetProvider(name string) Provider {
	switch name {
	case "openai":
		return Provider{"gpt-6.2-sol", "gpt-6-luna", listOpenAIModels()}
	case "anthropic":
		return Provider{"claude-sonnet-5-6", "claude-haiku-5-5", listAnthropicModels()}
	case "xai":
		return Provider{"grok-4.7", "grok-4.3", listXAIModels()}
	case "deepseek":
		return Provider{"deepseek-v4-pro", "deepseek-flash", listDeepSeekModels()}
	case "openrouter":
		return Provider{"anthropic/claude-sonnet-5.6", "anthropic/claude-haiku-5.5", listOpenRouterModels()}
	case "groq":
		return Provider{"openai/gpt-oss-120b", "openai/gpt-oss-20b", listGroqModels()}
	case "mistral":
		return Provider{"mistral-medium-latest", "mistral-small-latest", listMistralModels()}
	case "gemini": // a free key has no quota for Pro or for Gemini 4 Argon
		return Provider{"gemini-3.8-flash", "gemini-3.5-flash-lite", listGeminiModels()}
	}
	return Provider{}
}

// The sets of thought levels.
const (
	noLevels    = ""
	lowToHigh   = "low medium high"
	lowToXHigh  = lowToHigh + " xhigh"
	lowToMax    = lowToXHigh + " max"
	noneToHigh  = "none " + lowToHigh
	noneToXHigh = "none " + lowToXHigh
	noneToMax   = "none " + lowToMax
)

// series holds the traits that several models share.
type series struct {
	window, maxOutput uint32
	isTextOnly        bool
	thinkingForm      sampler.ThinkingForm
	// A request with more than surchargeAbove input tokens, unless that is 0, is billed
	// at inputFactor times the input and cache rates and outputFactor times the output rate.
	surchargeAbove            int
	inputFactor, outputFactor float64
	// cacheWriteFactor is the ratio of the cache write rate to the input rate, if it is above 1.
	cacheWriteFactor float64
}

// newModel takes rates in US dollars for a million tokens.
func (s series) newModel(id, levels string, input, output, cacheRead float64) Model {
	price := &sampler.Price{Input: input, Output: output, CacheRead: cacheRead, CacheWrite: input * max(s.cacheWriteFactor, 1)}
	if s.surchargeAbove > 0 {
		price.LongPrompt = &sampler.PriceTier{
			AboveInputTokens: s.surchargeAbove,
			Input:            input * s.inputFactor, Output: output * s.outputFactor, CacheRead: cacheRead * s.inputFactor, CacheWrite: price.CacheWrite * s.inputFactor,
		}
	}
	return Model{id, Traits{
		ContextWindow: s.window, MaxOutputTokens: s.maxOutput, Images: new(!s.isTextOnly),
		ThoughtLevels: append([]string{}, strings.Fields(levels)...), ThinkingForm: s.thinkingForm, Price: price,
	}}
}

func listOpenAIModels() []Model {
	gpt56 := series{window: 1_050_000, maxOutput: 128_000, surchargeAbove: 272_000, inputFactor: 2, outputFactor: 1.5, cacheWriteFactor: 1.25}
	gpt54 := series{window: 1_050_000, maxOutput: 128_000, surchargeAbove: 272_000, inputFactor: 2, outputFactor: 1.5}
	gpt5 := series{window: 400_000, maxOutput: 128_000}
	gpt41 := series{window: 1_047_576, maxOutput: 32_768}
	gpt4o := series{window: 128_000, maxOutput: 16_384}
	return []Model{
		gpt56.newModel("gpt-6.2-sol", lowToMax, 2, 10, 0.1),
		gpt56.newModel("gpt-6.1-sol", lowToMax, 2, 10, 0.1),
		gpt56.newModel("gpt-6.1-terra", noneToMax, 1, 5, 0.05),
		gpt56.newModel("gpt-6.3-astra", lowToMax, 8, 40, 0.4),
		gpt56.newModel("gpt-6.2-astra", lowToMax, 8, 40, 0.4),
		gpt56.newModel("gpt-6-sol", noneToMax, 2, 10, 0.2),
		gpt56.newModel("gpt-6-astra", lowToMax, 10, 50, 1),
		gpt56.newModel("gpt-6-luna", noneToMax, 0.1, 0.5, 0.01),
		gpt56.newModel("gpt-5.6-sol", noneToMax, 4, 20, 0.4),
		gpt56.newModel("gpt-5.6-terra", noneToMax, 2, 12, 0.2),
		gpt56.newModel("gpt-5.6-luna", noneToMax, 0.2, 1.2, 0.02),
		gpt54.newModel("gpt-5.5", noneToXHigh, 5, 30, 0.5),
		gpt54.newModel("gpt-5.4", noneToXHigh, 2.5, 15, 0.25),
		gpt5.newModel("gpt-5.4-mini", noneToXHigh, 0.75, 4.5, 0.075),
		gpt5.newModel("gpt-5.4-nano", noneToXHigh, 0.2, 1.25, 0.02),
		gpt5.newModel("gpt-5.3-codex", noneToXHigh, 1.75, 14, 0.175),
		gpt5.newModel("gpt-5.2", noneToXHigh, 1.75, 14, 0.175),
		gpt5.newModel("gpt-5.1-codex-max", lowToXHigh, 1.25, 10, 0.125),
		gpt5.newModel("gpt-5.1-codex-mini", lowToHigh, 0.25, 2, 0.025),
		gpt5.newModel("gpt-5.1", noneToHigh, 1.25, 10, 0.125),
		gpt5.newModel("gpt-5", "minimal "+lowToHigh, 1.25, 10, 0.125),
		gpt5.newModel("gpt-5-mini", lowToHigh, 0.25, 2, 0.025),
		gpt5.newModel("gpt-5-nano", lowToHigh, 0.05, 0.4, 0.005),
		series{window: 200_000, maxOutput: 100_000}.newModel("o3", lowToHigh, 2, 8, 0.5),
		gpt41.newModel("gpt-4.1", noLevels, 2, 8, 0.5),
		gpt41.newModel("gpt-4.1-mini", noLevels, 0.4, 1.6, 0.1),
		gpt4o.newModel("gpt-4o", noLevels, 2.5, 10, 1.25),
		gpt4o.newModel("gpt-4o-mini", noLevels, 0.15, 0.6, 0.075),
		gpt54.newModel("gpt-5.5-pro", "medium high xhigh", 30, 180, 30),
		gpt54.newModel("gpt-5.4-pro", "medium high xhigh", 30, 180, 30),
		gpt5.newModel("gpt-5.2-pro", "medium high xhigh", 21, 168, 21),
	}
}

func listAnthropicModels() []Model {
	adaptive := series{window: 1_000_000, maxOutput: 128_000, thinkingForm: sampler.ThinkingAdaptive, cacheWriteFactor: 1.25}
	haiku55 := adaptive
	haiku55.surchargeAbove, haiku55.inputFactor, haiku55.outputFactor = 100_000, 5, 5
	budget := series{window: 200_000, maxOutput: 64_000, thinkingForm: sampler.ThinkingBudget, cacheWriteFactor: 1.25}
	return []Model{
		adaptive.newModel("claude-sonnet-5-6", lowToMax, 2, 10, 0.1),
		adaptive.newModel("claude-opus-5-6", lowToMax, 4, 20, 0.2),
		adaptive.newModel("claude-sonnet-5-5", lowToMax, 2, 10, 0.1),
		adaptive.newModel("claude-opus-5-5", lowToMax, 4, 20, 0.2),
		haiku55.newModel("claude-haiku-5-5", lowToMax, 0.1, 0.5, 0.01),
		adaptive.newModel("claude-fable-5-2", lowToMax, 8, 40, 0.2),
		adaptive.newModel("claude-fable-5-1", lowToMax, 10, 50, 0.25),
		adaptive.newModel("claude-sonnet-5", lowToMax, 2, 10, 0.2),
		adaptive.newModel("claude-opus-5", lowToMax, 5, 25, 0.5),
		adaptive.newModel("claude-fable-5", lowToMax, 10, 50, 1),
		adaptive.newModel("claude-opus-4-8", lowToMax, 5, 25, 0.5),
		adaptive.newModel("claude-opus-4-7", lowToMax, 5, 25, 0.5),
		adaptive.newModel("claude-opus-4-6", lowToHigh+" max", 5, 25, 0.5),
		adaptive.newModel("claude-sonnet-4-6", lowToHigh+" max", 3, 15, 0.3),
		budget.newModel("claude-haiku-4-5", lowToHigh, 1, 5, 0.1),
		budget.newModel("claude-opus-4-5", lowToHigh, 5, 25, 0.5),
	}
}

func listXAIModels() []Model {
	grok45 := series{window: 500_000, maxOutput: 128_000, surchargeAbove: 200_000, inputFactor: 2, outputFactor: 2}
	grok43 := series{window: 1_000_000, maxOutput: 30_000, surchargeAbove: 200_000, inputFactor: 2, outputFactor: 2}
	return []Model{
		grok45.newModel("grok-4.7", lowToXHigh, 2, 6, 0.5),
		grok45.newModel("grok-4.6", lowToXHigh, 2, 6, 0.5),
		grok45.newModel("grok-4.5", lowToXHigh, 2, 6, 0.3),
		grok43.newModel("grok-4.3", noneToXHigh, 1.25, 2.5, 0.2),
		series{window: 200_000, maxOutput: 20_000}.newModel("grok-4.20", "", 1.25, 2.5, 0.2),
		series{window: 131_072, maxOutput: 13_107}.newModel("grok-build-0.1", "", 1, 2, 0.2),
	}
}

// listDeepSeekModels has the peak rates. Off-peak requests cost half, so the count is an upper bound.
func listDeepSeekModels() []Model {
	flash := series{window: 1_000_000, maxOutput: 384_000}
	pro := series{window: 1_000_000, maxOutput: 384_000, isTextOnly: true}
	return []Model{
		pro.newModel("deepseek-v4-pro", "none high max", 1.32, 3.96, 0.044),
		flash.newModel("deepseek-flash", "none low high max", 0.3, 1.2, 0.006),
		flash.newModel("deepseek-v4-flash", "none low high max", 0.3, 1.2, 0.006), // an alias of deepseek-flash
	}
}

// listOpenRouterModels has only ids. [Find] takes their traits from their vendors' entries.
func listOpenRouterModels() (models []Model) {
	for id := range strings.FieldsSeq(`
		anthropic/claude-sonnet-5.6 anthropic/claude-opus-5.6 anthropic/claude-haiku-5.5 anthropic/claude-fable-5.2
		openai/gpt-6.2-sol openai/gpt-6.3-astra openai/gpt-6.1-terra openai/gpt-6-luna
		google/gemini-4-argon google/gemini-4-hydrogen google/gemini-3.8-flash x-ai/grok-4.7 deepseek/deepseek-v4-pro`) {
		models = append(models, Model{ID: id})
	}
	return models
}

func listGroqModels() []Model {
	gptOSS := series{window: 131_072, maxOutput: 65_536, isTextOnly: true}
	return []Model{
		gptOSS.newModel("openai/gpt-oss-120b", lowToHigh, 0.33, 0.71, 0.17),
		series{window: 131_072, maxOutput: 16_384}.newModel("qwen/qwen3.8-27b", noneToHigh, 0.8, 4, 0.8),
		gptOSS.newModel("openai/gpt-oss-20b", lowToHigh, 0.17, 0.36, 0.09),
	}
}

func listMistralModels() []Model {
	short := series{window: 262_144, maxOutput: 256_000}
	long := series{window: 1_048_576, maxOutput: 256_000}
	return []Model{
		short.newModel("mistral-medium-latest", "none high", 1.5, 7.5, 0.15),
		long.newModel("mistral-large-latest", lowToHigh, 0.7, 2.1, 0.07),
		long.newModel("mistral-large-4", lowToHigh, 0.7, 2.1, 0.07),
		long.newModel("mistral-5-flash", "low high max", 0.21, 0.6, 0.025),
		long.newModel("mistral-5-nano", "low high max", 0.105, 0.3, 0.0125),
		short.newModel("mistral-small-latest", "none high", 0.15, 0.6, 0.015),
		short.newModel("mistral-large-2512", noLevels, 0.5, 1.5, 0.05),
		series{window: 256_000, maxOutput: 4096, isTextOnly: true}.newModel("codestral-latest", noLevels, 0.3, 0.9, 0.03),
	}
}

func listGeminiModels() []Model {
	flat := series{window: 1_048_576, maxOutput: 65_536}
	pro := series{window: 1_048_576, maxOutput: 65_536, surchargeAbove: 200_000, inputFactor: 2, outputFactor: 1.5}
	const minimalToHigh = "minimal " + lowToHigh
	return []Model{
		flat.newModel("gemini-3.8-flash", lowToHigh, 1.5, 7.5, 0.15),
		flat.newModel("gemini-flash-latest", lowToHigh, 1.5, 7.5, 0.15),
		flat.newModel("gemini-4-argon", lowToHigh, 4, 20, 0.2),
		flat.newModel("gemini-4-carbon", lowToHigh, 4, 20, 0.2),
		flat.newModel("gemini-4-neon", lowToXHigh, 3, 15, 0.15),
		flat.newModel("gemini-4-hydrogen", lowToXHigh, 1.5, 7.5, 0.075),
		flat.newModel("gemini-3.7-flash", lowToHigh, 1.5, 7.5, 0.15),
		flat.newModel("gemini-3.6-flash", minimalToHigh, 1.5, 7.5, 0.15),
		flat.newModel("gemini-3.5-flash", minimalToHigh, 1.5, 9, 0.15),
		flat.newModel("gemini-3.5-flash-lite", minimalToHigh, 0.3, 2.5, 0.03),
		pro.newModel("gemini-3.1-pro-preview", lowToHigh, 2, 12, 0.2),
		pro.newModel("gemini-3.1-pro-preview-customtools", lowToHigh, 2, 12, 0.2),
		flat.newModel("gemini-3.1-flash-lite", minimalToHigh, 0.25, 1.5, 0.025),
		flat.newModel("gemini-3-flash-preview", minimalToHigh, 0.5, 3, 0.05),
		pro.newModel("gemini-2.5-pro", lowToHigh, 1.5, 10, 0.15),
		flat.newModel("gemini-2.5-flash", lowToHigh, 0.3, 2.5, 0.03),
	}
}
