package jobs

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"acpd/internal/tool/shell"
)

const (
	maxRunning = 16
	// maxKept counts ended jobs too, whose output can still be read.
	maxKept = 32
)

// table is the jobs of a session since it was opened, oldest first. It owns their goroutines.
type table struct {
	workers sync.WaitGroup

	mu   sync.Mutex
	jobs []*job
	next chan struct{} // closed at the next change, if anyone waits for it
}

// makeRoom forgets the oldest ended jobs, except those whose end is still to be told.
func (t *table) makeRoom(untold func(id int) bool) error {
	if len(t.running()) >= maxRunning {
		return fmt.Errorf("%d jobs are running, which is the limit; end one with job_kill", maxRunning)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	surplus := len(t.jobs) + 1 - maxKept
	t.jobs = slices.DeleteFunc(t.jobs, func(j *job) bool {
		forget := surplus > 0 && j.ended() && !untold(j.id)
		if forget {
			surplus--
		}
		return forget
	})
	return nil
}

func (t *table) add(id int, planned shell.Job, process *shell.Process, onEnd func(*job)) *job {
	j := &job{id: id, Job: planned, process: process, changed: t.announce, typing: make(chan struct{}, 1), done: make(chan struct{})}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs = append(t.jobs, j)
	t.workers.Go(func() {
		j.follow()
		onEnd(j)
	})
	return j
}

func (t *table) all() []*job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.jobs)
}

func (t *table) running() []*job { return slices.DeleteFunc(t.all(), (*job).ended) }

func (t *table) find(id int) (*job, error) {
	var ids []string
	for _, j := range t.all() {
		if j.id == id {
			return j, nil
		}
		ids = append(ids, fmt.Sprint(j.id))
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("there is no job %d, nor any other; jobs end when their session is closed", id)
	}
	return nil, fmt.Errorf("there is no job %d; the jobs are %s", id, strings.Join(ids, ", "))
}

// nextChange returns a channel that is closed when any job next writes or ends.
func (t *table) nextChange() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.next == nil {
		t.next = make(chan struct{})
	}
	return t.next
}

func (t *table) announce() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.next != nil {
		close(t.next)
		t.next = nil
	}
}

func (t *table) close() {
	for _, j := range t.all() {
		j.kill("Killed, as the session closed.")
	}
	t.workers.Wait()
}
