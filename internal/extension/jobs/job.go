package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"acpd/internal/tool/shell"
)

// job is one background command, running or ended.
type job struct {
	id int
	shell.Job
	process *shell.Process
	// changed is called after each piece of output, and at the end.
	changed func()
	// typing holds a token while input is on its way.
	typing chan struct{}
	done   chan struct{} // closed once outcome is set

	outcome shell.Outcome
	// notified is set once the user has been told that the job has ended.
	notified atomic.Bool

	mu     sync.Mutex
	output ring
	read   int64  // how much of it the model has had
	killed string // a sentence on who asked for its end
}

// follow returns when the job has ended.
func (j *job) follow() {
	j.outcome = j.process.Wait(j)
	close(j.done)
	j.changed()
}

// Write takes the job's output.
func (j *job) Write(p []byte) (int, error) {
	j.mu.Lock()
	j.output.write(p)
	j.mu.Unlock()
	j.changed()
	return len(p), nil
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) kill(why string) {
	j.mu.Lock()
	j.killed = cmp.Or(j.killed, why)
	j.mu.Unlock()
	j.process.Stop()
}

func (j *job) await(ctx context.Context) error {
	select {
	case <-j.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ending is a sentence on how a job that has ended did so.
func (j *job) ending() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.outcome.Stopped && j.killed != "" {
		return j.killed
	}
	return cmp.Or(j.outcome.Failure, "Exit code 0.")
}

// epitaph is the ending with all that the model should know of it.
func (j *job) epitaph() string {
	text := j.ending()
	if j.outcome.Leftovers {
		text += " It left processes running, and they were ended; run a job's program in the foreground, without &."
	}
	return strings.TrimSpace(text + " " + j.outcome.Denial)
}

// unreadFrom is the offset of the first byte that the model has not had.
func (j *job) unreadFrom() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.read
}

// since returns the output from an offset, and the offset of its end.
func (j *job) since(offset int64) (p []byte, lost, end int64) {
	whole := j.ended()
	j.mu.Lock()
	p, lost = j.output.since(offset)
	j.mu.Unlock()
	if !whole {
		p = shell.Settled(p)
	}
	return p, lost, offset + lost + int64(len(p))
}

// text returns the output from an offset for a reader, and the offset of its end.
func (j *job) text(offset int64) (text string, end int64) {
	p, lost, end := j.since(offset)
	if lost > 0 {
		text = fmt.Sprintf("[%d earlier bytes are no longer kept.]\n", lost)
	}
	return text + shell.Lines(p), end
}

func (j *job) markRead(end int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.read = max(j.read, end)
}

// label is the start of the job's command, on one line.
func (j *job) label() string { return formatLabel(j.Access.Target) }

func formatLabel(commandLine string) string {
	const limit = 100
	line := []rune(strings.Join(strings.Fields(commandLine), " "))
	if len(line) > limit {
		return string(line[:limit]) + "…"
	}
	return string(line)
}
