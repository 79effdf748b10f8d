// Package headless answers one prompt with nobody at the keyboard: acpd -p.
// The answer goes to standard output, and all else to standard error.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/completion"
	"acpd/internal/extension/queue"
	"acpd/kernel"
)

// ErrUnfinished matches the error of a turn that the model did not finish,
// although nothing failed.
var ErrUnfinished = errors.New("the task is unfinished")

// Job is what to run.
type Job struct {
	Prompt string
	Setup  kernel.Setup
	// Resume is a session's id; Continue picks the latest one of Setup.Dir.
	Resume   string
	Continue bool
	// Fork leaves that session as it is, and goes on in a copy.
	Fork     bool
	MaxSteps int
	Format   Format
}

// Streams are the process's standard streams.
type Streams struct {
	In       *os.File
	Out, Err io.Writer
}

// Run runs a job, and cancels it when ctx ends. Whatever happens, a JSON
// format ends with a result. The error is nil only if the model finished.
func Run(ctx context.Context, service *kernel.Service, job Job, streams Streams) error {
	r := &run{service: service, job: job, stdin: streams.In, printer: newPrinter(job.Format, streams)}
	reason, err := r.answer(ctx)
	err = cmp.Or(err, explain(ctx, reason))
	if err == nil {
		if cause := r.completion.Check(); cause != nil {
			reason, err = event.StopUnfinished, fmt.Errorf("%w: %w", ErrUnfinished, cause)
		}
	}
	r.printer.finish(reason, err)
	return cmp.Or(r.printer.err, err)
}

type run struct {
	service *kernel.Service
	job     Job
	stdin   *os.File
	printer *printer

	completion completion.Tracker
}

func (r *run) answer(ctx context.Context) (event.StopReason, error) {
	id, err := r.findSession()
	if err != nil {
		return event.StopError, err
	}
	content, err := readPrompt(ctx, r.job.Prompt, r.stdin, r.printer.remark)
	if ctx.Err() != nil {
		return event.StopCancelled, nil
	} else if err != nil {
		return event.StopError, err
	}
	var state chatstate.State
	switch {
	case id == "":
		state, err = r.service.NewSession(r.job.Setup)
	case r.job.Fork:
		state, err = r.service.OpenFork(id, kernel.Branch{}, r.job.Setup)
	default:
		state, err = r.service.OpenSession(id, r.job.Setup)
	}
	if err != nil {
		return event.StopError, err
	}
	if r.printer.result.SessionID = state.ID; r.job.Fork {
		r.printer.progress("· Forked as " + state.ID)
	}
	if mode := state.Settings.Mode; mode != event.ModeDefault && r.job.Setup.Change.Mode == nil {
		r.printer.remark(fmt.Sprintf("the session is in the mode %s; --mode changes that.", mode))
	}
	if waiting, _ := r.service.Queue(state.ID); len(waiting) > 0 && !strings.HasPrefix(r.job.Prompt, "/queue") {
		r.printer.remark(queue.Offer(waiting))
	}
	return r.prompt(ctx, state.ID, actor.Prompt{Content: content, MaxSteps: r.job.MaxSteps})
}

// findSession returns the session to go on with, or "" for a new one. It does
// the checks that need no input, so that their errors come at once.
func (r *run) findSession() (id string, err error) {
	switch {
	case r.job.Resume != "":
		if id, err = r.service.FindSession(r.job.Resume); err == nil && r.job.Setup.Dir == "" {
			here, _ := os.Getwd() // without one, nothing matches
			err = r.service.CheckResume(id, here)
		}
		return id, err
	case r.job.Continue:
		page, _, err := r.service.ListSessions(r.job.Setup.Dir, "")
		if err != nil {
			return "", err
		} else if len(page) == 0 {
			return "", fmt.Errorf("there is no session to continue in %s", r.job.Setup.Dir)
		}
		return page[0].ID, nil
	}
	if err = r.service.CheckModel(r.job.Setup.Dir, *cmp.Or(r.job.Setup.Change.Model, new(""))); err != nil {
		warnings, _ := r.service.ConfigWarnings() // a misspelt key may be the cause
		for _, warning := range warnings {
			r.printer.remark(warning)
		}
	}
	return "", err
}

func (r *run) prompt(ctx context.Context, id string, prompt actor.Prompt) (event.StopReason, error) {
	events, err := r.service.Subscribe(id)
	if err == nil {
		_, err = r.service.Attach(id, kernel.Client{Ask: refuse}) // until the session closes
	}
	if err != nil {
		return event.StopError, err
	}
	ticket, err := r.service.Prompt(id, prompt)
	if err != nil {
		return event.StopError, err
	}

	// Closing the session ends the cursor, which ends the loop below.
	var closer sync.WaitGroup
	var closeErr error
	closer.Go(func() {
		select {
		case <-ticket.Done():
		case <-ctx.Done():
		}
		closeErr = r.service.CloseSession(id)
	})
	for e := range events.Follow(context.WithoutCancel(ctx)) {
		r.completion.Observe(e)
		if r.printer.print(e); r.printer.err != nil { // nobody is reading, as after "| head"
			_ = r.service.Cancel(id, "")
		}
	}
	closer.Wait()
	reason, err := ticket.Wait()
	return reason, cmp.Or(err, closeErr)
}

func refuse(_ context.Context, q actor.Question) actor.Answer {
	var ways []string
	if len(q.Always) > 0 {
		ways = append(ways, "--allow '"+strings.ReplaceAll(strings.Join(q.Always, ","), "'", `'\''`)+"'")
	}
	if q.Mode != "" {
		ways = append(ways, "--mode "+string(q.Mode))
	}
	advice := q.Ruling.Why
	if ways != nil {
		advice = "Running acpd with " + strings.Join(ways, " or ") + " would allow it."
	}
	return actor.Answer{Reason: strings.TrimSpace("Nobody is here to allow this call, so it did not run. " + advice)}
}

func explain(ctx context.Context, reason event.StopReason) error {
	switch reason {
	case event.StopCancelled:
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: its session was closed", ErrUnfinished))
	case event.StopMaxSteps:
		return fmt.Errorf("%w: it needs more requests than --max-turns allows; go on with --continue", ErrUnfinished)
	case event.StopMaxTokens:
		return fmt.Errorf("%w: the model reached its output limit; go on with --continue", ErrUnfinished)
	case event.StopMaxCost:
		return fmt.Errorf("%w: the spending limit stopped it", ErrUnfinished)
	case event.StopRepeating:
		return fmt.Errorf("%w: the model was repeating itself", ErrUnfinished)
	case event.StopUnfinished:
		return fmt.Errorf("%w: the turn ended early; the last warning gives the cause", ErrUnfinished)
	case event.StopRefusal:
		return fmt.Errorf("%w: it was refused", ErrUnfinished)
	}
	return nil
}
