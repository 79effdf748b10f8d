package actor

import (
	"fmt"
	"strings"
	"time"

	"acpd/event"
	"acpd/sampler"
)

// draft is a message that the model is still writing.
type draft struct {
	id       string
	bytes    int  // how much of it the user has seen
	answered bool // some of that was an answer, not thought or blanks
	// callOffset is the number of call ids that the turn used before this draft.
	callOffset       int
	hasAnnouncedCall bool
}

func (t *turn) newDraft() *draft {
	t.messages++
	return &draft{id: fmt.Sprintf("msg_%d_%d", t.number, t.messages), callOffset: t.calls}
}

// reserveCallID returns the id of the draft's call at index. No later draft
// gets that id, even if this one is dropped.
func (t *turn) reserveCallID(d *draft, index int) string {
	number := d.callOffset + index + 1
	t.calls = max(t.calls, number)
	return fmt.Sprintf("call_%d_%d", t.number, number)
}

func (t *turn) announceCall(d *draft, call sampler.PartialCall) event.Body {
	d.hasAnnouncedCall = true
	return event.CallStreaming{Message: d.id, Call: t.reserveCallID(d, call.Index), Name: call.Name, Path: call.Path}
}

// isVisible reports whether clients have received any part of the draft.
func (d *draft) isVisible() bool { return d.bytes > 0 || d.hasAnnouncedCall }

func (d *draft) extend(p sampler.Progress) event.Body {
	d.bytes += len(p.Text)
	d.answered = d.answered || p.Stream == event.StreamText && strings.TrimSpace(p.Text) != ""
	return event.Delta{Stream: p.Stream, ID: d.id, Text: p.Text}
}

// abandon tells the user of a retry, and withdraws what they have seen of the draft.
func (d *draft) abandon(r sampler.Retry) event.Body {
	text := fmt.Sprintf("%s. Trying again in %v (attempt %d of %d).",
		strings.TrimSuffix(r.Cause.Error(), "."), r.Wait.Round(100*time.Millisecond), r.Attempt, r.Attempts)
	if d.isVisible() {
		return event.ReplyDropped{Message: d.id, Reason: text}
	}
	return event.Notice{Text: text}
}
