package sampler

import "slices"

// cacheMark asks Anthropic to cache a request up to and including what carries it.
//
// A request has three of the four that are allowed: after the instructions, at
// its end, and where the request before it ended. Anthropic looks only 20
// blocks back from a mark, so without the last a step with many calls would
// miss the cache. Marks are not part of what the cache matches.
type cacheMark struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

func (r Request) newCacheMark() cacheMark {
	if r.Route.OneHourCache && !r.omits(toCacheTTL) {
		return cacheMark{Type: "ephemeral", TTL: "1h"}
	}
	return cacheMark{Type: "ephemeral"}
}

// formatCacheKey returns the request's prompt_cache_key, or "" if the provider takes none.
func (r Request) formatCacheKey(p profile) string {
	if !p.cacheKey || r.omits(toCacheKey) {
		return ""
	}
	return r.CacheKey
}

// markForCache marks only user messages, which hold no thought and no blank text.
func (r *messagesRequest) markForCache(control cacheMark) {
	if len(r.System) > 0 {
		r.System[0].CacheControl = control // tools come before it
	} else if n := len(r.Tools); n > 0 {
		r.Tools[n-1].CacheControl = control
	}
	left := 2
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == User && left > 0 {
			m.Content[len(m.Content)-1].CacheControl = control
			left--
		}
	}
}

// markForCache needs the messages' content in parts, and passes over any that has no text.
func (r *chatRequest) markForCache(control cacheMark) {
	mark := func(m chatMessage) bool {
		parts, _ := m.Content.(chatParts)
		for i, part := range slices.Backward(parts) {
			if !isBlank(part.Text) {
				parts[i].CacheControl = control
				return true
			}
		}
		return false
	}
	left, due := 2, true
	for _, m := range slices.Backward(r.Messages) {
		switch {
		case m.Role == system:
			mark(m)
		case m.Role == Assistant:
			due = left > 0
		case due && mark(m):
			left, due = left-1, false
		}
	}
}
