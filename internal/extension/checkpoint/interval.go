package checkpoint

import (
	"context"

	"acpd/event"
	"acpd/internal/snapshot"
)

// A job changes files between calls too. While one runs, the time from each call
// to the next is captured as if it were a command, and each capture begins
// with the snapshot that ended the last, so that nothing falls between two.

// watchJobs opens such an interval, if a job is running.
func (t *tracker) watchJobs(ctx context.Context) error {
	if !t.busy(ctx) || !t.limits().enabled {
		return nil
	}
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	o := opened{Call: "jobs_" + event.NewID(), Command: true, Interval: true, Title: "a background job"}
	if !t.jobsRun(ctx) {
		o.Interval, o.Title = false, "a subagent's command"
	}
	c, err := t.newCapture(ctx, o)
	if err != nil {
		return err
	}
	return t.begin(ctx, c, nil)
}

// beforeTurn begins afresh, as what has happened since the last turn is mostly the user's.
func (t *tracker) beforeTurn(ctx context.Context) error {
	if !t.busy(ctx) {
		t.dropCarried()
		return t.reportExternalChanges(ctx)
	}
	t.callEnded("", event.Result{})
	if err := t.wait(ctx); err != nil {
		return err
	}
	t.dropCarried()
	if err := t.reportExternalChanges(ctx); err != nil {
		return err
	}
	return t.watchJobs(ctx)
}

// turnEnded closes an interval that a cancel or an error has left open.
func (t *tracker) turnEnded(turn int) {
	t.mu.Lock()
	c := t.open
	t.mu.Unlock()
	if c != nil && c.Interval && c.turn == turn {
		t.callEnded(c.Call, event.Result{})
	}
}

// carry keeps a capture's last snapshot for the next one, or else releases it.
func (t *tracker) carry(ctx context.Context, after *snapshot.Snapshot) {
	if !t.busy(ctx) {
		after.Release()
		return
	}
	t.takeCarried(after.Dir()).Release()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.carried[after.Dir()] = after
}

func (t *tracker) takeCarried(dir string) *snapshot.Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.carried, dir)
	return t.carried[dir]
}

// dropCarried keeps the next capture from taking in the user's time between two turns.
func (t *tracker) dropCarried() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.carried {
		s.Release()
	}
	clear(t.carried)
}
