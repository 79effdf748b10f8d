package bridge

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"acpd/internal/frame"
)

// outage is how long the server may be out of reach before new requests are refused instead of kept for it.
const outage = 10 * time.Second

type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jsonrpc2.Error `json:"error,omitempty"`
}

func (m message) line() []byte {
	m.JSONRPC = "2.0"
	return append(encode(m), '\n')
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // every part of it has been through the decoder
	return data
}

// subject is what the bridge reads of any params or result.
type subject struct {
	SessionID string          `json:"sessionId"`
	RequestID json.RawMessage `json:"requestId"`
	Update    struct {
		Kind string `json:"sessionUpdate"`
	} `json:"update"`
	Meta struct {
		Position string `json:"position"`
	} `json:"_meta"`
}

func subjectOf(data json.RawMessage) (s subject) {
	_ = json.Unmarshal(data, &s) // the server says what is wrong
	return s
}

// request is one of the editor's that has no answer yet.
type request struct {
	message
	session string
	// answered says that the bridge has, in the server's place.
	answered bool
}

// relay passes messages both ways, and notes from them what [relay.restore] needs.
type relay struct {
	writing sync.Mutex // not mu, so that an editor that is slow to read can still cancel
	editor  io.Writer
	broken  func()

	mu        sync.Mutex
	server    io.Writer
	downSince time.Time
	requests  map[string]*request
	// questions maps the ids that the editor knows to the server's, which start over with each link.
	questions    map[string]json.RawMessage
	lastQuestion int
	settled      chan struct{} // see hangUp
	memory
}

func newRelay(editor io.Writer, broken func()) *relay {
	return &relay{editor: editor, broken: broken, requests: map[string]*request{}, questions: map[string]json.RawMessage{}, sessions: map[string]*session{}}
}

// locked runs decide under mu, and then sends the editor what that returns.
func (r *relay) locked(decide func() (forEditor []byte)) {
	r.mu.Lock()
	lines := decide()
	r.mu.Unlock()
	if len(lines) == 0 {
		return
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	if _, err := r.editor.Write(lines); err != nil {
		r.broken()
	}
}

func (r *relay) readEditor(in io.Reader) {
	for lines := bufio.NewReader(in); ; {
		line, err := frame.Read(lines)
		if len(line) > 0 {
			r.fromEditor(line)
		}
		if err != nil {
			return
		}
	}
}

func (r *relay) readServer(in io.Reader) {
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		r.fromServer(line)
	}
}

func (r *relay) fromEditor(line []byte) {
	var m message
	if json.Unmarshal(line, &m) != nil || m.JSONRPC != "2.0" {
		m = message{} // for the server to refuse
	}
	line = append(line, '\n')
	r.locked(func() (answers []byte) {
		switch key := string(m.ID); {
		case m.Method == "session/cancel" && !r.downSince.IsZero():
			answers = r.cancelPrompts(subjectOf(m.Params).SessionID)
		case !isUsable(m.ID):
		case m.Method == "":
			if m.ID = r.questions[key]; m.ID == nil {
				return nil // it has been withdrawn
			}
			delete(r.questions, key)
			line = m.line()
		case !r.downSince.IsZero() && time.Since(r.downSince) > outage:
			return failure(m.ID, "acpd serve is out of reach; acpd keeps trying")
		case m.Method == "initialize":
			line = r.noteGreeting(m).line()
			fallthrough
		default:
			waiting := &request{message: m, session: subjectOf(m.Params).SessionID}
			if !opens(m.Method) {
				waiting.Params = nil
				if s := r.sessions[waiting.session]; s != nil && s.failure != nil {
					r.reopen(waiting.session, s)
				}
			}
			r.requests[canonical(m.ID)] = waiting
		}
		r.toServer(line)
		return answers
	})
}

func (r *relay) fromServer(line []byte) {
	var m message
	_ = json.Unmarshal(line, &m)
	r.locked(func() []byte {
		switch {
		case m.Method == "":
			return r.takeResponse(m, line)
		case m.ID != nil:
			r.lastQuestion++
			key := strconv.Itoa(r.lastQuestion)
			r.questions[key], m.ID = m.ID, json.RawMessage(key)
			return m.line()
		case m.Method == "$/cancel_request":
			id := subjectOf(m.Params).RequestID
			return r.withdraw(func(asked json.RawMessage) bool { return slices.Equal(asked, id) })
		}
		about := subjectOf(m.Params)
		if r.noteUpdate(about); strings.HasPrefix(about.Update.Kind, "_acpd_") && !r.wantsProgress {
			return nil
		}
		return line
	})
	r.checkSettled()
}

func (r *relay) takeResponse(m message, line []byte) []byte {
	key := canonical(m.ID)
	waiting := r.requests[key]
	if delete(r.requests, key); waiting == nil {
		if r.isRestoring(m) {
			return nil
		}
		return line
	}
	if m.Error == nil {
		r.noteSuccess(waiting, subjectOf(m.Result))
	} else if s := r.sessions[waiting.session]; s != nil && s.failure != nil && !opens(waiting.Method) {
		line = message{ID: m.ID, Error: s.failure}.line() // which says more than that it is not open
	}
	if waiting.answered {
		return nil
	}
	return line
}

// cancelPrompts frees an editor that would otherwise wait for a server that may never be back.
func (r *relay) cancelPrompts(session string) (answers []byte) {
	for _, waiting := range r.requests {
		if waiting.Method == "session/prompt" && waiting.session == session && !waiting.answered {
			waiting.answered = true
			answers = append(answers, message{ID: waiting.ID, Result: json.RawMessage(`{"stopReason":"cancelled"}`)}.line()...)
		}
	}
	return answers
}

func (r *relay) withdraw(which func(asked json.RawMessage) bool) (notices []byte) {
	for key, asked := range r.questions {
		if which(asked) {
			delete(r.questions, key)
			notices = append(notices, message{Method: "$/cancel_request", Params: json.RawMessage(`{"requestId":` + key + `}`)}.line()...)
		}
	}
	return notices
}

// abandon ends all that is open on a link that is gone. It needs mu held.
func (r *relay) abandon(why string) []byte {
	lines := r.withdraw(func(json.RawMessage) bool { return true })
	for _, waiting := range r.requests {
		if !waiting.answered {
			lines = append(lines, failure(waiting.ID, why)...)
		}
	}
	clear(r.requests)
	return lines
}

func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.downSince = (time.Time{}); down {
		r.downSince = time.Now()
	}
}

// hangUp returns a channel that is closed once only prompts are left unanswered.
func (r *relay) hangUp() <-chan struct{} {
	settled := make(chan struct{})
	r.mu.Lock()
	r.settled = settled
	r.mu.Unlock()
	r.checkSettled()
	return settled
}

func (r *relay) checkSettled() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.settled == nil {
		return
	}
	for _, waiting := range r.requests {
		if waiting.Method != "session/prompt" {
			return
		}
	}
	close(r.settled)
	r.settled = nil
}

func failure(id json.RawMessage, why string) []byte {
	return message{ID: id, Error: &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: why}}.line()
}

// isUsable holds for the ids that the server answers with.
func isUsable(id json.RawMessage) bool {
	_, err := strconv.ParseInt(string(id), 10, 64)
	return err == nil || len(id) > 0 && id[0] == '"'
}

// canonical is the same however a string id is escaped.
func canonical(id json.RawMessage) string {
	var text string
	if json.Unmarshal(id, &text) == nil {
		return `"` + text
	}
	return string(id)
}
