package chatstate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"acpd/event"
	"acpd/sampler"
)

// noReply stands in for a reply that is blank or never came. Providers reject
// an empty message, and some reject two user messages in a row.
const noReply = "(no reply)"

// view folds the log into messages. It keeps two promises, whatever the log holds:
// every request is valid, and only compaction changes a message that a provider has taken.
type view struct {
	event.Instructed
	conversation
	// beforeSummary is what a refusal goes back to, once a summary tells of the open turn.
	beforeSummary *conversation
	// steered is what the user added to the open turn, in messages that a summary has replaced.
	steered string

	seq         uint64 // of the latest event
	turn        uint64 // of the open turn's first, or 0
	numbered    int    // how many messages there have been
	baseline    baseline
	requestTime time.Time            // of the latest step
	answered    map[event.Origin]int // the number of each model's latest message
	edited      editedPaths
	rewound     bool // so this fold is void; see followRewinds

	text, thought strings.Builder            // the reply that is streaming in
	wireIDs       map[string]bool            // every call id that the model has seen
	notes         []event.Context            // context that waits for the next request
	steering      []event.Content            // and what the user has added meanwhile
	topics        map[string]string          // the latest context on each topic
	latest        map[string]json.RawMessage // of each kind of custom event
	// latestBefore is what a refusal goes back to, so that no feature takes the model to know what it has forgotten.
	latestBefore map[string]json.RawMessage
}

// conversation is the part of the view that compaction makes smaller.
type conversation struct {
	// summary stands for the messages that have left, and recap presents it to the model.
	summary string
	recap   []event.Content
	entries []entry
}

// holds reports whether body is about the view, and would leave it as it is.
func (v *view) holds(body event.Body) bool {
	switch b := body.(type) {
	case event.Instructed:
		return reflect.DeepEqual(b, v.Instructed)
	case event.Context:
		return b.Topic != "" && v.topics[b.Topic] == b.Text
	}
	return false
}

func (v *view) apply(e event.Event) {
	if v.topics == nil {
		v.wireIDs, v.topics, v.answered = map[string]bool{}, map[string]string{}, map[event.Origin]int{}
		v.latest = map[string]json.RawMessage{}
	}
	v.seq = e.Seq
	switch b := e.Body.(type) {
	case event.SessionStarted:
		v.edited.dir = b.Dir
	case event.Instructed:
		v.outdateBaseline()
		v.Instructed = b
	case event.Context:
		v.addNote(b)
	case event.Custom:
		v.latest[b.Kind] = b.Data
	case event.TurnStarted:
		v.turn, v.latestBefore = e.Seq, maps.Clone(v.latest)
		v.add(entry{Role: sampler.User, Content: readable(b.Content), prompt: true})
	case event.Steered:
		v.steering = append(v.steering, readable(b.Content)...)
	case event.Rewound:
		v.rewound = true
	case event.PhaseChanged:
		if b.Phase == event.PhaseModel {
			v.requestTime = e.Time
			v.attachSteering()
			v.attachNotes()
		}
	case event.Delta:
		switch b.Stream {
		case event.StreamText:
			v.text.WriteString(b.Text)
		case event.StreamThought:
			v.thought.WriteString(b.Text)
		}
	case event.ReplyDropped:
		v.dropDraft()
	case event.Replied:
		v.answered[b.Origin] = v.numbered + 1
		v.rebase(b)
		if b.DroppedReasoning {
			v.dropReasoning(func(e *entry) bool { return e.IsReasoningSentTo(b.Model) })
		}
		v.addReply(b)
	case event.InputRejected:
		for i := range v.entries {
			if e := &v.entries[i]; e.hasImages() && v.isNewTo(b.Origin, e) {
				e.rejectedBy = append(slices.Clip(e.rejectedBy), b.Origin)
			}
		}
	case event.CallEnded:
		v.edited.add(b.Diffs)
		v.addResult(b)
	case event.Relayed:
		if ended, ok := b.Body.(event.CallEnded); ok {
			v.edited.add(ended.Diffs)
		}
	case event.Compacted:
		v.compact(b)
	case event.TurnEnded:
		v.endTurn(b)
	}
}

func (v *view) add(e entry) {
	v.numbered++
	e.seq, e.number = v.seq, v.numbered
	v.entries = append(v.entries, e)
}

