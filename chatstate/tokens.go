package chatstate

import (
	"cmp"

	"acpd/event"
	"acpd/sampler"
)

// No tokenizer is linked, as each model has its own. A count is what the
// provider last reported, plus an estimate of what has been added since.
const (
	// BytesPerToken converts a size in bytes to an estimate.
	BytesPerToken = sampler.BytesPerToken
	imageTokens   = 1500
	framingTokens = 4 // around each message, call and note
	// maxScale bounds how far a report may correct the estimates, either way.
	maxScale = 2
)

// Estimate guesses how many tokens so many bytes of text make.
func Estimate(bytes int) int { return int(float64(bytes) / BytesPerToken) }

// Window returns how many tokens a request on a route may hold, or 0 if that is unknown.
func Window(route sampler.Route) int {
	return min(cmp.Or(route.Window, route.MaxInput), cmp.Or(route.MaxInput, route.Window))
}

// Threshold returns the count at which a window is compacted: 85% of it, or
// down to 75% of a small one, to leave room for a reply.
func Threshold(window int) int {
	return window - max(window*15/100, min(window/4, 4096))
}

// baseline is a provider's own count of the view.
type baseline struct {
	origin event.Origin
	// reported covers the messages up to this number. It is 0 once they have changed.
	reported, number int
	// scale is then what is left of it: how its tokens compared with the estimate.
	scale float64
	cache cacheState
}

func (v *view) rebase(reply event.Replied) {
	if reply.Usage.Input > 0 {
		v.baseline = baseline{origin: reply.Origin, reported: reply.Usage.Input + reply.Usage.Output, number: v.numbered + 1}
		v.baseline.cache = cacheState{isActive: reply.Usage.Cached+reply.Usage.CacheWritten > 0, requestTime: v.requestTime}
	}
}

// outdateBaseline must come before any change to what the provider has counted.
func (v *view) outdateBaseline() {
	if v.baseline.reported > 0 {
		v.baseline = baseline{origin: v.baseline.origin, scale: v.count(v.baseline.origin).scale}
	}
}

// count is the size of a view, in tokens.
type count struct {
	// reported is the provider's figure for the start of the view, and guessed is ours for the rest.
	reported, guessed int
	// estimate is for all of it, uncorrected. Times scale, it is in the model's own tokens.
	estimate int
	scale    float64
}

func (c count) used() int { return c.reported + c.guessed }

// count trusts a baseline only on the route that gave it: another model, or
// the same name on a connection that has changed, may count otherwise.
func (v *view) count(origin event.Origin) count {
	var base baseline
	if v.baseline.origin == origin {
		base = v.baseline
	}
	covered, added := v.systemTokens()+v.toolTokens()+contentTokens(v.recap), noteTokens(v.notes)
	for i := range v.entries {
		if e := &v.entries[i]; e.number <= base.number {
			covered += e.tokens()
		} else {
			added += e.tokens()
		}
	}
	c := count{reported: base.reported, estimate: covered + added, scale: cmp.Or(base.scale, 1)}
	if base.reported > 0 {
		c.scale = min(max(float64(base.reported)/float64(max(covered, 1)), 1.0/maxScale), maxScale)
		c.guessed = scaled(added, max(c.scale, 1)) // what is new may be denser than what was counted
	} else {
		c.guessed = scaled(c.estimate, c.scale)
	}
	return c
}

// maxOutput keeps the reply's limit within the window. Several providers
// refuse a request whose input and output limit together exceed it.
func (c count) maxOutput(route sampler.Route) int {
	const least = 256
	if route.Window == 0 {
		return route.MaxOutput
	}
	return MaxOutput(route, max(route.Window-c.used()-c.guessed/4-route.Window/50, least)) // with a margin for what we cannot see, such as framing
}

// MaxOutput returns [sampler.Request.MaxOutput] for a reply that has room for so many tokens.
func MaxOutput(route sampler.Route, room int) int {
	const anyModelTakes = 8192
	if route.MaxOutput == 0 && room > anyModelTakes {
		return 0 // a figure above the model's unknown limit would be refused
	}
	return min(cmp.Or(route.MaxOutput, room), room)
}

func scaled(tokens int, scale float64) int { return int(float64(tokens) * scale) }

func (v *view) systemTokens() int { return Estimate(len(v.System)) }

func (v *view) toolTokens() (tokens int) {
	for _, tool := range v.Tools {
		tokens += Estimate(len(tool.Name)+len(tool.Description)+len(tool.Schema)) + framingTokens
	}
	return tokens
}

// tokens leaves thought out: most providers drop it, and a report covers the rest.
func (e *entry) tokens() int {
	tokens := framingTokens + contentTokens(e.Content) + noteTokens(e.notes)
	for _, call := range e.Calls {
		tokens += Estimate(len(call.Name)+len(call.Arguments)) + framingTokens
	}
	return tokens
}

func entryTokens(entries []entry) (tokens int) {
	for i := range entries {
		tokens += entries[i].tokens()
	}
	return tokens
}

func contentTokens(content []event.Content) (tokens int) {
	for _, c := range content {
		if isImage(c) {
			tokens += imageTokens
		} else {
			tokens += Estimate(len(c.Data.Value))
		}
	}
	return tokens
}

func noteTokens(notes []event.Context) (tokens int) {
	for _, n := range notes {
		tokens += Estimate(len(n.Text)) + 2*framingTokens
	}
	return tokens
}
