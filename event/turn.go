package event

import (
	"encoding/json"
	"fmt"
)

// TurnStarted opens a turn with the prompt that it answers.
type TurnStarted struct {
	// Prompt is the id of the user's message.
	Prompt  string    `json:"prompt"`
	Content []Content `json:"content"`
	// Typed is the slash command that expanded to Content, if one did.
	Typed string `json:"typed,omitempty"`
	// Echoed says that clients have been shown Content, in the slash command that submitted it.
	Echoed bool `json:"echoed,omitempty"`
}

// Screening says that the open turn's prompt waits for a check, or has passed it.
// If the turn ends in between, however it does, no model is to see the prompt.
type Screening struct {
	Passed bool `json:"passed,omitempty"`
}

// Phase is what a turn is waiting for.
type Phase string

// The phases of a turn.
const (
	PhaseModel Phase = "waiting_for_model"
	PhaseTools Phase = "running_tools"
	PhaseUser  Phase = "waiting_for_user"
)

// PhaseChanged reports a new phase. Every step begins with [PhaseModel].
type PhaseChanged struct {
	Phase Phase `json:"phase"`
}

// Stream is a kind of text that arrives piece by piece.
type Stream string

// The streams.
const (
	StreamText    Stream = "text"    // the model's answer
	StreamThought Stream = "thought" // the model's readable reasoning
	StreamOutput  Stream = "output"  // a running tool's output
)

// Delta is more text of a message, or more output of a tool call.
type Delta struct {
	Stream Stream `json:"stream"`
	// ID is that of the message or call.
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Origin is a model on a connection, as that was set up at the time.
type Origin struct {
	// Model is written connection/model.
	Model string `json:"model"`
	// Revision changes whenever the connection's settings do.
	Revision string `json:"revision,omitempty"`
}

// Replied completes a model's message, whose text came before it as deltas.
type Replied struct {
	Message string `json:"message"`
	Origin
	Calls  []Call `json:"calls,omitempty"`
	Finish Finish `json:"finish"`
	// Unconfirmed is true if the provider closed the stream without a finish reason, so the reply may be truncated.
	Unconfirmed bool  `json:"unconfirmed,omitempty"`
	Usage       Usage `json:"usage,omitzero"`
	// Cost is this request's, in US dollars, and 0 if the price is unknown.
	Cost  float64 `json:"cost,omitempty"`
	Meter Meter   `json:"meter,omitzero"`
	// Echo is what the provider needs sent back with this message, such as
	// signed reasoning. Only the dialect that wrote it can read it.
	Echo json.RawMessage `json:"echo,omitempty"`
	// DroppedReasoning says that the provider rejected the signed reasoning of
	// the earlier messages. Later requests omit it too.
	DroppedReasoning bool `json:"dropped_reasoning,omitempty"`
}

// Finish is why a model stopped writing.
type Finish string

// The ways in which a whole reply ends.
const (
	FinishStop    Finish = "stop"
	FinishCalls   Finish = "tool_calls"
	FinishLength  Finish = "length"
	FinishRefusal Finish = "refusal"
)

// ReplyDropped withdraws a message that broke off and is being asked for
// again. The user has seen its beginning; the model never will.
type ReplyDropped struct {
	Message string `json:"message"`
	Reason  string `json:"reason"`
}

// InputRejected says that a provider would not take a request with images that
// were new to its model. They are kept from that model, or every later request would fail too.
type InputRejected struct {
	Origin
	// Reason is the provider's.
	Reason string `json:"reason,omitempty"`
}

// Explain words the event for the user.
func (r InputRejected) Explain() string {
	return fmt.Sprintf("%s rejected a request with new images, and gets a placeholder for each from now on. It said: %s", r.Model, r.Reason)
}

// StopReason is why a turn ended.
type StopReason string

// The ways in which a turn ends.
const (
	StopEndTurn     StopReason = "end_turn"
	StopMaxTokens   StopReason = "max_tokens"
	StopMaxSteps    StopReason = "max_turn_requests"
	StopMaxCost     StopReason = "max_cost"
	StopUnfinished  StopReason = "unfinished" // the turn ended before its task or workflow was complete
	StopRepeating   StopReason = "repeating"  // the model went round in circles
	StopRefusal     StopReason = "refusal"
	StopCancelled   StopReason = "cancelled"
	StopError       StopReason = "error"
	StopInterrupted StopReason = "interrupted" // found open after a crash
)

// TurnEnded closes a turn. Every call in it has ended before.
type TurnEnded struct {
	Prompt string     `json:"prompt"`
	Reason StopReason `json:"reason"`
	Error  string     `json:"error,omitempty"`
	// Withheld says that its prompt had yet to pass a [Screening].
	Withheld bool `json:"withheld,omitempty"`
}

// Forgotten reports whether the turn is kept from every model. The user still sees it.
func (t TurnEnded) Forgotten() bool { return t.Reason == StopRefusal || t.Withheld }

func (TurnStarted) Type() string   { return "turn_started" }
func (Screening) Type() string     { return "screening" }
func (PhaseChanged) Type() string  { return "phase_changed" }
func (Delta) Type() string         { return "delta" }
func (Replied) Type() string       { return "replied" }
func (ReplyDropped) Type() string  { return "reply_dropped" }
func (InputRejected) Type() string { return "input_rejected" }
func (TurnEnded) Type() string     { return "turn_ended" }
