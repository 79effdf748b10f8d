package subagents

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
)

const (
	// Purpose marks what a subagent has spent, on its parent's account.
	Purpose = "subagent"
	// maxResult is how many bytes of a call's text the parent's log repeats.
	maxResult = 8 << 10
	// maxLine is how many bytes of a message are held back for want of a line's end.
	maxLine = 4 << 10
)

// relay copies what the user sees of a child, and what that spends, into its parent's log.
type relay struct {
	call   string
	to     actor.Log
	charge func(tokens int)

	mu     sync.Mutex
	events *chatstate.Cursor
	// line is the unfinished last line of a message. The pieces of parallel
	// children cannot be stored joined, so each token would be an event of its own.
	line   event.Delta
	asking bool

	// These are for whoever has closed the child.
	message  strings.Builder // the text of the latest step
	begun    string          // a message that was cut off, and that the next goes on with
	notice   string
	findings chatstate.Findings
}

func (r *relay) answer() string { return strings.TrimSpace(r.message.String()) }

func (r *relay) ready() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.events.Ready()
}

// forward copies the events that wait. It reports false once the child has closed.
func (r *relay) forward(ctx context.Context) (more bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	events, closed := r.events.Take()
	var copies []event.Body
	for _, e := range events {
		r.note(e.Body)
		if delta, ok := e.Body.(event.Delta); ok && delta.Stream != event.StreamOutput {
			copies = append(copies, r.extend(delta)...)
		} else {
			copies = append(append(copies, r.endLine()...), r.copies(e.Body)...)
		}
	}
	return closed == nil, r.to.Record(ctx, copies...)
}

func (r *relay) note(body event.Body) {
	r.findings.Add(body)
	switch b := body.(type) {
	case event.PhaseChanged:
		if b.Phase == event.PhaseModel {
			r.restart()
		}
	case event.ReplyDropped:
		r.restart()
	case event.Delta:
		if b.Stream == event.StreamText {
			r.message.WriteString(b.Text)
		}
	case event.Notice:
		r.notice = b.Text
	case event.Replied:
		if r.begun = ""; b.Finish == event.FinishLength && len(b.Calls) == 0 {
			r.begun = r.message.String()
		}
		r.charge(max(b.Usage.Input+b.Usage.Output, b.Meter.Used)) // which is an estimate if the provider gave no count
	case event.Spent:
		if b.For != Purpose { // or else the subagent below has charged it
			r.charge(b.Usage.Input + b.Usage.Output)
		}
	}
}

func (r *relay) restart() {
	r.message.Reset()
	r.message.WriteString(r.begun)
	r.notice = ""
}

func (r *relay) copies(body event.Body) []event.Body {
	switch b := body.(type) {
	case event.Relayed:
		b.From = event.Within(r.call, b.From)
		return []event.Body{b}
	case event.Spent:
		b.For = Purpose
		return []event.Body{b}
	case event.Replied:
		spent := event.Spent{For: Purpose, Model: b.Model, Usage: b.Usage, Cost: b.Cost}
		return append(r.wrap(event.Replied{Message: b.Message, Origin: b.Origin, Calls: b.Calls, Finish: b.Finish}), spent)
	case event.PhaseChanged:
		if asking := b.Phase == event.PhaseUser; asking != r.asking {
			r.asking = asking
			return r.wrap(b)
		}
	case event.CallEnded:
		b.Content = shorten(b.Content)
		return r.wrap(b)
	case event.Delta, event.ReplyDropped, event.CallStreaming, event.CallProposed, event.CallStarted, event.Notice, event.SubagentStarted, event.SubagentEnded:
		return r.wrap(b)
	}
	return nil
}

func (r *relay) wrap(body event.Body) []event.Body {
	return []event.Body{event.Relayed{From: r.call, Body: body}}
}

// extend returns the lines that a piece of a message completes.
func (r *relay) extend(piece event.Delta) (lines []event.Body) {
	if !event.Continues(r.line, piece) {
		lines = r.endLine()
	}
	end := strings.LastIndexByte(piece.Text, '\n') + 1
	if len(r.line.Text)+len(piece.Text)-end > maxLine {
		end = len(piece.Text)
	}
	r.line = event.Delta{Stream: piece.Stream, ID: piece.ID, Text: r.line.Text + piece.Text[:end]}
	if end > 0 {
		lines = append(lines, r.endLine()...)
	}
	r.line.Text += piece.Text[end:]
	return lines
}

func (r *relay) endLine() []event.Body {
	line := r.line
	if r.line.Text = ""; line.Text == "" {
		return nil
	}
	return r.wrap(line)
}

// shorten keeps both ends of each long text. The child's own log has it whole.
func shorten(content []event.Content) []event.Content {
	content = slices.Clone(content)
	for i, part := range content {
		if text := part.Data.Value; part.Kind == event.ContentText && len(text) > maxResult {
			head, tail := strings.ToValidUTF8(text[:maxResult/2], ""), strings.ToValidUTF8(text[len(text)-maxResult/2:], "")
			content[i] = event.Text(fmt.Sprintf("%s\n[%d more bytes, which the subagent saw]\n%s", head, len(text)-len(head)-len(tail), tail))
		}
	}
	return content
}
