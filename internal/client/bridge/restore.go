package bridge

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/sourcegraph/jsonrpc2"
)

// ownID begins the ids of the requests that restore makes.
const ownID = `"acpd-restore:`

// memory is what a server that starts afresh must be told, for the editor to go on as if nothing had happened.
type memory struct {
	greeting      json.RawMessage // initialize's params
	wantsProgress bool
	sessions      map[string]*session
	// restoring counts the bridge's own open requests. Until they are answered, the editor's lines are held.
	restoring int
	held      []byte
}

type session struct {
	// setup is the params that it was opened with, or nil if it is only followed.
	setup object
	// position is that of the last update that the editor got.
	position string
	// failure is why it could not be restored, as when another process had opened it meanwhile.
	failure *jsonrpc2.Error
}

type object = map[string]json.RawMessage

func objectOf(data json.RawMessage) object {
	var o object
	if json.Unmarshal(data, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func opens(method string) bool {
	return method == "session/new" || method == "session/load" || method == "session/resume" || method == "session/fork"
}

// noteGreeting adds the capability "progress", for the positions that it brings.
func (m *memory) noteGreeting(initialize message) message {
	var add func(to json.RawMessage, path ...string) json.RawMessage
	add = func(to json.RawMessage, path ...string) json.RawMessage {
		if len(path) == 0 {
			m.wantsProgress = string(to) == "true"
			return json.RawMessage("true")
		}
		o := objectOf(to)
		o[path[0]] = add(o[path[0]], path[1:]...)
		return encode(o)
	}
	initialize.Params = add(initialize.Params, "clientCapabilities", "_meta", "acpd", "progress")
	m.greeting = initialize.Params
	return initialize
}

func (m *memory) noteSuccess(r *request, result subject) {
	id := cmp.Or(result.SessionID, r.session)
	switch {
	case opens(r.Method):
		setup := objectOf(r.Params)
		setup["sessionId"] = encode(id)
		delete(setup, "configOptions") // a reconnection must not undo later changes to them
		m.sessions[id] = &session{setup: setup, position: result.Meta.Position}
	case r.Method == "_acpd/sessions/follow":
		m.sessions[id] = cmp.Or(m.sessions[id], &session{})
		m.sessions[id].position, m.sessions[id].failure = result.Meta.Position, nil
	case r.Method == "session/close", r.Method == "session/delete", r.Method == "_acpd/sessions/unfollow":
		delete(m.sessions, id)
	}
}

func (m *memory) noteUpdate(about subject) {
	top, _, _ := strings.Cut(about.SessionID, ".") // a subagent's updates have their place in its parent's log
	if s := m.sessions[top]; s != nil && about.Meta.Position != "" {
		s.position = about.Meta.Position
	}
}

// restore moves to a new link. It has each session's updates go on from where they broke off, and then sets it up as the editor did.
func (r *relay) restore(server io.Writer) {
	r.locked(func() []byte {
		lines := r.abandon("the connection to acpd serve was lost, so this may not have been finished; the session is intact")
		r.server, r.restoring, r.held = server, 0, nil
		if r.greeting != nil {
			r.ask("initialize", "initialize", r.greeting)
		}
		for id, s := range r.sessions {
			r.reopen(id, s)
		}
		return lines
	})
}

func (r *relay) reopen(id string, s *session) {
	s.failure = nil
	r.ask("follow:"+id, "_acpd/sessions/follow", encode(object{"sessionId": encode(id), "after": encode(s.position)}))
	if s.setup != nil {
		r.ask("resume:"+id, "session/resume", encode(s.setup))
	}
}

func (r *relay) ask(about, method string, params json.RawMessage) {
	r.restoring++
	_, _ = r.server.Write(message{ID: json.RawMessage(ownID + about + `"`), Method: method, Params: params}.line())
}

// isRestoring takes a response if it is to one of restore's requests. One that has failed is made again at the session's next use.
func (r *relay) isRestoring(response message) bool {
	about, own := strings.CutPrefix(strings.TrimSuffix(string(response.ID), `"`), ownID)
	if !own {
		return false
	}
	if s := r.sessions[strings.TrimPrefix(about, "follow:")]; s != nil {
		s.failure = response.Error
	}
	if r.restoring--; r.restoring == 0 {
		held := r.held
		r.held = nil
		r.toServer(held)
	}
	return true
}

func (r *relay) toServer(lines []byte) {
	if r.restoring > 0 {
		r.held = append(r.held, lines...)
	} else if len(lines) > 0 {
		_, _ = r.server.Write(lines) // if the link is over, abandon answers them
	}
}
