package chatstate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"acpd/event"
)

// ErrNoGain says that a summary would not have made the view smaller.
var ErrNoGain = errors.New("the summary is no shorter than what it would replace")

// compact turns a plan into the one event that carries it out.
func (h *history) compact(ctx context.Context, plan *Plan, summary string, kept []string) (c event.Compacted, err error) {
	v, outputDir := &h.view, h.transcript.OutputDir()
	c = event.Compacted{CompactionStarted: plan.CompactionStarted, Shortened: plan.shortened, Was: plan.Was}
	if len(plan.Passages) > 0 {
		if Estimate(len(summary)) >= plan.replaced {
			return c, ErrNoGain
		}
		// A model may overshoot what it was asked for. Left whole, that could fill the window again.
		c.Summary, c.Before = clip(summary, int(float64(plan.SummaryTokens)*BytesPerToken*3/4), "[…]"), plan.before
		if c.Kept, err = v.mustKeep(plan, outputDir); err != nil {
			return c, err
		}
		c.Kept = append(c.Kept, kept...)
	}
	if len(c.Shortened) > 0 {
		c.SavedIn = outputDir
	}
	for e := range v.toShorten(c.Shortened) {
		if e.wholeSize == 0 {
			if err := save(outputDir, resultFile(e.call), event.PlainText(e.Content)); err != nil {
				return c, err
			}
		}
	}

	c.DroppedReasoning = v.findInvalidatedReasoning(c)

	// The event holds its own outcome, so it is tried on a copy first.
	trial := view{Instructed: v.Instructed, conversation: v.conversation, turn: v.turn, baseline: v.baseline, notes: slices.Clip(v.notes), topics: v.topics}
	trial.entries = slices.Clone(v.entries)
	trial.compact(c)
	c.Meter = event.Meter{Used: trial.count(plan.route.Origin()).used(), Window: Window(plan.route), Cost: h.progress.Cost}
	return c, h.record(ctx, c)
}

// findInvalidatedReasoning returns the event numbers of the messages that stay
// after c, and whose reasoning is bound to a prefix that c changes.
func (v *view) findInvalidatedReasoning(c event.Compacted) (seqs []uint64) {
	firstAffected := c.Before
	if c.Summary == "" {
		firstAffected = v.seq + 1
		for e := range v.toShorten(c.Shortened) {
			firstAffected = min(firstAffected, e.seq+1) // a result has the number of the reply before it
		}
	}
	for _, e := range v.entries {
		if e.seq >= firstAffected && e.IsReasoningPrefixBound() {
			seqs = append(seqs, e.seq)
		}
	}
	return seqs
}

// mustKeep is what no summary is trusted with.
func (v *view) mustKeep(plan *Plan, outputDir string) (kept []string, err error) {
	for _, e := range slices.Backward(v.entries) {
		if e.prompt && v.turn == 0 { // in a turn, the prompt itself stays
			kept = append(kept, "The user's latest request:\n"+clip(event.PlainText(e.Content), min(plan.keptBytes/2, 4000), "[…]"))
			break
		}
	}
	if steering := v.steeredBefore(plan.before); steering != "" {
		kept = append(kept, "The user added to the current request:\n"+clip(steering, plan.keptBytes/2, "[…]"))
	}
	if v.edited.edits == 0 {
		return kept, nil
	}
	paths, err := v.edited.describe(plan.keptBytes, outputDir)
	return append(kept, paths), err
}

func resultFile(call string) string { return filepath.Base(call) + ".txt" }

// save leaves a text where the model may read it.
func save(outputDir, name, text string) error {
	if err := os.MkdirAll(outputDir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(outputDir, name), []byte(text), 0o600)
}
