// Package acp speaks the Agent Client Protocol, version 1, for a kernel.
// Requests become calls of [kernel.Service], and events become updates.
//
//	in ─▶ stream ─▶ jsonrpc2 ─▶ dispatch ─▶ Service
//	out ◀─ outbox ◀─ jsonrpc2 ◀─ feed (one for each session) ◀─ events
//
// Order is what makes this hard. Requests are taken up in the order they came,
// on the reading goroutine, so a cancel never overtakes its prompt. Whatever
// has to follow a session's updates, such as the answer to a prompt, goes
// through that session's feed. One goroutine writes.
package acp

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/sourcegraph/jsonrpc2"

	"acpd/kernel"
)

// farewell is how long a client that has hung up gets to read the last replies.
const farewell = 1500 * time.Millisecond

// Options describe the agent to its client.
type Options struct {
	// Version is the agent's own, not the protocol's.
	Version string
	// Executable, if set, is the path of acpd, which an editor can run with the argument "login".
	Executable string
}

// connection is the state of one client.
type connection struct {
	service *kernel.Service // nil in a replay
	methods []method
	options Options
	log     *zerolog.Logger
	logged  context.Context // carries log, and never ends
	stream  *stream
	rpc     *jsonrpc2.Conn
	calls   atomic.Uint64 // numbers our requests to the client

	// offers is nil until the client has initialized.
	offers atomic.Pointer[clientProfile]
	// lastAuthStatus is nil until the client has been sent one.
	lastAuthStatus atomic.Pointer[authStatus]

	// discovered is the last result of [kernel.Service.DiscoverModels] that the pickers reflect.
	discovered atomic.Uint64

	intake   sync.Mutex
	leaving  bool
	arrivals int

	mu         sync.Mutex
	requests   map[jsonrpc2.ID]*request
	feeds      map[string]*feed
	suspended  map[string]suspendedSession
	lastInLine map[string]chan struct{} // see inOrder

	answering sync.WaitGroup
	feeding   sync.WaitGroup
	left      chan struct{} // closed if the prompts are to go on without this client
	hungUp    chan struct{} // closed to end the feeds
}

// Serve speaks to one client until in ends, out fails or ctx ends. It then
// cancels that client's prompts, and returns once it has answered them; in a
// shared kernel they go on. The sessions stay open.
// A read of in that is under way is left to its owner to end.
func Serve(ctx context.Context, service *kernel.Service, in io.Reader, out io.Writer, options Options) error {
	c := newConnection(ctx, options)
	c.service, c.methods = service, methods()
	return c.serve(ctx, in, out)
}

func newConnection(ctx context.Context, options Options) *connection {
	return &connection{
		options:    options,
		log:        zerolog.Ctx(ctx),
		logged:     context.WithoutCancel(ctx),
		requests:   map[jsonrpc2.ID]*request{},
		feeds:      map[string]*feed{},
		suspended:  map[string]suspendedSession{},
		lastInLine: map[string]chan struct{}{},
		left:       make(chan struct{}),
		hungUp:     make(chan struct{}),
	}
}

func (c *connection) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	outbox := startOutbox(out)
	c.stream = newStream(in, outbox, c.log)
	c.rpc = jsonrpc2.NewConn(c.logged, c.stream, c, jsonrpc2.SetLogger(c.log))
	c.stream.open()

	var readErr error
	select {
	case readErr = <-c.stream.ended:
	case <-outbox.failed:
	case <-ctx.Done():
	}

	defer time.AfterFunc(farewell, func() { outbox.fail(errStalled) }).Stop()
	c.leave()
	_ = c.rpc.Close()
	if err := outbox.close(); err != nil {
		c.log.Warn().Err(err).Msg("the client did not get everything")
	}
	return readErr
}

// leave answers the requests that are open, and then stops the feeds.
func (c *connection) leave() {
	c.intake.Lock()
	c.leaving = true
	c.intake.Unlock()

	if c.shared() {
		close(c.left)
	} else {
		for _, r := range c.openRequests() {
			r.abort(c.service.Abandon)
		}
	}
	c.answering.Wait()
	close(c.hungUp)
	c.feeding.Wait()
}

// openRequests has the last first, so that no waiting prompt starts as the one before it is stopped.
func (c *connection) openRequests() []*request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.requests), func(a, b *request) int { return cmp.Compare(b.arrival, a.arrival) })
}

// shared reports whether this client is one of a server's.
func (c *connection) shared() bool { return c.service != nil && c.service.Shared() }
