// Package actor runs a session: its mailbox, its queue of prompts and its turns.
//
// Read it in this order:
//
//   - turn.go is the agent: ask the model, run its calls, repeat.
//   - step.go asks the model; calls.go runs its calls, once admit.go lets them.
//   - mend.go makes a request fit, with compact.go and summary.go.
//   - loop.go is the actor, which starts turns and cancels them. It never
//     waits for a model, tool, disk or client, so a cancel is always heard.
//   - queue.go edits what waits, and steers what runs.
//   - agenda.go makes the loop's decisions, with no goroutine or I/O.
//   - interceptor.go is where features meet a turn, and intercept.go runs them.
//
// The turn knows the model, the tools and the log, and no other feature.
// Those enter as a [toolbridge.Tool], an [Interceptor], a [SlashCommand], or
// a subscriber to the log.
package actor

import (
	"context"
	"errors"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
	"acpd/toolbridge"
)

// Parts is what a session is made of.
type Parts struct {
	// History is owned by the session from Start on.
	History *chatstate.Handle
	// Route finds a model by connection/model. It is asked at every step.
	Route func(ctx context.Context, model string) (sampler.Route, error)
	Ask   Asker
	// Workspace says where tools work, and under which rules. It is asked for
	// every call, and if it fails the call does: a rule may be missing.
	Workspace func(context.Context) (toolbridge.Workspace, error)

	System string
	Feature
	// Suits, if set, says which tools a model is offered. It is asked at every step.
	Suits func(model sampler.Route) func(toolbridge.Tool) bool
}

// Prompt is a user's request.
type Prompt struct {
	Content []event.Content
	// Literal says that it is for the model, even if it reads like a slash command.
	Literal bool
	// MaxSteps limits the turn's model requests; 0 means no limit.
	MaxSteps int

	echoed bool // see [event.TurnStarted]
}

// Ticket stands for a prompt that has been accepted.
type Ticket struct {
	// Prompt is the id that the prompt's events carry.
	Prompt string

	done   chan struct{}
	reason event.StopReason
	err    error
}

func newTicket(prompt string) *Ticket { return &Ticket{Prompt: prompt, done: make(chan struct{})} }

// Done is closed once the prompt has been answered, and its events published.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Wait returns how the prompt ended. The error is set with [event.StopError] alone.
func (t *Ticket) Wait() (event.StopReason, error) {
	<-t.done
	return t.reason, t.err
}

func (t *Ticket) settle(reason event.StopReason, err error) {
	t.reason, t.err = reason, err
	close(t.done)
}

// Handle is the way to a running session. It is safe for concurrent use.
//
// Its channels have no buffer, so a method returns only after the loop has
// taken its command. One caller's commands thus keep their order, although
// the loop prefers some kinds to others.
type Handle struct {
	commands chan command
	cancels  chan cancel
	shutdown context.CancelFunc
	stopping <-chan struct{}
	stopped  chan struct{}
	closeErr error // set before stopped is closed
}

// Start runs a session until it is closed or ctx ends. It logs to ctx's logger.
func Start(ctx context.Context, parts Parts) *Handle {
	ctx, shutdown := context.WithCancel(ctx)
	h := &Handle{commands: make(chan command), cancels: make(chan cancel), shutdown: shutdown, stopping: ctx.Done(), stopped: make(chan struct{})}
	s := &session{
		crew:    &crew{Parts: parts, handle: h, sampler: sampler.Start()},
		inbox:   h,
		reports: make(chan report),
	}
	go func() {
		defer close(h.stopped)
		h.closeErr = s.run(ctx)
	}()
	return h
}

// Submit hands over a prompt, which starts now or waits its turn.
func (h *Handle) Submit(prompt Prompt) (*Ticket, error) { return h.submit(event.NewID(), prompt) }

func (h *Handle) submit(id string, prompt Prompt) (*Ticket, error) {
	ticket := newTicket(id)
	accepted := make(chan error, 1)
	if err := send[command](h, h.commands, submit{prompt, ticket, accepted}); err != nil {
		return nil, err
	}
	if err := <-accepted; err != nil {
		return nil, err
	}
	return ticket, nil
}

// Configure changes the settings. A running turn meets them at its next step or
// call. Later commands come after the change; wait returns once it is stored.
func (h *Handle) Configure(change func(*event.Settings)) (wait func() (chatstate.State, error)) {
	posted := make(chan func() (chatstate.State, error), 1)
	err := send[command](h, h.commands, configure{change, posted})
	if err == nil {
		if wait, ok := <-posted; ok {
			return wait
		}
		err = errCrashed
	}
	return func() (chatstate.State, error) { return chatstate.State{}, err }
}

// Cancel stops one prompt, running or waiting. If prompt is empty, it stops the running ones and holds those that wait. Once it returns
// they have been told, so a question that is dismissed next starts no step. Their tickets say when they have stopped.
func (h *Handle) Cancel(prompt string) {
	h.tell(cancel{prompt: prompt, hold: prompt == ""})
}

// Abandon is [Handle.Cancel] for a client that has gone: a prompt that waits is held, and not dropped.
func (h *Handle) Abandon(prompt string) {
	h.tell(cancel{prompt: prompt, hold: true})
}

func (h *Handle) tell(c cancel) {
	if c.told = make(chan struct{}); send(h, h.cancels, c) == nil { // a closed session has nothing left to cancel
		select {
		case <-c.told:
		case <-h.stopping:
		}
	}
}

// Close abandons all prompts, waits for the turn to end, and stops the session's actors.
func (h *Handle) Close() error {
	h.shutdown()
	<-h.stopped
	return h.closeErr
}

var errCrashed = errors.New("the session crashed while handling this; see the log")

func send[T any](h *Handle, mailbox chan<- T, message T) error {
	select {
	case mailbox <- message:
		return nil
	case <-h.stopping:
		return chatstate.ErrClosed
	}
}
