package actor

import (
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/guard"
	"acpd/sampler"
)

// endGrace is how long the interceptors at [SessionEnd] have.
const endGrace = 2 * time.Second

// The messages that the loop takes.
type (
	command interface {
		handle(context.Context, *session)
	}
	submit struct {
		prompt   Prompt
		ticket   *Ticket
		accepted chan<- error
	}
	configure struct {
		change func(*event.Settings)
		posted chan<- func() (chatstate.State, error)
	}
	cancel struct {
		told   chan struct{}
		prompt string
		hold   bool
	}
	// report comes from a job's goroutine, as the last thing that it does.
	report struct {
		job    *job
		reason event.StopReason
		err    error
	}
)

// session is the actor's private state.
type session struct {
	crew     *crew
	inbox    *Handle
	reports  chan report
	agenda   agenda
	commands int // how many there have been, to number them in the log
}

// crew is what jobs work with. The loop reads only the Parts, which never change.
type crew struct {
	Parts
	handle  *Handle
	sampler *sampler.Handle
	// started is set by the first turn. Only exclusive jobs touch it.
	started bool
}

// run supervises the loop. All lasting state is in the log, so after a panic
// there is nothing to rebuild: what was running fails, and the loop goes on.
func (s *session) run(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := guard.Do(ctx, "the session", func() error { s.loop(ctx); return nil }); err != nil {
			for _, j := range s.agenda.running {
				j.cancel(err)
			}
		}
	}
	return s.shutDown(ctx)
}

// loop takes messages by priority: shutdown, cancels, commands, reports.
// A select picks at random among ready cases, so each kind is first tried alone.
func (s *session) loop(ctx context.Context) {
	for ctx.Err() == nil {
		s.startJobs()
		select {
		case c := <-s.inbox.cancels:
			c.handle(ctx, s)
			continue
		default:
		}
		select {
		case c := <-s.inbox.commands:
			c.handle(ctx, s)
			continue
		default:
		}
		select {
		case <-ctx.Done():
		case c := <-s.inbox.cancels:
			c.handle(ctx, s)
		case c := <-s.inbox.commands:
			c.handle(ctx, s)
		case r := <-s.reports:
			if s.finish(r) && s.crew.intercepts(Idle) {
				_ = s.add(s.trace(ctx, "idle"), &job{lane: idle, ticket: newTicket(""), run: s.crew.idle}) // the queue is empty
			}
		}
	}
}

func (c submit) handle(ctx context.Context, s *session) {
	err := errCrashed
	defer func() { c.accepted <- err }()
	ctx, j := s.trace(ctx, "submit"), &job{ticket: c.ticket, prompt: c.prompt}
	if waiting, running := s.agenda.prompts(); slices.Contains(slices.Concat(waiting, running), j.ticket.Prompt) {
		err = errNotWaiting // it has been released twice
		return
	}
	j.lane, j.run = s.crew.resolve(j.ticket.Prompt, j.prompt)
	waits := s.agenda.wouldWait(j.lane)
	if err = s.add(ctx, j); err == nil && waits {
		s.crew.History.Enqueue(ctx, event.Queued{Prompt: j.ticket.Prompt, Content: j.prompt.Content, Literal: j.prompt.Literal, MaxSteps: j.prompt.MaxSteps})
	}
}

func (c configure) handle(ctx context.Context, s *session) {
	defer close(c.posted)
	c.posted <- s.crew.History.Configure(s.trace(ctx, "configure"), c.change)
}

func (c cancel) handle(ctx context.Context, s *session) {
	defer close(c.told)
	ctx = s.trace(ctx, "cancel")
	if queued := filter(s.agenda.waiting, func(j *job) bool { return j.prompt.Content != nil }); c.prompt == "" && len(queued) > 0 {
		notice := event.Notice{Text: "The queued prompts are held. Send them with /queue run, or drop them with /queue clear."}
		s.crew.History.AmendQueue(ctx, queued[0].ticket.Prompt, notice)
	}
	for _, j := range s.withdraw(c.prompt) {
		if !c.hold {
			s.crew.History.AmendQueue(ctx, j.ticket.Prompt, event.Dequeued{Prompt: j.ticket.Prompt})
		}
	}
}

func (s *session) add(ctx context.Context, j *job) error {
	preempted, err := s.agenda.add(j)
	if err != nil {
		return err
	}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	for _, p := range preempted {
		p.cancel(nil)
	}
	return nil
}

func (s *session) startJobs() {
	for j := s.agenda.next(); j != nil; j = s.agenda.next() {
		go func() {
			reason, err := attempt(j.ctx, j.run)
			s.reports <- report{j, reason, err}
		}()
	}
}

func (s *session) finish(r report) (nowIdle bool) {
	r.job.cancel(nil)
	r.job.ticket.settle(r.reason, r.err)
	return s.agenda.finish(r.job)
}

// withdraw stops jobs, and returns those that had not started.
func (s *session) withdraw(prompt string) []*job {
	waiting, running := s.agenda.withdraw(prompt)
	for _, j := range running {
		zerolog.Ctx(j.ctx).Debug().Int("by_command_id", s.commands).Msg("cancelled")
		j.cancel(nil)
	}
	for _, j := range waiting {
		j.cancel(nil)
		j.ticket.settle(event.StopCancelled, nil)
	}
	return waiting
}

// shutDown waits for the jobs, and then stops the other two actors.
func (s *session) shutDown(ctx context.Context) error {
	ctx = s.trace(context.WithoutCancel(ctx), "shutdown")
	s.withdraw("")
	for len(s.agenda.running) > 0 {
		s.finish(<-s.reports)
	}
	if s.crew.started {
		ctx, stop := context.WithTimeout(ctx, endGrace)
		defer stop()
		if _, err := s.crew.intercept(ctx, Moment{Point: SessionEnd}); err != nil {
			zerolog.Ctx(ctx).Warn().Err(err).Msg("cannot end the session cleanly")
		}
	}
	if s.crew.Close != nil {
		s.crew.Close()
	}
	s.crew.sampler.Stop()
	return s.crew.History.Close()
}

// trace numbers a command. Every line that is logged with the context it
// returns, down to those of the events recorded, names that command.
func (s *session) trace(ctx context.Context, name string) context.Context {
	s.commands++
	log := zerolog.Ctx(ctx).With().Str("command", name).Int("command_id", s.commands).Logger()
	log.Debug().Msg("received")
	return log.WithContext(ctx)
}
