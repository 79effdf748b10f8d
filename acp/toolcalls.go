package acp

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"acpd/event"
	"acpd/internal/escape"
	"acpd/internal/shape"
)

// A client without terminals gets a running command's output as text, and each
// update replaces the last. So it gets only the tail, and only so often.
const (
	outputTail = 4 << 10
	outputRest = 50 * time.Millisecond
)

// shownCall is what the client knows of a call that has not ended.
type shownCall struct {
	call       event.Call
	display    event.Display
	announced  bool // a tool_call has been sent
	streaming  bool // the model is still writing it
	proposed   bool
	retitled   bool // a question has replaced its title
	inTerminal bool
	child      string // the session that it has started, if the client knows of such
	tail       string
	tailSent   bool
}

// expect notes a reply's calls, of the session or of a subagent.
func (t *translator) expect(from string, calls []event.Call) {
	for _, call := range calls {
		call.ID = event.Within(from, call.ID)
		_, announced := t.shown(call.ID)
		t.calls[call.ID] = &shownCall{call: call, announced: announced}
	}
	t.failStreamingCalls(from)
}

func (t *translator) propose(p event.CallProposed) {
	c := t.calls[p.Call]
	if c == nil { // the client came in after the reply
		c = &shownCall{call: event.Call{ID: p.Call}}
		t.calls[p.Call] = c
	}
	p.Title = t.titleOf(p)
	c.display, c.proposed, c.call.Arguments = p.Display, true, cmp.Or(p.Arguments, c.call.Arguments)
	c.inTerminal = p.Kind == event.KindExecute && bool(t.offers.Meta.TerminalOutput)

	u := t.describe(c, p.Diffs)
	u.Kind = "tool_call"
	if c.inTerminal { // Zed creates a terminal only for a tool_call, which replaces an earlier one
		u.Meta.Info = terminalInfo{p.Call, p.Dir}
	} else if c.announced {
		u.Kind = "tool_call_update"
	}
	c.announced = true
	t.sendCall(u)
}

// titleOf says whose a call is, unless the client sees that from its session.
func (t *translator) titleOf(p event.CallProposed) string {
	if t.children != nil {
		return p.Title
	}
	return t.roster.Title(p)
}

// describe is the whole of a call that has not started.
func (t *translator) describe(c *shownCall, diffs []event.Diff) toolCall {
	u := toolCall{
		ToolCallID: c.call.ID,
		Status:     "pending",
		Title:      t.formatTitle(c.display.Title, c.display.Kind),
		Name:       c.call.Name,
		ToolKind:   c.display.Kind,
		Content:    append(c.fixtures(), t.formatDiffs(diffs)...),
		Locations:  c.display.Locations,
	}
	if t.showsOnlyFirstDiff(diffs) {
		u.Locations = nil // the first would replace the title
	}
	if shape.Arguments(c.call.Arguments) == nil && json.Valid([]byte(c.call.Arguments)) {
		u.RawInput = json.RawMessage(c.call.Arguments)
	}
	return u
}

// shown returns a call only if the client has been told of it. Zed shows an
// update of any other as an error.
func (t *translator) shown(id string) (*shownCall, bool) {
	c := t.calls[id]
	return c, c != nil && c.announced
}

func change(id, status string) toolCall {
	return toolCall{Kind: "tool_call_update", ToolCallID: id, Status: status}
}

func (t *translator) start(s event.CallStarted) {
	if _, ok := t.shown(s.Call); ok {
		t.sendCall(change(s.Call, "in_progress"))
	}
}

func (t *translator) output(delta event.Delta) {
	c, ok := t.shown(delta.ID)
	if !ok {
		return
	}
	if c.inTerminal {
		u := change(delta.ID, "in_progress")
		u.Meta.Output = terminalOutput{delta.ID, delta.Text}
		t.sendCall(u)
		return
	}
	c.tail += delta.Text
	c.tail, c.tailSent = c.tail[max(0, len(c.tail)-outputTail):], false
	if t.rested == nil {
		t.sendTails()
	}
}

// sendTails sends the output that the client lacks, and then rests.
func (t *translator) sendTails() {
	t.rested = nil
	for id, c := range t.calls {
		if c.tail != "" && !c.tailSent {
			u := change(id, "in_progress")
			u.Content, c.tailSent = c.outputSoFar(), true
			t.sendCall(u)
			t.rested = time.After(outputRest)
		}
	}
}

func (t *translator) end(e event.CallEnded) {
	t.sendTails() // so that timing decides nothing but which tails in between are skipped
	c, ok := t.shown(e.Call)
	if delete(t.calls, e.Call); !ok {
		return
	}
	u := change(e.Call, "completed")
	if c.retitled {
		u.Title = t.formatTitle(c.display.Title, c.display.Kind)
	}
	diffs := e.Diffs
	if e.Failed {
		u.Status = "failed"
	} else if diffs == nil {
		diffs = c.display.Diffs
	}

	if !t.showsOnlyFirstDiff(diffs) {
		u.Locations = e.Locations
	}
	u.Content = append(c.fixtures(), t.formatDiffs(diffs)...)
	if e.Exit == nil { // so the result is not the output
		u.Content = append(u.Content, c.outputSoFar()...)
	}
	// The model's copy of a diff, or of a terminal's output, would only repeat it.
	if (len(diffs) == 0 || e.Failed) && !c.inTerminal {
		for _, part := range e.Content {
			u.Content = append(u.Content, formatResult(c.call.Name, e.Failed, part))
		}
	}
	if c.inTerminal {
		if text := event.PlainText(e.Content); e.Exit == nil && text != "" { // a refusal or a job's start; Zed shows no text beside a terminal
			u.Meta.Output = terminalOutput{e.Call, escape.Controls(text) + "\n"}
		}
		u.Meta.Exit.TerminalID = e.Call
		if e.Exit != nil && e.Exit.Signal != "" {
			u.Meta.Exit.Signal = &e.Exit.Signal
		} else if e.Exit != nil {
			u.Meta.Exit.ExitCode = &e.Exit.Code
		}
	}
	t.sendCall(u)
}

// fixtures is the content that every update of a call's must repeat.
func (c *shownCall) fixtures() []toolCallContent {
	switch {
	case c.inTerminal:
		return []toolCallContent{{Type: "terminal", TerminalID: c.call.ID}}
	case c.child != "":
		return []toolCallContent{{Type: "session", SessionID: c.child}}
	}
	return nil
}

func (c *shownCall) outputSoFar() []toolCallContent {
	if c.tail == "" {
		return nil
	}
	return []toolCallContent{literal(event.Text(strings.ToValidUTF8(c.tail, "")))} // the cut may have split a character
}
