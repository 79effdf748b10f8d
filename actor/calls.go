package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"acpd/event"
	"acpd/internal/guard"
	"acpd/internal/secrets"
	"acpd/toolbridge"
)

// ErrBrokenSettings starts the result of each call while the settings cannot be loaded.
var ErrBrokenSettings = errors.New("no tool can run until the user has mended this, as it may hold permission rules")

// maxParallelReads bounds the open files and memory of one step.
const maxParallelReads = 8

// call is a model's call on its way: planned, admitted, executed. When a call
// fails, that is its result, for the model to read. An error that a method
// here returns is of another kind, such as a full disk, and ends the turn.
type call struct {
	event.Call
	toolbridge.Action
	workspace toolbridge.Workspace
	ruling    toolbridge.Ruling
	// planErr says why the call has no action.
	planErr error
	// rewritten says that the arguments are an interceptor's, and doubt why one wants the user asked.
	rewritten bool
	doubt     string
	// redactor is set when the call runs.
	redactor *secrets.Redactor
}

func (c *call) moment(point Point) Moment {
	return Moment{Point: point, Call: c.Call, Aliases: c.Aliases(), Access: c.Access, Rewritten: c.rewritten, Ruling: c.ruling}
}

// runCalls takes a reply's calls in order. Those that may overlap do, such as
// reads; any other call waits for those before it, and runs alone.
func (t *turn) runCalls(ctx context.Context, calls []event.Call) error {
	if len(calls) == 0 {
		return nil
	}
	err := t.enter(ctx, event.PhaseTools)
	var reads overlapping
	reads.SetLimit(maxParallelReads)
	for i := 0; i < len(calls) && err == nil; i++ {
		err = t.runCall(ctx, calls[i], &reads)
	}
	return cmp.Or(err, reads.Wait(), ctx.Err())
}

// overlapping is the calls that run side by side.
type overlapping struct {
	errgroup.Group
	unawaited bool
}

func (t *turn) runCall(ctx context.Context, requested event.Call, reads *overlapping) error {
	c := t.plan(ctx, requested)
	if !c.Overlaps() && reads.unawaited {
		if err := reads.Wait(); err != nil {
			return err
		}
		reads.unawaited = false
		c = t.plan(ctx, requested) // a subagent can take minutes, in which a rule may have been saved
	}
	if admitted, err := t.admit(ctx, c); !admitted {
		return err
	}
	if !c.Overlaps() {
		if err := reads.Wait(); err != nil { // again, as a rewrite may have made more of a read
			return err
		}
		return t.execute(ctx, c)
	}
	reads.unawaited = true
	reads.Go(func() error {
		return guard.Do(ctx, "the turn", func() error { return t.execute(ctx, c) })
	})
	return nil
}

// plan has the tool say what the call would do.
func (t *turn) plan(ctx context.Context, requested event.Call) *call {
	c := &call{Call: requested}
	c.Action, c.planErr = guard.Get(ctx, c.Name, func() (none toolbridge.Action, err error) {
		if requested.Cut {
			return none, errors.New("this call did not run: your reply reached the output limit in the middle of it. Do the work in smaller calls")
		}
		var tool toolbridge.Tool
		if tool, c.Call, err = t.tools.Resolve(ctx, requested); err != nil {
			return none, err
		}
		if err := t.settled(ctx, func() (err error) { c.workspace, err = t.Workspace(ctx); return err }); err != nil {
			return none, fmt.Errorf("%w: %w", ErrBrokenSettings, err)
		}
		c.workspace.Caller = toolbridge.Caller{Call: c.ID, Saw: t.sent.Shows}
		return tool.Plan(c.workspace, c.Arguments)
	})
	c.Title = cmp.Or(c.Title, c.Name, "Unknown tool")
	c.Kind = cmp.Or(c.Kind, event.KindOther)
	return c
}

// execute runs a call that has been admitted.
func (t *turn) execute(ctx context.Context, c *call) error {
	if _, err := t.intercept(ctx, c.moment(BeforeRun)); err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	// Before anything changes outside, the log must hold that it may have, even through a power cut.
	record := t.History.Commit
	if c.ReadOnly() {
		record = t.History.Record
	}
	if err := record(ctx, event.CallStarted{Call: c.ID}); err != nil {
		return err
	}

	newRedactor := c.newRedactorFactory()
	c.redactor = newRedactor()
	result, err := guard.Get(ctx, c.Name, func() (event.Result, error) {
		return c.Run(ctx, func(output string) {
			// If the disk is full, recording the result will say so.
			_ = t.History.Record(ctx, event.Delta{Stream: event.StreamOutput, ID: c.ID, Text: c.redactor.Redact(output)})
		})
	})
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err() // the turn's end closes the call as one that may have run
		}
		result = event.Failure(err.Error())
	}
	if !c.ReadOnly() { // the call may have stored a new secret
		c.redactor = newRedactor()
	}
	return t.conclude(ctx, c, result)
}

// conclude records a call's result, even if the turn is cancelled while the interceptors look at it.
func (t *turn) conclude(ctx context.Context, c *call, result event.Result) error {
	m := c.moment(BeforeResult)
	m.Result = result
	m.Result.Content = redactContent(c.redactor, result.Content)
	before, interceptErr := t.intercept(ctx, m)
	if before.Replace != nil {
		m.Result.Content = redactContent(c.redactor, before.Replace)
	}
	recorded := m.Result // a checkpoint needs the real diffs
	recorded.Diffs = redactDiffs(c.redactor, result.Diffs)
	if err := cmp.Or(t.History.Record(ctx, event.CallEnded{Call: c.ID, Result: recorded}), interceptErr); err != nil {
		return err
	}
	m.Point = AfterCall
	after, err := t.intercept(ctx, m)
	return cmp.Or(err, before.halted(), after.halted())
}
