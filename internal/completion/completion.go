// Package completion decides whether a turn that ended normally also finished
// its work. It serves the runs that no user watches: acpd -p and automations.
//
// It folds the turn's events, and reads only the metadata of the files that they name.
package completion

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"acpd/actor"
	"acpd/event"
)

// Tracker folds the events of one run. Its zero value is ready for use.
type Tracker struct {
	roster  event.Roster
	changes changeTracker

	pendingText strings.Builder
	// finalReply is the model's latest reply, and finalText is its text.
	finalReply *event.Replied
	finalText  string
	// confirmingModel is the latest model whose provider confirmed the end of a reply.
	confirmingModel string
	// hasOutput is true once the model has replied or a slash command has printed something.
	hasOutput bool
	// hasBrokenSettings is true if the latest call failed because the settings cannot be loaded.
	hasBrokenSettings bool
}

// Observe folds the next event.
func (t *Tracker) Observe(e event.Event) {
	switch body := t.roster.Flatten(e.Body).(type) {
	case event.Delta:
		if body.Stream == event.StreamText {
			t.pendingText.WriteString(body.Text)
		}
	case event.ReplyDropped:
		t.pendingText.Reset()
	case event.Replied:
		t.finalReply, t.finalText, t.hasOutput = &body, t.pendingText.String(), true
		t.pendingText.Reset()
		t.changes.observeCalls(body.Calls)
		if !body.Unconfirmed {
			t.confirmingModel = body.Model
		}
	case event.CommandRan:
		t.hasOutput = t.hasOutput || strings.TrimSpace(body.Output) != ""
	case event.CallProposed:
		t.hasOutput = t.hasOutput || body.Document != ""
		t.changes.observeProposal(body)
	case event.CallEnded:
		t.hasBrokenSettings = body.Failed && strings.HasPrefix(event.PlainText(body.Content), actor.ErrBrokenSettings.Error())
		t.changes.observeResult(body, e.Time)
	}
}

// Check returns why the work is unfinished, or nil. Call it after a turn has ended with [event.StopEndTurn].
func (t *Tracker) Check() error {
	if !t.hasOutput {
		return errors.New("the model neither answered nor did anything")
	}
	if t.hasBrokenSettings {
		return errors.New("no tool could run, because a settings file is invalid")
	}
	if reply := t.finalReply; reply != nil && len(reply.Calls) == 0 {
		if strings.TrimSpace(t.finalText) == "" {
			return errors.New("the model's final reply was empty")
		}
		// Some servers never confirm the end of a reply. For them, the text is the only evidence.
		if reply.Unconfirmed && (t.confirmingModel == reply.Model || !isCompleteText(t.finalText)) {
			return errors.New("the stream of the model's final reply ended without a finish reason, and the reply appears truncated")
		}
	}
	return t.changes.check()
}

// isCompleteText reports whether text has no open code fence, and is a single word or ends a sentence, a line or a structure.
func isCompleteText(text string) bool {
	if strings.Count(text, "```")%2 == 1 {
		return false
	}
	trimmed := strings.TrimSpace(text)
	last, _ := utf8.DecodeLastRuneInString(trimmed)
	switch {
	case strings.ContainsRune(",:;，、：", last):
		return false
	case strings.HasSuffix(text, "\n"), strings.ContainsRune("\"'`*_|>…", last):
		return true
	case unicode.In(last, unicode.Sentence_Terminal, unicode.Pe, unicode.Pf, unicode.So):
		return true
	}
	const maxWordBytes = 64 // Chinese and Japanese sentences contain no spaces either
	return len(trimmed) <= maxWordBytes && !strings.ContainsFunc(trimmed, unicode.IsSpace)
}
