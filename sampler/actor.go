package sampler

import (
	"context"
	"errors"
	"strings"
	"sync"

	"acpd/internal/guard"
)

// backlog is how many pieces of text may wait for a slow caller. Beyond it the
// actor stops reading, and TCP holds the provider back.
const backlog = 64

var errStopped = errors.New("the sampler has stopped, because its session is closing")

// Handle is the way in to one session's sampler. It is safe for concurrent
// use; requests are served one at a time.
type Handle struct {
	mailbox  chan<- job
	stop     context.CancelFunc
	stopping <-chan struct{}
	stopped  <-chan struct{}
}

// job is the actor's only kind of message.
type job struct {
	ctx     context.Context
	request Request
	// progress is closed after the outcome is sent, so no text is overtaken by it.
	progress chan Progress
	outcome  chan outcome
	attempts *ledger
}

type outcome struct {
	reply Reply
	err   error
}

type actor struct {
	// life ends at Stop.
	life context.Context
	// drains are the reads of what servers send after their replies.
	drains      sync.WaitGroup
	concessions concessions
}

// Start starts a sampler.
func Start() *Handle {
	life, stop := context.WithCancel(context.Background())
	mailbox, stopped := make(chan job), make(chan struct{})
	go func() {
		defer close(stopped)
		a := actor{life: life, concessions: concessions{}}
		a.run(mailbox)
	}()
	return &Handle{mailbox: mailbox, stop: stop, stopping: life.Done(), stopped: stopped}
}

// Stop fails any request under way, ends the actor and waits for it.
// It may be called more than once.
func (h *Handle) Stop() {
	h.stop()
	<-h.stopped
}

// Sample asks the model for its next message, and retries what is worth retrying.
//
// It calls report on the caller's goroutine, with text as soon as there is any:
// the slower report is, the larger the pieces. An error from report aborts the
// request and is returned. A failure of the provider is an [*Error].
// [Reply.Interrupted] is set even if there is an error.
//
// When ctx ends, Sample returns its error without waiting for the actor. The
// actor may then still be reading the request, so never change one in place.
func (h *Handle) Sample(ctx context.Context, request Request, report func(Progress) error) (Reply, error) {
	var attempts ledger
	reply, err := h.awaitReply(ctx, request, &attempts, report)
	reply.Interrupted = attempts.collect(request.EstimatedUsage, err != nil)
	return reply, err
}

func (h *Handle) awaitReply(ctx context.Context, request Request, attempts *ledger, report func(Progress) error) (Reply, error) {
	jobCtx, abort := context.WithCancel(ctx)
	defer abort()
	j := job{jobCtx, request, make(chan Progress, backlog), make(chan outcome, 1), attempts}

	mailbox := h.mailbox
	var gate callGate
	// select picks at random among ready cases, so the ends are checked first.
	for h.interruption(ctx) == nil {
		var batch []Progress
		select {
		case <-ctx.Done():
		case <-h.stopping:
		case <-gate.timeout:
			batch = gate.release()
		case mailbox <- j:
			mailbox = nil
		case first, open := <-j.progress:
			if !open && h.interruption(ctx) == nil {
				result := <-j.outcome
				return result.reply, result.err
			}
			batch = gate.filter(mergeWaiting(first, j.progress))
		}
		for _, p := range batch {
			if h.interruption(ctx) != nil {
				break
			}
			if p.Retry != nil {
				retry := *p.Retry // the actor still reads the original
				retry.Charge = attempts.collect(request.EstimatedUsage, false)
				p.Retry = &retry
			}
			if err := report(p); err != nil {
				return Reply{}, err
			}
		}
	}
	return Reply{}, h.interruption(ctx)
}

// interruption returns the reason to stop waiting for the actor, if there is one.
func (h *Handle) interruption(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case <-h.stopping:
		return errStopped
	default:
		return nil
	}
}

// mergeWaiting returns first and what is already queued behind it, with each
// run of text on one stream joined. It never waits for more.
func mergeWaiting(first Progress, queue <-chan Progress) []Progress {
	var merged []Progress
	var text strings.Builder
	add := func(p Progress) {
		if n := len(merged); n == 0 || p.Stream == "" || p.Stream != merged[n-1].Stream {
			merged = append(merged, p)
			text.Reset()
		}
		text.WriteString(p.Text)
		merged[len(merged)-1].Text = text.String()
	}
	add(first)
	for range len(queue) {
		add(<-queue)
	}
	return merged
}

func (a *actor) run(mailbox <-chan job) {
	defer a.drains.Wait()
	for {
		select {
		case <-a.life.Done():
			return
		case j := <-mailbox:
			a.serve(j)
		}
	}
}

func (a *actor) serve(j job) {
	ctx, cancel := context.WithCancel(j.ctx)
	defer cancel()
	defer context.AfterFunc(a.life, cancel)()

	tell := func(p Progress) {
		select {
		case j.progress <- p:
		case <-ctx.Done():
		}
	}
	reply, err := guard.Get(ctx, "the sampler", func() (Reply, error) {
		return a.sample(ctx, j.request, j.attempts, tell)
	})
	j.outcome <- outcome{reply, err}
	close(j.progress)
}
