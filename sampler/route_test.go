package sampler

import (
	"testing"

	"acpd/event"
)

func TestPriceAppliesLongPromptTierToWholeRequest(t *testing.T) {
	price := &Price{Input: 1e6, Output: 10e6, LongPrompt: &PriceTier{AboveInputTokens: 100,
		Input: 2e6, Output: 15e6, CacheRead: 1e6, LongPrompt: &PriceTier{AboveInputTokens: 200, Input: 4e6, Output: 20e6}}}
	for usage, expected := range map[event.Usage]float64{
		{Input: 100, Output: 1}:              110,
		{Input: 101, Output: 1}:              217,
		{Input: 101, Cached: 100, Output: 1}: 117,
		{Input: 201, Output: 1}:              824,
	} {
		if cost := price.Of(usage); cost != expected {
			t.Errorf("usage %+v: cost is %v, expected %v", usage, cost, expected)
		}
	}
}
