package interop

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// traffic is the messages that a client printed, one to a line.
type traffic []message

type message struct {
	Method string
	Params struct {
		Update   update
		ToolCall update
		Path     string
	}
	Result struct{ SessionID, StopReason string }
}

// update is a session update, or the tool call in a permission request.
type update struct {
	SessionUpdate, ToolCallID, Title, Status string
	Content                                  contents
}

type content struct {
	Text                   string
	Content                struct{ Text string }
	Path, OldText, NewText string
}

// contents is a tool call's list, or the single block of a message's chunk.
type contents []content

func (c *contents) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]content)(c))
}

func parseTraffic(t *testing.T, lines string) (messages traffic) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var m message
		if err := json.Unmarshal([]byte(line), &m); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		messages = append(messages, m)
	}
	return messages
}

func (tr traffic) only(method string) traffic {
	return slices.DeleteFunc(slices.Clone(tr), func(m message) bool { return m.Method != method })
}

// before is what came ahead of the first message with a method.
func (tr traffic) before(method string) traffic {
	return tr[:max(0, slices.IndexFunc(tr, func(m message) bool { return m.Method == method }))]
}

// text joins the chunks of one kind.
func (tr traffic) text(kind string) string {
	var text strings.Builder
	for _, m := range tr {
		if u := m.Params.Update; u.SessionUpdate == kind {
			text.WriteString(u.Content[0].Text)
		}
	}
	return text.String()
}

// calls folds the updates of each tool call into what an editor is left showing.
func (tr traffic) calls(t *testing.T) (calls []update) {
	t.Helper()
	for _, m := range tr {
		switch u := m.Params.Update; u.SessionUpdate {
		case "tool_call":
			calls = append(calls, u)
		case "tool_call_update":
			i := slices.IndexFunc(calls, func(call update) bool { return call.ToolCallID == u.ToolCallID })
			if i < 0 {
				t.Fatalf("call %q was updated before it was announced", u.ToolCallID)
			}
			calls[i].Status = u.Status
			if u.Content != nil {
				calls[i].Content = u.Content
			}
		}
	}
	return calls
}

func (tr traffic) wantEndOfTurn(t *testing.T) {
	t.Helper()
	if !slices.ContainsFunc(tr, func(m message) bool { return m.Result.StopReason == "end_turn" }) {
		t.Errorf("no prompt was answered with end_turn: %+v", tr)
	}
}
