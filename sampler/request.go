package sampler

import (
	"cmp"
	"encoding/json"
	"time"

	"acpd/event"
)

// Request asks a model for its next message. The same request always gives the same bytes.
type Request struct {
	Route    Route
	System   string
	Tools    []event.ToolSpec
	Messages []Message
	// ThoughtLevel is the reasoning effort, which becomes the nearest that the
	// model takes. Empty leaves it to the model.
	ThoughtLevel string
	// MaxOutput is how many tokens the reply has room for, thought included, or 0 if unknown.
	MaxOutput int
	// CacheKey is the same for requests that extend each other. It is empty
	// for one that stands alone, and so is not worth caching.
	CacheKey string
	// EstimatedUsage holds the expected Input and Cached counts. They price an
	// attempt that ends before the provider has reported its usage.
	EstimatedUsage event.Usage

	// omitted and isOutputReduced are set by [concessions].
	omitted         objection
	isOutputReduced bool
}

// outputLimit is MaxOutput within what the model allows, or 0.
func (r Request) outputLimit() int {
	return max(min(r.MaxOutput, cmp.Or(r.Route.MaxOutput, r.MaxOutput)), 0)
}

// Role is who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"

	system Role = "system" // only on chat's wire
)

// Message is one entry of the model's view of a session. The view is always
// valid: each call has a WireID and a JSON object as its arguments, and is
// answered by a Tool message directly after it.
type Message struct {
	Role Role
	// Content holds only text and images.
	Content []event.Content

	// Calls, Thought, Echo and Model belong to an assistant's message. Model is
	// its writer, as connection/model; see [Message.IsReasoningSentTo].
	Calls   []event.Call
	Thought string
	Echo    json.RawMessage
	Model   string

	// Answers is the WireID of the call that a Tool message is the result of,
	// and Failed says that the call failed.
	Answers string
	Failed  bool
}

// Progress is news of a reply under way: more text, a tool call, or a retry.
type Progress struct {
	// Stream is [event.StreamText] or [event.StreamThought].
	Stream event.Stream
	Text   string
	// Call, if set, announces a call that is slow or large. It is repeated
	// once if the call's Path arrives later.
	Call *PartialCall
	// Retry, if set, voids all the text and calls before it: the request starts again.
	Retry *Retry
}

// Retry announces another attempt, before the wait for it.
type Retry struct {
	Cause error
	Wait  time.Duration
	// Attempt is the number of the coming attempt, from 2, out of Attempts.
	Attempt, Attempts int
	// Charge is what the failed attempt cost.
	Charge Charge
}

// Reply is the rest of a whole message, whose text came as [Progress].
type Reply struct {
	// Calls have no ID yet.
	Calls  []event.Call
	Finish event.Finish
	Usage  event.Usage
	// Cost is in US dollars: the provider's own figure, or else Usage at the
	// route's price. It is final, even at 0, if Usage counts any input.
	Cost float64
	// Interrupted is the further cost of cancelled and failed attempts that no [Retry] has reported.
	Interrupted Charge
	Echo        json.RawMessage
	// DroppedReasoning says that the provider accepted the request only without
	// the Echo of the earlier messages. The caller should omit those from now on.
	DroppedReasoning bool
	// RefusalReason is the provider's explanation of [event.FinishRefusal], if it gave one.
	RefusalReason string
	// Doubtful says that the stream was closed properly, but with no indication that
	// the model had finished. Some servers always do so, and some gateways on failure.
	Doubtful bool
}
