package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/escape"
	"acpd/internal/tool/shell"
)

// newsBytes is how much output comes with the news of a job's end.
const newsBytes = 2 << 10

func (s *session) beforeStep(ctx context.Context, _ actor.Moment) (actor.Verdict, error) {
	return actor.Verdict{}, s.amend(ctx, func(l *ledger) (string, error) { return s.reconcile(ctx, l), nil })
}

// notifyIfIdle tells the user of a job that ends between turns. During a turn, the next step does.
func (s *session) notifyIfIdle(ctx context.Context, j *job) {
	if j.outcome.Stopped {
		return
	}
	if state, err := s.log.State(ctx); err == nil && !state.Running {
		s.notifyUser(ctx, j)
	}
}

// notifyUser records one notice for a job that has ended by itself.
func (s *session) notifyUser(ctx context.Context, j *job) {
	if !j.outcome.Stopped && !j.notified.Swap(true) {
		// The log fails only as the session closes.
		_ = s.log.Record(ctx, event.Notice{Text: fmt.Sprintf("Job %d (%s) has ended. %s", j.id, j.label(), j.ending())})
	}
}

// beforeStop keeps the model from answering in ignorance of a job that has just ended.
func (s *session) beforeStop(ctx context.Context, _ actor.Moment) (verdict actor.Verdict, _ error) {
	l, err := readLedger(ctx, s.log)
	if slices.ContainsFunc(s.table.all(), func(j *job) bool { return j.ended() && l.holds(j.id) }) {
		verdict.Continue = "A job ended while you were answering. Act on it if it matters." // the next step brings the news
	}
	return verdict, err
}

func (s *session) beforeCompaction(ctx context.Context, _ actor.Moment) (actor.Verdict, error) {
	l, err := readLedger(ctx, s.log)
	if len(l.Running) == 0 {
		return actor.Verdict{}, err
	}
	lines := []string{"Your running jobs, for job_read, job_wait, job_write and job_kill:"}
	for _, job := range l.Running {
		lines = append(lines, fmt.Sprintf("%d: %s", job.ID, job.Command))
	}
	return actor.Verdict{Keep: []string{strings.Join(lines, "\n")}}, nil
}

// reconcile makes the ledger true, and returns what the model must be told for that.
func (s *session) reconcile(ctx context.Context, l *ledger) string {
	var news []string
	for _, believed := range slices.Clone(l.Running) {
		switch j, err := s.table.find(believed.ID); {
		case err != nil:
			news = append(news, fmt.Sprintf("Job %d (%s) is gone, with its output: jobs do not survive a restart. Start it again if you need it.", believed.ID, believed.Command))
		case j.ended():
			s.notifyUser(ctx, j)
			news = append(news, obituary(j))
		default:
			continue
		}
		l.remove(believed.ID)
	}
	for _, j := range s.table.running() {
		if !l.holds(j.id) {
			news = append(news, fmt.Sprintf("Job %d (%s) is still running, from a turn that was taken back.", j.id, j.label()))
			l.add(j)
		}
	}
	return strings.Join(news, "\n\n")
}

func obituary(j *job) string {
	text := fmt.Sprintf("Job %d (%s) has ended. %s", j.id, j.label(), j.epitaph())
	unread, end := j.text(j.unreadFrom())
	switch tail := shell.Tail(unread, newsBytes); {
	case unread == "":
		return text
	case tail != unread:
		return text + " The end of its output (job_read has more):\n" + escape.CodeBlock("", tail)
	}
	j.markRead(end)
	return text + " Its last output:\n" + escape.CodeBlock("", unread)
}
