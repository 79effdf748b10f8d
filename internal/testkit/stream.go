package testkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// object is JSON whose shape is up to a script.
type object = map[string]any

// speech is one part of a reply.
type speech struct {
	kind speechKind
	// index is its place in the reply, and text is its words or arguments so far.
	index    int
	text     string
	id, tool string // of a call
	proof    string // of a thought that is over, if it is sealed
	isCustom bool   // a call of a tool whose input is plain text
	cut      bool   // by the output limit
}

type speechKind int

const (
	spoken speechKind = iota
	thought
	called
)

// voice puts a reply into one dialect's events.
type voice interface {
	begin() []object
	open(speech) []object
	more(s speech, piece string) []object
	close(speech) []object
	// end takes one of chat's reasons, and usage if the script gave any.
	end(reason string, u *usage) []object
}

type usage struct{ input, output, cached int }

// stream plays a reply.
type stream struct {
	model   *Model
	request Request
	voice   voice
	w       http.ResponseWriter
	gone    <-chan struct{}

	current *speech
	parts   int
	seals   []seal
	called  bool
	reason  string
	usage   *usage
	over    bool // nothing more is to be sent
}

func newStream(m *Model, r Request, w http.ResponseWriter, gone <-chan struct{}) *stream {
	voices := map[string]voice{chat: &chatVoice{}, messages: messagesVoice{r.Model}, responses: &responsesVoice{model: r.Model}}
	return &stream{model: m, request: r, voice: voices[r.Dialect], w: w, gone: gone}
}

func (s *stream) play(reply Reply) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	for _, step := range reply.steps {
		if step(s); s.over {
			return
		}
	}
	if s.called {
		s.reason = cmp.Or(s.reason, "tool_calls")
	}
	if s.current != nil {
		s.current.cut = s.reason == "length"
	}
	s.makeWay()
	s.send(s.voice.end(cmp.Or(s.reason, "stop"), s.usage))
	if s.request.Dialect == chat {
		s.raw("[DONE]")
	}
}

// write sends text in pieces, as providers do. It goes on with the current part if it can.
func (s *stream) write(part speech, text, separator string) {
	if s.current == nil || s.current.kind != part.kind || part.kind == called {
		s.makeWay()
		part.index, s.current = s.parts, &part
		s.parts++
		s.send(s.voice.open(part))
	}
	for piece := range strings.SplitAfterSeq(text, separator) {
		s.send(s.voice.more(*s.current, piece))
	}
	s.current.text += text
}

// makeWay closes the current part, or else begins the reply.
func (s *stream) makeWay() {
	if s.current == nil {
		s.send(s.voice.begin())
		return
	}
	if s.current.kind == thought && s.request.wantsSeals {
		seal := s.request.sealFor(s.current.text, len(s.request.Messages))
		s.current.proof, s.seals = seal.proof, append(s.seals, seal)
	}
	s.send(s.voice.close(*s.current))
}

func (s *stream) call(id, tool, arguments string) {
	part := speech{kind: called, id: id, tool: tool}
	var freeform struct{ Input string }
	if slices.Contains(s.request.customTools, tool) && json.Unmarshal([]byte(arguments), &freeform) == nil {
		part.isCustom, arguments = true, freeform.Input
	}
	s.write(part, arguments, ":")
	s.model.issue(s.request, id, s.seals)
	s.called = true
}

func (s *stream) hang() {
	select {
	case <-s.model.releases:
	case <-s.gone:
		s.over = true
	}
}

func (s *stream) fail(status int, message string) {
	body := object{"error": object{"message": message}}
	if s.request.Dialect == messages {
		body = messagesError(status, message)
	}
	s.w.Header().Set("Content-Type", "application/json")
	s.w.WriteHeader(status)
	fmt.Fprint(s.w, encode(body))
	s.over = true
}

func (s *stream) send(events []object) {
	for _, event := range events {
		if s.request.Dialect == chat {
			event["id"], event["object"], event["created"], event["model"] = "reply", "chat.completion.chunk", 1, s.request.Model
		}
		s.raw(encode(event))
	}
}

// raw names the event after its type, if it has one.
func (s *stream) raw(data string) {
	var event struct{ Type string }
	if s.request.Dialect != chat && json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
		fmt.Fprintf(s.w, "event: %s\n", event.Type)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush() // the client may go whenever it likes
}

func encode[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // a mistake in the test
	}
	return string(data)
}
