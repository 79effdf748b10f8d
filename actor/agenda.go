package actor

import (
	"context"
	"fmt"
	"slices"

	"acpd/event"
)

// maxWaiting bounds the queue, far above what a person types ahead.
const maxWaiting = 256

// job is work that the loop runs on a goroutine of its own.
type job struct {
	lane   lane
	ticket *Ticket
	prompt Prompt // if it answers one
	ctx    context.Context
	cancel context.CancelCauseFunc
	run    func(context.Context) (event.StopReason, error)
}

// lane says what a job may run beside.
type lane int

const (
	exclusive lane = iota // a turn or exclusive command: one at a time, in order
	idle                  // exclusive too, but it gives way to any other
	immediate             // beside anything
)

// agenda decides what runs when. It starts and stops nothing itself.
type agenda struct {
	waiting []*job
	running []*job
}

// add queues a job, and returns the running jobs that must give way to it.
func (a *agenda) add(j *job) (preempted []*job, err error) {
	if len(a.waiting)+len(a.running) >= maxWaiting {
		return nil, fmt.Errorf("%d prompts are waiting already; let them finish, or cancel", maxWaiting)
	}
	a.waiting = append(a.waiting, j)
	return filter(a.running, func(r *job) bool { return r.lane == idle && j.lane == exclusive }), nil
}

// next moves a job that may start from waiting to running, and returns it or nil.
func (a *agenda) next() *job {
	busy := slices.ContainsFunc(a.running, func(j *job) bool { return j.lane != immediate })
	i := slices.IndexFunc(a.waiting, func(j *job) bool { return j.lane == immediate || !busy })
	if i < 0 {
		return nil
	}
	j := a.waiting[i]
	a.waiting = slices.Delete(a.waiting, i, i+1)
	a.running = append(a.running, j)
	return j
}

// finish forgets a job that has ended, and reports whether that makes the session idle.
func (a *agenda) finish(j *job) (nowIdle bool) {
	a.running = slices.DeleteFunc(a.running, func(r *job) bool { return r == j })
	return j.lane == exclusive && len(a.waiting) == 0
}

// withdraw picks the jobs of one prompt, or all if prompt is empty. It removes
// those that were waiting; those that run stay until they finish.
func (a *agenda) withdraw(prompt string) (waiting, running []*job) {
	named := func(j *job) bool { return prompt == "" || j.ticket.Prompt == prompt }
	waiting = filter(a.waiting, named)
	a.waiting = slices.DeleteFunc(a.waiting, named)
	return waiting, filter(a.running, named)
}

// wouldWait reports whether a job in this lane could not start soon.
func (a *agenda) wouldWait(l lane) bool {
	return l == exclusive && slices.ContainsFunc(slices.Concat(a.running, a.waiting), func(j *job) bool { return j.lane == exclusive })
}

// find returns the waiting job of a prompt, or nil.
func (a *agenda) find(prompt string) *job {
	if i := slices.IndexFunc(a.waiting, func(j *job) bool { return j.ticket.Prompt == prompt }); i >= 0 {
		return a.waiting[i]
	}
	return nil
}

func (a *agenda) prompts() (waiting, running []string) {
	for _, j := range a.waiting {
		waiting = append(waiting, j.ticket.Prompt)
	}
	for _, j := range a.running {
		running = append(running, j.ticket.Prompt)
	}
	return waiting, running
}

func filter(jobs []*job, keep func(*job) bool) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !keep(j) })
}
