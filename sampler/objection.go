package sampler

import (
	"regexp"
	"slices"
	"strings"
)

// objection is a set of request parts that a provider rejects and that the
// request can omit. No profile can predict them: they depend on the account or the gateway.
type objection uint

const (
	// toSeals is a rejection of signed or encrypted reasoning, which can be
	// bound to the account and to the request prefix that preceded it.
	toSeals objection = 1 << iota
	// toSummaries is OpenAI's refusal to show reasoning to an organisation that it has not verified.
	toSummaries
	toCacheKey
	toCacheTTL
	toEagerStreaming
	toVerbosity
	toFreeformTools
	toThinkingDisplay
	// toDefaultThinking is a rejection of the thinking or effort that is sent when no thought level is set.
	toDefaultThinking
	toThinkingConfig
)

// findRejectedFields returns the optional request fields that the lower-case error text names.
func findRejectedFields(text string) (rejected objection) {
	for field, pattern := range map[objection]string{
		toSummaries:       `reasoning\.summary`,
		toCacheKey:        `prompt_cache_key`,
		toCacheTTL:        `\bttl\b`,
		toEagerStreaming:  `eager_input_streaming`,
		toVerbosity:       `verbosity|(?:parameter|field|argument)\W+text\b`,
		toFreeformTools:   `(?:^|[^.\w])custom(?:[^.\w]|\.?$|\. |_tool_call)`,
		toThinkingDisplay: `thinking\S*\.display|\bdisplay\b.*(?:not permitted|not supported|unknown|unexpected)`,
		toDefaultThinking: `adaptive(?:[^.]|\.?$|\. )|reasoning\.effort|(?:parameter|field|argument)\W+(?:thinking|reasoning)\b`,
		toThinkingConfig:  `thinking[_ ]?(?:config|level|budget)|include_?thoughts|extra_body|thinking is not`,
	} {
		if regexp.MustCompile(pattern).MatchString(text) {
			rejected |= field
		}
	}
	return rejected
}

// findSupportedLevels returns the thought levels that the lower-case text of a rejected effort lists, or nil.
func findSupportedLevels(text string) (levels []string) {
	if _, list, found := strings.Cut(text, "supported values"); found && strings.Contains(text, "effort") {
		words := strings.FieldsFunc(list, func(r rune) bool { return r < 'a' || r > 'z' })
		for _, level := range ThoughtLevels() {
			if slices.Contains(words, level) {
				levels = append(levels, level)
			}
		}
	}
	return levels
}

// concession is what a session has learnt from one model's rejections. It is
// kept so that later requests start like the one that was accepted.
type concession struct {
	omitted objection
	levels  []string
}

// concessions holds a concession for each route name.
type concessions map[string]concession

// apply returns request without what its model has rejected before.
func (c concessions) apply(request Request) Request {
	learnt := c[request.Route.Name()]
	request.omitted |= learnt.omitted
	if learnt.levels != nil {
		request.Route.ThoughtLevels = learnt.levels
	}
	return request
}

// concede returns request without what failure rejects. Omitted reasoning and
// a lower output limit apply to this request only; the rest is remembered.
func (c concessions) concede(request Request, failure *Error) Request {
	learnt := c[request.Route.Name()]
	if failure.supportedLevels != nil && learnt.levels == nil {
		learnt.levels = failure.supportedLevels
	} else {
		learnt.omitted |= failure.objection &^ toSeals
	}
	c[request.Route.Name()] = learnt
	request.omitted |= failure.objection & toSeals

	const minUsefulOutput = 2048
	limit := failure.affordableOutput
	if failure.excessTokens > 0 {
		limit = request.outputLimit() - failure.excessTokens
	}
	if limit >= minUsefulOutput && !request.isOutputReduced {
		request.MaxOutput, request.isOutputReduced = limit, true
	}
	return c.apply(request)
}

func (r Request) omits(part objection) bool { return r.omitted&part != 0 }
