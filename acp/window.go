package acp

import (
	"math"

	"acpd/event"
)

// meter sends nothing for an unknown window, as ACP's update must give its size.
func (t *translator) meter(m event.Meter) {
	if m.Window == 0 {
		return
	}
	u := usageUpdate{Kind: "usage_update", Used: m.Used, Size: m.Window}
	if m.Cost > 0 {
		u.Cost = cost{math.Round(m.Cost*1e8) / 1e8, "USD"} // without the noise of summing floats
	}
	t.send(u)
}

// compaction tells of one in ACP's own update if the client takes that, and else in words.
func (t *translator) compaction(e event.Event) {
	var started event.CompactionStarted
	var words string
	u := compactionUpdate{Kind: "compaction_update"}
	switch body := e.Body.(type) {
	case event.CompactionStarted:
		started, u.Status, words = body, "in_progress", "The context window is nearly full. Compacting…"
	case event.Compacted:
		defer t.meter(body.Meter)
		started, u.Status, words = body.CompactionStarted, "completed", body.Explain()
		if body.Summary != "" {
			u.Summary = []contentBlock{textBlock(body.Summary)}
		}
	case event.CompactionFailed:
		started, u.Status, u.Error, words = body.CompactionStarted, "failed", body.Error, body.Explain()
		if body.Error == "" {
			u.Status = "cancelled"
		}
	}
	u.CompactionID = started.ID
	if t.offers.Session.Compaction {
		t.send(u)
	} else if started.Cause != event.CauseCommand { // which answers for itself
		t.aside(e, words)
	}
}