// dropReasoning removes the Echo of each assistant message that isSelected accepts.
func (v *view) dropReasoning(isSelected func(*entry) bool) {
	for i := range v.entries {
		if e := &v.entries[i]; len(e.Echo) > 0 && isSelected(e) {
			e.Thought, e.Echo = "", nil
		}
	}
}

func (v *view) addNote(note event.Context) {
	switch {
	case note.Topic == "":
	case note.Text == "":
		delete(v.topics, note.Topic)
		note.Text = "What you were told about " + note.Topic + " no longer holds."
	default:
		v.topics[note.Topic] = note.Text
		v.notes = slices.DeleteFunc(v.notes, func(waiting event.Context) bool { return waiting == note }) // left by a forgotten turn
	}
	v.notes = append(v.notes, note)
}

// attachSteering gives the user's words a message of their own. In a tool's result, a model would rightly distrust them.
func (v *view) attachSteering() {
	if len(v.steering) == 0 || len(v.entries) == 0 {
		return
	}
	if v.entries[len(v.entries)-1].Role != sampler.User {
		v.add(entry{Role: sampler.User})
	}
	last := &v.entries[len(v.entries)-1]
	last.Content, v.steering = slices.Concat(last.Content, v.steering), nil
}

// attachNotes puts waiting context into the newest message, just before that is first sent.
func (v *view) attachNotes() {
	if len(v.notes) == 0 || len(v.entries) == 0 {
		return
	}
	if v.entries[len(v.entries)-1].Role == sampler.Assistant {
		v.add(entry{Role: sampler.User})
	}
	last := &v.entries[len(v.entries)-1]
	last.notes, v.notes = slices.Concat(last.notes, v.notes), nil
}

// addReply also sets aside a place for each call's result, so that results
// stand in the order of their calls although reads finish in any order.
func (v *view) addReply(reply event.Replied) {
	message := sampler.Message{Role: sampler.Assistant, Thought: v.thought.String(), Echo: reply.Echo, Model: reply.Model}
	if text := v.text.String(); strings.TrimSpace(text) != "" {
		message.Content = plain(text)
	} else if len(reply.Calls) == 0 {
		message.Content = plain(noReply)
	}
	v.dropDraft()
	for _, call := range reply.Calls {
		call = acceptable(call, v.wireIDs[call.WireID])
		v.wireIDs[call.WireID] = true
		message.Calls = append(message.Calls, call)
	}
	v.add(entry{Message: message})
	for _, call := range message.Calls {
		v.add(entry{Role: sampler.Tool, Answers: call.WireID, call: call.ID})
	}
}

func (v *view) addResult(ended event.CallEnded) {
	for i := len(v.entries) - 1; i >= 0 && v.entries[i].Role == sampler.Tool; i-- {
		if e := &v.entries[i]; e.call == ended.Call {
			e.Content, e.Failed = readableResult(ended.Result), ended.Failed
			return
		}
	}
}

func (v *view) endTurn(ended event.TurnEnded) {
	switch {
	case ended.Forgotten(): // the prompt and all after it, as ACP has it for a refusal
		v.outdateBaseline()
		if v.beforeSummary != nil {
			v.conversation = *v.beforeSummary
		}
		v.entries = slices.DeleteFunc(v.entries, func(e entry) bool { return e.seq >= v.turn })
		clear(v.topics)
		clear(v.latest)
		maps.Copy(v.latest, v.latestBefore)
	case ended.Reason == event.StopCancelled, ended.Reason == event.StopInterrupted: // the user read the fragment, and may refer to it
		v.thought.Reset()
		v.ensureReply()
		if stopped := (event.Context{Text: "Your last turn was stopped before you had finished."}); !slices.Contains(v.notes, stopped) {
			v.notes = append(v.notes, stopped)
		}
	default:
		v.dropDraft()
		v.ensureReply()
	}
	v.dropDraft()
	v.turn, v.beforeSummary, v.steered, v.steering = 0, nil, "", nil
}

func (v *view) ensureReply() {
	if n := len(v.entries); n > 0 && v.entries[n-1].Role != sampler.Assistant {
		v.addReply(event.Replied{})
	}
}

func (v *view) dropDraft() {
	v.text.Reset()
	v.thought.Reset()
}
