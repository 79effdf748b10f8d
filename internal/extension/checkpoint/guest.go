package checkpoint

import (
	"context"
	"maps"
	"slices"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/jobs"
)

// Guest is a subagent, whose changes are recorded as those of the session that the user works in.
//
// That has one capture open at a time, so guests take turns at it. An edit is
// quick, and keeps its turn until it has ended. A command gives up its turn
// as it starts, and while it runs it counts as a job does: see interval.go.
type Guest struct {
	manager   *Manager
	host, log actor.Log
	path      string

	// These belong to the guest's turn, in which no two calls that change anything overlap.
	tracker *tracker // nil until its first such call
	editing bool
}

// Guest returns one for the subagent that has a log and a path within the session host.
func (m *Manager) Guest(host, log actor.Log, path string) *Guest {
	return &Guest{manager: m, host: host, log: log, path: path}
}

// Interceptors take the place of [Manager.Interceptors].
func (g *Guest) Interceptors() []actor.Interceptor {
	const name = "recording changes to files"
	return []actor.Interceptor{
		{Name: name, At: actor.BeforeRun, Run: func(ctx context.Context, m actor.Moment) (goOn actor.Verdict, _ error) {
			if !mayChange(m.Access) {
				return goOn, nil
			}
			return goOn, g.beforeRun(ctx, m)
		}},
		{Name: name, At: actor.AfterCall, Run: func(ctx context.Context, m actor.Moment) (goOn actor.Verdict, _ error) {
			if !mayChange(m.Access) {
				return goOn, nil
			}
			return goOn, g.finish(ctx, m.Result, false)
		}},
	}
}

// Leave must be called once the subagent has closed, and its jobs have ended.
func (g *Guest) Leave(ctx context.Context) error { return g.finish(ctx, event.Result{}, true) }

func (g *Guest) beforeRun(ctx context.Context, m actor.Moment) (err error) {
	if g.tracker == nil {
		if g.tracker, err = g.manager.tracker(ctx, g.host); err != nil {
			return err
		}
	}
	t := g.tracker
	if !g.editing { // as it would be if its last edit's end had been missed
		select {
		case t.turnstile <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	g.editing = true // so that even after a panic, Leave gives the turn back
	m.Call.ID = event.Within(g.path, m.Call.ID)
	started, err := t.beforeRun(ctx, m)
	if err == nil {
		err = t.log.Commit(ctx) // the call's start syncs only the guest's own log
	}
	if !runsAnything(m.Access) {
		started = nil
	}
	t.mu.Lock()
	t.guests[g] = started
	t.mu.Unlock()
	if runsAnything(m.Access) {
		g.editing = false
		<-t.turnstile
	}
	return err
}

func (g *Guest) finish(ctx context.Context, result event.Result, leaving bool) error {
	t, edited := g.tracker, g.editing
	if t == nil {
		return nil
	} else if !edited {
		t.turnstile <- struct{}{} // whose holder is quick, or else is cancelled with this guest
	}
	defer func() { <-t.turnstile }()
	g.editing = false
	t.mu.Lock()
	if t.guests[g] = nil; leaving {
		delete(t.guests, g)
	}
	t.mu.Unlock()
	if !edited && t.guestsRun() {
		return nil // the open capture goes on, for the others' commands
	}
	t.callEnded("", result)
	if edited {
		if err := t.wait(context.WithoutCancel(ctx)); err != nil { // before another guest can edit the same file
			return err
		}
	}
	return t.watchJobs(context.WithoutCancel(ctx))
}

func (t *tracker) guestsRun() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(t.guests)), func(running *command) bool { return running != nil })
}

// jobsRun counts those of the guests too.
func (t *tracker) jobsRun(ctx context.Context) bool { return len(t.listJobLabels(ctx)) > 0 }

// listJobLabels returns the labels of the running jobs of the session and its guests.
func (t *tracker) listJobLabels(ctx context.Context) []string {
	t.mu.Lock()
	guests := slices.Collect(maps.Keys(t.guests))
	t.mu.Unlock()
	labels := jobs.ListLabels(ctx, t.log)
	for _, g := range guests {
		labels = append(labels, jobs.ListLabels(ctx, g.log)...)
	}
	return labels
}

// busy reports whether files can change between one call and the next.
func (t *tracker) busy(ctx context.Context) bool { return t.guestsRun() || t.jobsRun(ctx) }
