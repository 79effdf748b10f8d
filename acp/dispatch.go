package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"acpd/actor"
	"acpd/internal/guard"
	"acpd/kernel"
	"acpd/persist"
)

// codeNotFound is ACP's code for a session that is unknown or closed.
const codeNotFound = -32002

// notified handles a notification. Whatever is wrong with one, it gets no answer.
func (c *connection) notified(name string, params json.RawMessage) {
	var p struct {
		SessionID string          `json:"sessionId"`
		RequestID json.RawMessage `json:"requestId"`
	}
	if json.Unmarshal(params, &p) != nil || c.service == nil {
		return
	}
	switch name {
	case "session/cancel":
		_ = c.service.Cancel(p.SessionID, "")
	case "$/cancel_request":
		var id jsonrpc2.ID
		if n, err := strconv.ParseInt(string(p.RequestID), 10, 64); err == nil {
			id.Num = uint64(n)
		} else if id.IsString = true; !validID(p.RequestID) || json.Unmarshal(p.RequestID, &id.Str) != nil {
			return
		}
		c.mu.Lock()
		r := c.requests[id]
		c.mu.Unlock()
		if r != nil {
			r.abort(c.service.Cancel)
		}
	}
}

// request is a request that has not been answered yet.
type request struct {
	conn    *connection
	id      jsonrpc2.ID
	arrival int
	params  json.RawMessage
	// sessionID is the session that the params name, if any.
	sessionID string
	// ticket is what the answer waits for, if anything. A method's first half sets it.
	ticket   *actor.Ticket
	answered sync.Once
}

// abort hurries the answer.
func (r *request) abort(stop func(session, prompt string) error) {
	if r.ticket != nil {
		_ = stop(r.sessionID, r.ticket.Prompt)
	}
}

// Handle implements [jsonrpc2.Handler].
func (c *connection) Handle(ctx context.Context, _ *jsonrpc2.Conn, message *jsonrpc2.Request) {
	params := c.stream.params
	c.stream.params = nil
	c.log.Debug().Str("method", message.Method).Msg("from the client")
	if message.Notif {
		c.notified(message.Method, params)
		return
	}

	// Holding intake keeps leave from missing a request that is half taken up.
	c.intake.Lock()
	defer c.intake.Unlock()
	if c.leaving {
		return
	}
	c.arrivals++
	r := &request{conn: c, id: message.ID, arrival: c.arrivals, params: params}
	finish, err := guard.Get(ctx, message.Method, func() (finish[any], error) { return c.begin(message.Method, r) })
	r.params = nil
	if err != nil {
		r.answer(nil, err)
	}
	if finish == nil {
		return
	}
	c.mu.Lock()
	c.requests[r.id] = r
	c.mu.Unlock()
	c.answering.Go(func() {
		r.answer(guard.Get(ctx, message.Method, finish))
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.requests[r.id] == r {
			delete(c.requests, r.id)
		}
	})
}

func (c *connection) begin(name string, r *request) (finish[any], error) {
	i := slices.IndexFunc(c.methods, func(m method) bool { return m.Name == name })
	switch {
	case name != "initialize" && c.offers.Load() == nil:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "send initialize first"}
	case i < 0:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: fmt.Sprintf("acpd has no method %.100q", name)}
	}
	return c.methods[i].begin(r)
}

// answer sends the response. Only the first call does anything.
func (r *request) answer(result any, err error) {
	r.answered.Do(func() {
		if err == nil {
			err = r.conn.rpc.Reply(context.Background(), r.id, result)
		}
		if err != nil {
			_ = r.conn.rpc.ReplyWithError(context.Background(), r.id, r.wireError(err))
		}
	})
}

func (r *request) wireError(err error) *jsonrpc2.Error {
	if wire, ok := err.(*jsonrpc2.Error); ok { //nolint:errorlint // a wrapped one is the client's, not ours
		return wire
	}
	wire := &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: oneLine(err.Error())}
	if _, invalid := errors.AsType[*kernel.Invalid](err); invalid {
		wire.Code = jsonrpc2.CodeInvalidParams
	} else if kernel.NeedsLogin(err) {
		wire.Code = codeLoginNeeded
	} else if missing, ok := errors.AsType[*kernel.Unavailable](err); ok {
		wire.SetError(map[string]string{"unavailable": missing.What})
	} else if stale, ok := errors.AsType[*kernel.StaleCanvas](err); ok {
		wire.Code = jsonrpc2.CodeInvalidParams
		wire.SetError(map[string]int{"revision": stale.Revision})
	} else if errors.Is(err, persist.ErrInUse) {
		wire.SetError(map[string]bool{"inUse": true})
	} else if errors.Is(err, kernel.ErrNotFound) {
		wire.Code = codeNotFound
		wire.SetError(sessionParams{r.sessionID})
	}
	return wire
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// errLeft answers a request whose work goes on without its client.
var errLeft = &jsonrpc2.Error{Code: codeCancelled, Message: "the connection has ended"}

// await waits for a ticket, unless the client leaves it running.
func (c *connection) await(ticket *actor.Ticket) error {
	select {
	case <-ticket.Done():
		return nil
	case <-c.left:
		return errLeft
	}
}
