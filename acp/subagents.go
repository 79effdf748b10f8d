package acp

import (
	"cmp"

	"github.com/sourcegraph/jsonrpc2"

	"acpd/event"
	"acpd/internal/escape"
)

// A client that offers subagents is shown each as a session of its own. Any
// other sees their calls among the parent's, and nothing of what they say.

type subagentUpdate struct {
	Kind         string            `json:"sessionUpdate"`
	SessionID    string            `json:"sessionId"`
	Title        string            `json:"title,omitempty"`
	Description  string            `json:"description,omitempty"`
	Capabilities *subagentControls `json:"capabilities,omitempty"`
	State        subagentState     `json:"state"`
}

type subagentControls struct {
	Cancel *empty `json:"cancel,omitempty"`
}

type subagentState struct {
	State      string          `json:"state"`
	StopReason string          `json:"stopReason,omitempty"`
	Error      *jsonrpc2.Error `json:"error,omitempty"`
}

// messageUpdate is one session's view of a message between two.
type messageUpdate struct {
	Kind               string         `json:"sessionUpdate"`
	MessageID          string         `json:"messageId"`
	Sender             string         `json:"senderSessionId"`
	Recipient          string         `json:"recipientSessionId"`
	SenderMessageID    string         `json:"senderMessageId,omitempty"`
	RecipientMessageID string         `json:"recipientMessageId,omitempty"`
	Content            []contentBlock `json:"content"`
}

func (subagentUpdate) isUpdate() {}
func (messageUpdate) isUpdate()  {}

// childSessions is the way to such a client's subagents. They are named by their paths, and the parent by "".
type childSessions struct {
	parent    string
	sendTo    func(session string, u update)
	announced map[string]bool
}

func (c *childSessions) id(path string) string { return event.Within(c.parent, path) }

// send first announces a subagent that the client has missed by coming in late.
func (c *childSessions) send(path string, u update) {
	if path != "" && !c.announced[path] {
		c.report(path, subagentUpdate{Capabilities: &subagentControls{Cancel: &empty{}}, State: subagentState{State: "running"}})
	}
	c.sendTo(c.id(path), u)
}

func (c *childSessions) report(path string, u subagentUpdate) {
	u.Kind, u.SessionID, c.announced[path] = "subagent_update", c.id(path), true
	c.send(event.Owner(path), u)
}

// sendCall sends an update of a call to the session that made it, if the client knows of such.
func (t *translator) sendCall(u toolCall) {
	if t.children == nil {
		t.send(u)
	} else {
		t.children.send(event.Owner(u.ToolCallID), u)
	}
}

// subagent shows what is not a call or warning of a subagent's.
func (t *translator) subagent(e event.Event) {
	from, body := event.Unwrap(e.Body)
	switch b := body.(type) {
	case event.CallStreaming:
		t.announceStreamingCall(from, b)
	case event.Replied:
		t.expect(from, b.Calls)
	case event.ReplyDropped:
		t.failStreamingCalls(from)
	case event.SubagentEnded:
		t.failStreamingCalls(event.Within(from, b.Call))
	}
	c := t.children
	if c == nil {
		return
	}
	switch b := body.(type) {
	case event.SubagentStarted:
		t.announce(from, b)
	case event.Delta:
		if kind := chunkKind(b.Stream); kind != "" {
			c.send(from, chunkUpdate{kind, b.ID, textBlock(b.Text)})
		}
	case event.ReplyDropped:
		c.send(from, chunkUpdate{"agent_message_chunk", asideID(e), textBlock(ownWords("Disregard the reply above: " + b.Reason))})
	case event.PhaseChanged:
		c.report(from, subagentUpdate{State: subagentState{State: map[bool]string{true: "requires_action", false: "running"}[b.Phase == event.PhaseUser]}})
	case event.SubagentEnded:
		c.report(event.Within(from, b.Call), subagentUpdate{Capabilities: &subagentControls{}, State: idleState(b)})
	}
}

// announce names a subagent, ties it to its call, and shows its task on both sides.
func (t *translator) announce(owner string, started event.SubagentStarted) {
	c, path := t.children, event.Within(owner, started.Call)
	c.report(path, subagentUpdate{
		Title: started.Title, Description: escape.Controls(started.Agent),
		Capabilities: &subagentControls{Cancel: &empty{}}, State: subagentState{State: "running"},
	})
	if call, ok := t.shown(path); ok {
		u := change(path, "in_progress")
		call.child = c.id(path)
		u.Content = call.fixtures()
		t.sendCall(u)
	}
	sent := messageUpdate{Kind: "session_message", Sender: c.id(owner), Recipient: c.id(path), Content: []contentBlock{textBlock(started.Task)}}
	received := sent
	sent.MessageID, received.MessageID = "task_"+started.Call, "task"
	sent.RecipientMessageID, received.SenderMessageID = received.MessageID, sent.MessageID
	c.send(owner, sent)
	c.send(path, received)
}

func idleState(ended event.SubagentEnded) subagentState {
	state := subagentState{State: "idle", StopReason: string(wireReason(ended.Reason))}
	switch wireReason(ended.Reason) {
	case event.StopEndTurn, event.StopMaxTokens, event.StopMaxSteps, event.StopRefusal, event.StopCancelled:
	case event.StopError:
		state.Error = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: oneLine(cmp.Or(ended.Error, "the turn failed"))}
	default: // such as a crash, for which ACP has no word
		state.StopReason = "_" + state.StopReason
	}
	return state
}
