package sampler

import (
	"cmp"
	"slices"
	"time"
)

// A call is announced once its arguments have streamed for announceDelay or
// exceed largeArgumentBytes. A faster call first appears in the [Reply].
const (
	announceDelay      = 200 * time.Millisecond
	largeArgumentBytes = 2 << 10
)

// callGate holds back each [PartialCall] of one attempt until it is due. It
// runs on the caller's goroutine, so its timer fires while the provider is silent.
type callGate struct {
	calls []gatedCall // sorted by Index
	// timeout fires when the next call is due. It is nil if none is pending.
	timeout <-chan time.Time
}

type gatedCall struct {
	PartialCall
	deadline      time.Time
	isAnnounced   bool
	announcedPath string
}

// update stores the latest description of a call, and returns the announcements that are due.
func (g *callGate) update(call PartialCall) []Progress {
	i, found := slices.BinarySearchFunc(g.calls, call.Index, func(c gatedCall, index int) int { return cmp.Compare(c.Index, index) })
	if !found {
		g.calls = slices.Insert(g.calls, i, gatedCall{deadline: time.Now().Add(announceDelay)})
	}
	g.calls[i].PartialCall = call
	return g.release()
}

// release returns the announcements that are due, and resets timeout. The
// calls before a due call are announced with it, so that clients list them in order.
func (g *callGate) release() (announcements []Progress) {
	now, dueCount := time.Now(), 0
	for i, call := range g.calls {
		if call.isAnnounced || call.isLarge || !call.isComplete && !now.Before(call.deadline) {
			dueCount = i + 1
		}
	}
	for i := range dueCount {
		if call := &g.calls[i]; !call.isAnnounced || call.Path != call.announcedPath {
			call.isAnnounced, call.announcedPath = true, call.Path
			announcements = append(announcements, Progress{Call: &PartialCall{Index: call.Index, Name: call.Name, Path: call.Path}})
		}
	}
	g.timeout = nil
	if i := slices.IndexFunc(g.calls, func(c gatedCall) bool { return !c.isAnnounced && !c.isComplete }); i >= 0 {
		g.timeout = time.After(g.calls[i].deadline.Sub(now))
	}
	return announcements
}

// filter replaces each call in batch by the announcements that it makes due.
func (g *callGate) filter(batch []Progress) []Progress {
	if !slices.ContainsFunc(batch, func(p Progress) bool { return p.Stream == "" }) {
		return batch
	}
	var filtered []Progress
	for _, p := range batch {
		if p.Call != nil {
			filtered = append(filtered, g.update(*p.Call)...)
			continue
		}
		if p.Retry != nil {
			*g = callGate{}
		}
		filtered = append(filtered, p)
	}
	return filtered
}
