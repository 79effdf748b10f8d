package sampler

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"acpd/event"
)

// Route says how to reach one model, and what is known of it.
type Route struct {
	// Connection is the provider account's name, which errors quote.
	Connection string
	// Model is the name that the provider knows it by.
	Model string
	// Revision changes whenever the connection's settings do. It holds no secret.
	Revision string

	// Provider picks the profile of quirks, such as "mistral". Any other name picks the plain one.
	Provider string
	Dialect  string
	BaseURL  string
	// Headers, Query and ExtraBody are added to every request, over what it would hold.
	Headers   map[string]string
	Query     map[string]string
	ExtraBody map[string]json.RawMessage
	// Client sends the requests; see [NewClient].
	Client *http.Client
	// FirstTokenTimeout is how long the provider may stay silent before its reply
	// begins, and StallTimeout how long after. 0 picks a default.
	FirstTokenTimeout, StallTimeout time.Duration

	// APIKey may be empty, for a local server.
	APIKey string
	// KeyHeader, if set, carries the bare key in place of the dialect's own header.
	KeyHeader string
	// RenewKey, if set, replaces a short-lived key that the provider has refused.
	RenewKey func(context.Context) (string, error)
	// KeyRemedy tells the user what to do about a refused key.
	KeyRemedy string
	// refusedKey is the key from before a renewal, which errors must not quote either.
	refusedKey string

	// Window is the context window, which input and output share. It and the
	// limits on each are in tokens, or 0 if unknown.
	Window, MaxInput, MaxOutput int
	// TextOnly says that the model is known to take no images.
	TextOnly bool
	// Patches says that the model was trained to edit files with apply_patch.
	Patches bool
	// ThoughtLevels are the efforts that the model takes. It is nil if they are
	// unknown, and empty if the model does not reason.
	ThoughtLevels []string
	// ThinkingForm is the form of the Messages "thinking" parameter that the model accepts.
	ThinkingForm ThinkingForm
	// OneHourCache extends the lifetime of Anthropic's prompt cache from five minutes to one hour.
	OneHourCache bool
	// Price is nil if unknown.
	Price *Price
}

// Name returns connection/model.
func (r Route) Name() string { return r.Connection + "/" + r.Model }

// Origin is how the log refers to the route.
func (r Route) Origin() event.Origin { return event.Origin{Model: r.Name(), Revision: r.Revision} }

// ThinkingForm is a form of the "thinking" parameter of the Messages dialect.
type ThinkingForm string

// The forms. A model that accepts both has ThinkingAdaptive.
const (
	ThinkingUnknown  ThinkingForm = ""
	ThinkingBudget   ThinkingForm = "budget"   // {"type": "enabled", "budget_tokens": N}
	ThinkingAdaptive ThinkingForm = "adaptive" // {"type": "adaptive"}
)

// Price is what a million tokens cost, in US dollars.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// LongPrompt is the next tier, or nil if the rates do not depend on the prompt's length.
	LongPrompt *PriceTier
}

// PriceTier holds the rates for the whole of a request whose input, including
// cached tokens, exceeds AboveInputTokens. Its own LongPrompt is a higher tier.
type PriceTier struct {
	AboveInputTokens int
	Price
}

// Of returns the cost of one request with usage u, at the rates of the tier that
// u.Input selects. A nil price gives 0.
func (p *Price) Of(u event.Usage) float64 {
	if p == nil {
		return 0
	}
	if tier := p.LongPrompt; tier != nil && u.Input > tier.AboveInputTokens {
		return tier.Of(u)
	}
	uncached := max(0, u.Input-u.Cached-u.CacheWritten)
	return (float64(uncached)*p.Input + float64(u.Cached)*p.CacheRead +
		float64(u.CacheWritten)*p.CacheWrite + float64(u.Output)*p.Output) / 1e6
}
