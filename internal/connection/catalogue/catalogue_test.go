package catalogue

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

func TestFindMatchesOtherNamesOfAModel(t *testing.T) {
	for name, expected := range map[string]string{
		"anthropic claude-haiku-4-5-20251001":                   "claude-haiku-4-5",
		"anthropic claude-opus-4-5@20251101":                    "claude-opus-4-5",
		"anthropic us.anthropic.claude-haiku-4-5-20251001-v1:0": "claude-haiku-4-5",
		"openai gpt-5-2025-08-07":                               "gpt-5",
		"azure GPT-4.1":                                         "gpt-4.1",
		"gemini models/gemini-2.5-pro":                          "gemini-2.5-pro",
		"xai grok-4.5-latest":                                   "grok-4.5",
		"openrouter anthropic/claude-sonnet-5.6":                "claude-sonnet-5-6",
	} {
		provider, id, _ := strings.Cut(name, " ")
		if match := Find(provider, id); match.ID != expected || match.IsInherited || match.Price == nil {
			t.Errorf("%s: got %+v, expected %s", name, match, expected)
		}
	}
}

func TestEveryEntryIsFoundByItsID(t *testing.T) {
	for name := range strings.FieldsSeq("openai anthropic xai deepseek groq mistral gemini") {
		provider := GetProvider(name)
		for _, model := range append([]Model{{ID: provider.Default}, {ID: provider.Fast}}, provider.Models...) {
			if match := Find(name, model.ID); match.ID != model.ID || match.IsInherited || match.ContextWindow == 0 || match.Price.Output == 0 {
				t.Errorf("%s %q: got %+v", name, model.ID, match)
			}
		}
	}
}

func TestUnknownModelInheritsFromItsFamily(t *testing.T) {
	for name, expected := range map[string]string{ // the source of the limits, and of the price
		"anthropic claude-sonnet-7":            "claude-sonnet-5-6 claude-sonnet-4-6",
		"anthropic claude-mythos-preview":      "claude-sonnet-5-6 claude-fable-5",
		"anthropic claude-sonnet-4-5-20250929": "claude-haiku-4-5 claude-sonnet-4-6",
		"anthropic claude-3-5-haiku-20241022":  "- -",
		"openai gpt-7-sol":                     "gpt-6.2-sol gpt-5.6-sol",
		"openai gpt-10":                        "gpt-6.3-astra gpt-6-astra",
		"openai o4-mini":                       "o3 o3",
		"openai gpt-5-pro":                     "gpt-5 gpt-5.5-pro",
		"openai o3-pro":                        "o3 gpt-5.5-pro",
		"openai gpt-5.3-chat-latest":           "- -",
		"openai gpt-oss-120b":                  "- -",
		"openai gpt-image-9":                   "- -",
		"azure gpt-35-turbo":                   "- -",
		"xai grok-5":                           "grok-4.7 grok-4.7",
		"gemini gemini-5-flash":                "gemini-3.8-flash gemini-3.5-flash",
		"deepseek deepseek-v5-pro":             "deepseek-v4-pro deepseek-v4-pro",
		"groq qwen/qwen4-30b":                  "qwen/qwen3.8-27b qwen/qwen3.8-27b",
		"groq acme/new":                        "- -",
		"openrouter anthropic/claude-opus-7":   "claude-opus-5-6 -",
		"openrouter qwen/qwen4-30b":            "- -",
		"openai claude-opus-7":                 "claude-opus-5-6 -",
	} {
		provider, id, _ := strings.Cut(name, " ")
		match := Find(provider, id)
		actual := fmt.Sprint(cmp.Or(match.ID, "-"), " ", cmp.Or(match.PriceSource, "-"))
		if actual != expected || match.IsInherited != (match.ID != "") || (match.Price != nil) != (match.PriceSource != "") {
			t.Errorf("%s: got %s in %+v, expected %s", name, actual, match, expected)
		}
	}
}

func TestTakesPatches(t *testing.T) {
	for want, ids := range map[bool]string{
		true:  "gpt-4.1 gpt-4.1-mini gpt-5 gpt-5.6-sol gpt-6 openai/gpt-5.2-codex codex-mini-latest o3 o4-mini-2025-04-16",
		false: "gpt-4o gpt-4 gpt-4-1106-preview gpt-35-turbo gpt-oss:20b o1 claude-opus-5 o3x",
	} {
		for id := range strings.FieldsSeq(ids) {
			if TakesPatches(id) != want {
				t.Errorf("%s: want %v", id, want)
			}
		}
	}
}
