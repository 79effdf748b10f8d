package acp

import (
	"strconv"
	"strings"

	"acpd/event"
	"acpd/kernel"
)

// A cursor is the end of a turn, and its id is that event's number after this prefix.
const cursorPrefix = "after_"

type forkParams struct {
	openParams
	CursorID *string `json:"cursorId"`
}

func (c *connection) forkSession(r *request, p forkParams) (finish[setupResult], error) {
	setup, err := c.parseSetup(p.setupParams)
	if err != nil {
		return nil, err
	}
	var at kernel.Branch
	if p.CursorID != nil {
		number, ours := strings.CutPrefix(*p.CursorID, cursorPrefix)
		if at.AfterTurn, _ = strconv.ParseUint(number, 10, 64); !ours || at.AfterTurn == 0 {
			return nil, badParams("the cursor is not one that acpd gave out")
		}
	}
	return inOrder(c, p.SessionID, func() (setupResult, error) {
		state, err := c.service.OpenFork(p.SessionID, at, setup)
		if err != nil {
			return setupResult{}, err
		}
		return c.attendNew(r, state, setup)
	}), nil
}

type cursorUpdate struct {
	Kind         string       `json:"sessionUpdate"`
	CursorID     string       `json:"cursorId"`
	Anchor       cursorAnchor `json:"anchor"`
	Capabilities struct {
		Fork empty `json:"fork"`
	} `json:"capabilities"`
}

func (cursorUpdate) isUpdate() {}

type cursorAnchor struct {
	Type       string `json:"type"`
	MessageID  string `json:"messageId,omitempty"`
	ToolCallID string `json:"toolCallId,omitempty"`
	Position   string `json:"position"`
}

// markCursor offers a fork after each turn, anchored to the last of its messages
// and calls. It cannot go before a prompt, whose id the client that sent it never learns.
func (t *translator) markCursor(e event.Event) {
	switch body := e.Body.(type) {
	case event.TurnStarted:
		t.anchor = cursorAnchor{}
	case event.Delta:
		if kind := map[event.Stream]string{event.StreamText: "agent_message", event.StreamThought: "agent_thought"}[body.Stream]; kind != "" && body.Text != "" {
			t.anchor = cursorAnchor{Type: kind, MessageID: body.ID, Position: "after"}
		}
	case event.CallProposed:
		t.anchor = cursorAnchor{Type: "tool_call", ToolCallID: body.Call, Position: "after"}
	case event.TurnEnded:
		if t.anchor.Type != "" {
			t.send(cursorUpdate{Kind: "cursor_update", CursorID: cursorPrefix + strconv.FormatUint(e.Seq, 10), Anchor: t.anchor})
		}
	}
}
