package chatstate

import (
	"cmp"
	"fmt"
	"slices"

	"acpd/event"
	"acpd/sampler"
)

// How a compaction shares out its room, which is the threshold less what it
// cannot touch. What is left free is what the next compaction has to wait for.
const (
	tailShare     = 0.25 // the latest steps, which stay word for word
	lastStepShare = 0.5  // the very last one, whose results the model has yet to read
	summaryShare  = 0.15
	keptShare     = 0.2 // the edited paths
	// enoughShare is what shortening alone must get down to, to spare a summary.
	enoughShare = 0.6

	minSummary, maxSummary = 200, 4000 // tokens
)

// Old results are first cut to their ends, and the oldest then to nothing.
const (
	endBytes    = 1500
	blankAfter  = 10  // steps
	worthSaving = 600 // bytes; the marker takes about a third of that
)

// Plan is a compaction that has been worked out, and has not happened.
type Plan struct {
	event.CompactionStarted
	// Passages are the messages that a summary must replace, as text, and
	// Earlier is the summary before them. Without passages, shortening is enough.
	Passages []string
	Earlier  string
	// CachedView, if set, is the whole view, which the provider has cached. It is cheaper to send than Passages.
	CachedView *View
	// SummaryTokens is how long the summary may be, and Window how long a request for it.
	SummaryTokens, Window int
	// Was is how many tokens the view holds.
	Was int

	route     sampler.Route
	shortened []event.Shortened
	before    uint64
	replaced  int // how many tokens a summary must stay under, to be of use
	keptBytes int
}

// budget is what a plan has to work with, in estimated tokens.
type budget struct {
	room    int
	history int
	// density is how many of the model's tokens one estimated token of the history stands for.
	density float64
}

func (b budget) share(part float64) int { return scaled(b.room, part) }

func (v *view) plan(route sampler.Route, cause event.Cause) *Plan {
	count := v.count(route.Origin())
	// Some servers report only what they did not have cached, or what they did not drop.
	used, window := max(count.used(), scaled(count.estimate, count.scale)), Window(route)
	switch cause {
	case event.CauseThreshold:
		if window == 0 || used < Threshold(window) {
			return nil
		}
	case event.CauseOverflow: // whatever was counted, the window is full
		window = cmp.Or(window, used)
		used = max(used, window)
	case event.CauseCommand:
		window = cmp.Or(window, max(2*used, 32<<10)) // if that is too hopeful, the provider will say so
	}

	if v.fixedTokens()*3/4 > window {
		return nil // even at a kind count the prompt alone is too long, so the history would be given up in vain
	}
	b := v.budget(count, used, Threshold(window))
	p := &Plan{
		ID: fmt.Sprint("compaction_", v.seq+1), Cause: cause,
		SummaryTokens: min(max(scaled(b.share(summaryShare), b.density), minSummary), maxSummary),
		Window:        scaled(window, 1/max(count.scale, 1)),
		route:         route,
		Was:           count.used(),
		keptBytes:     int(float64(max(b.share(keptShare), minSummary)) * BytesPerToken),
	}
	tail := len(v.entries)
	if cause != event.CauseCommand { // the user wants a fresh start, and no step is under way
		var saved int
		tail, p.shortened, saved = v.latestSteps(b)
		if older, enough := v.shortenOlder(tail, b.history-saved-b.share(enoughShare)); enough {
			p.shortened = append(older, p.shortened...)
			return p.ifOfUse()
		}
	}

	old := slices.DeleteFunc(slices.Clone(v.entries[:tail]), v.isOpenPrompt)
	p.replaced = scaled(entryTokens(old)+contentTokens(v.recap), max(b.density, 1))
	if len(old) == 0 || cause == event.CauseThreshold && p.replaced < 2*p.SummaryTokens {
		return p.ifOfUse()
	}
	p.Passages, p.Earlier, p.before = passages(v.entries, tail, window), v.summary, v.seq+1
	if tail < len(v.entries) {
		p.before = v.entries[tail].seq
	}
	p.CachedView = v.findCachedView(p)
	return p
}

func (p *Plan) ifOfUse() *Plan {
	if len(p.shortened) == 0 {
		return nil
	}
	return p
}

func (v *view) isOpenPrompt(e entry) bool { return e.prompt && e.seq == v.turn }

// fixedTokens counts what no compaction takes out.
func (v *view) fixedTokens() int {
	fixed := v.systemTokens() + v.toolTokens() + noteTokens(v.notes)
	if i := slices.IndexFunc(v.entries, v.isOpenPrompt); i >= 0 {
		fixed += v.entries[i].tokens()
	}
	return fixed
}

// budget blames the history for whatever the provider counts beyond the
// estimate: that is where thought and images hide.
func (v *view) budget(count count, used, threshold int) budget {
	fixed := v.fixedTokens()
	b := budget{history: max(count.estimate-fixed, 1)}
	fixed = scaled(fixed, count.scale)
	b.density = max(float64(used-fixed)/float64(b.history), 1.0/maxScale)
	b.room = scaled(max(threshold-fixed, threshold/20), 1/b.density)
	return b
}

// latestSteps returns the index from which messages stay, and what the last step must give up for that.
func (v *view) latestSteps(b budget) (tail int, shortened []event.Shortened, saved int) {
	tail = len(v.entries)
	size := 0
	for i, e := range slices.Backward(v.entries) {
		if !v.isOpenPrompt(e) {
			size += e.tokens()
		}
		switch {
		case !e.beginsStep():
		case size <= b.share(tailShare):
			tail = i
		case tail < len(v.entries):
			return tail, nil, 0
		default:
			if shortened, saved, fits := squeeze(v.entries[i:], b.share(lastStepShare)); fits {
				return i, shortened, saved
			}
			return tail, nil, 0
		}
	}
	return tail, nil, 0
}

// squeeze cuts a step's results down to equal shares of room. What a short one leaves goes to the rest.
func squeeze(step []entry, room int) (shortened []event.Shortened, saved int, fits bool) {
	results := slices.DeleteFunc(slices.Clone(step), func(e entry) bool { return e.Role != sampler.Tool })
	slices.SortStableFunc(results, func(a, b entry) int { return a.tokens() - b.tokens() })
	room -= entryTokens(step) - entryTokens(results)
	for i, e := range results {
		share := room / (len(results) - i)
		keep := (int(float64(share-noteTokens(e.notes))*BytesPerToken) - worthSaving/2) / 2
		if e.tokens() > share && keep <= 0 {
			return nil, 0, false
		} else if e.tokens() > share {
			shortened, saved = append(shortened, event.Shortened{Call: e.call, Keep: keep}), saved+e.tokens()-share
		}
		room -= min(share, e.tokens())
	}
	return shortened, saved, room >= 0
}

// shortenOlder finds the mildest shortening of the results before tail that saves so many tokens.
func (v *view) shortenOlder(tail, needed int) (shortened []event.Shortened, enough bool) {
	for _, blanking := range []bool{false, true} {
		shortened = nil
		saved, steps := 0, 0
		for i, e := range slices.Backward(v.entries) {
			if e.Role == sampler.Assistant {
				steps++
			}
			keep := endBytes
			if blanking && steps >= blankAfter {
				keep = 0
			}
			if excess := contentTokens(e.Content) - Estimate(2*keep); i < tail && e.Role == sampler.Tool && excess > Estimate(worthSaving) {
				shortened, saved = append(shortened, event.Shortened{Call: e.call, Keep: keep}), saved+excess-Estimate(worthSaving/3)
			}
		}
		if saved >= needed {
			return shortened, true
		}
	}
	return nil, false
}
