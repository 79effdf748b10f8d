package chatstate

import (
	"time"

	"acpd/event"
	"acpd/sampler"
)

// cacheState is what the latest reply showed of the provider's prompt cache.
type cacheState struct {
	// isActive says that the provider read from or wrote to its cache.
	isActive bool
	// requestTime is when the request was sent, which starts the entry's lifetime.
	requestTime time.Time
}

// estimateCachedTokens returns how many of the view's tokens the provider of route probably has cached.
func (v *view) estimateCachedTokens(route sampler.Route) int {
	lifetime := 5 * time.Minute
	if route.OneHourCache {
		lifetime = time.Hour
	}
	base := v.baseline
	if base.origin != route.Origin() || !base.cache.isActive || time.Since(base.cache.requestTime) >= lifetime {
		return 0
	}
	return base.reported
}

// findCachedView returns the view to append plan's summary request to, or nil if
// that would not fit the window or would cost more than sending plan.Passages.
func (v *view) findCachedView(plan *Plan) *View {
	if plan.Cause == event.CauseOverflow || v.estimateCachedTokens(plan.route) == 0 {
		return nil
	}
	snapshot := v.snapshot(plan.route)
	if window := Window(plan.route); window > 0 && window-snapshot.Used < 3*plan.SummaryTokens {
		return nil
	}
	passageBytes := len(plan.Earlier)
	for _, passage := range plan.Passages {
		passageBytes += len(passage)
	}
	if price := plan.route.Price; price.Of(snapshot.EstimateUsage()) > price.Of(event.Usage{Input: Estimate(passageBytes)}) {
		return nil
	}
	return &snapshot
}
