package chatstate

import (
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/sampler"
)

const recapNote = "This session outgrew the context window, so its earlier messages are replaced by the summary below. " +
	"Carry on from there: do not repeat what is done, and read a file again before you rely on its text."

// compact folds in a compaction. It decides nothing: all that is in the event,
// so a later release with other thresholds still arrives at the same view.
func (v *view) compact(c event.Compacted) {
	v.outdateBaseline()
	for e, keep := range v.toShorten(c.Shortened) {
		e.shorten(keep, filepath.Join(c.SavedIn, resultFile(e.call)))
	}
	v.dropReasoning(func(e *entry) bool { return slices.Contains(c.DroppedReasoning, e.seq) })
	if c.Summary == "" {
		return
	}
	if v.turn > 0 && v.beforeSummary == nil {
		v.beforeSummary = new(v.conversation)
	}
	record := strings.Join(append([]string{c.Summary}, c.Kept...), "\n\n")
	v.steered = v.steeredBefore(c.Before)
	v.conversation = conversation{
		summary: c.Summary,
		recap:   append([]event.Content{note(recapNote)}, plain("<session-summary>\n"+defuse(record)+"\n</session-summary>")...),
		entries: slices.DeleteFunc(slices.Clone(v.entries), func(e entry) bool { return e.seq < c.Before && !v.isOpenPrompt(e) }),
	}
	v.restateTopics()
}

// steeredBefore returns what the user has added to the open turn before an event.
func (v *view) steeredBefore(seq uint64) string {
	text := v.steered
	for _, e := range v.entries {
		if v.turn > 0 && e.Role == sampler.User && v.turn < e.seq && e.seq < seq {
			text = strings.TrimSpace(text + "\n" + event.PlainText(e.Content))
		}
	}
	return text
}

// toShorten yields each result that the list names, and how much it keeps.
func (v *view) toShorten(list []event.Shortened) iter.Seq2[*entry, int] {
	keeps := map[string]int{}
	for _, s := range list {
		keeps[s.Call] = max(s.Keep, 0)
	}
	return func(yield func(*entry, int) bool) {
		for i := range v.entries {
			if keep, named := keeps[v.entries[i].call]; named && v.entries[i].Role == sampler.Tool && !yield(&v.entries[i], keep) {
				return
			}
		}
	}
}

func (e *entry) shorten(keep int, savedAs string) {
	text := event.PlainText(withoutImages(e.Content, "was removed to save context"))
	if e.wholeSize == 0 {
		e.wholeSize = len(text)
	}
	e.Content = plain(clip(text, keep, fmt.Sprintf("[Shortened to save context. All %d bytes are in %s]", e.wholeSize, savedAs)))
}

// restateTopics queues again the context whose latest statement has left the view.
func (v *view) restateTopics() {
	stated := map[string]string{}
	for _, e := range v.entries {
		for _, n := range e.notes {
			stated[n.Topic] = n.Text
		}
	}
	for _, n := range v.notes {
		stated[n.Topic] = n.Text
	}
	for _, topic := range slices.Sorted(maps.Keys(v.topics)) {
		if stated[topic] != v.topics[topic] {
			v.notes = append(v.notes, event.Context{Topic: topic, Text: v.topics[topic]})
		}
	}
}
