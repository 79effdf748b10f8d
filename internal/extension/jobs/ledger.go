package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"acpd/actor"
	"acpd/event"
)

// ledgerKind is the type of the event that holds a whole ledger.
const ledgerKind = "jobs"

// ledger is the jobs that the model takes to be running.
type ledger struct {
	Running []listed `json:"running,omitempty"`
}

type listed struct {
	ID      int    `json:"id"`
	Command string `json:"command"`
}

func (l *ledger) holds(id int) bool {
	return slices.ContainsFunc(l.Running, func(job listed) bool { return job.ID == id })
}

func (l *ledger) add(j *job) { l.Running = append(l.Running, listed{j.id, j.label()}) }

func (l *ledger) remove(id int) {
	l.Running = slices.DeleteFunc(l.Running, func(job listed) bool { return job.ID == id })
}

func readLedger(ctx context.Context, log actor.Log) (l ledger, err error) {
	data, err := log.Latest(ctx, ledgerKind)
	if data != nil && json.Unmarshal(data, &l) != nil {
		return ledger{}, nil // an imported session may hold anything, and has no jobs
	}
	return l, err
}

// ListLabels returns the label of each job of the session in log that is not known to have ended.
func ListLabels(ctx context.Context, log actor.Log) (labels []string) {
	l, _ := readLedger(ctx, log) // a log that has closed has none
	for _, job := range l.Running {
		labels = append(labels, job.Command)
	}
	return labels
}

// MatchesLabel reports whether a job that runs commandLine has label.
func MatchesLabel(commandLine, label string) bool { return formatLabel(commandLine) == label }

// amend records what change makes of the ledger, together with the note that it returns for the model.
func (s *session) amend(ctx context.Context, change func(*ledger) (note string, _ error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := readLedger(ctx, s.log)
	if err != nil {
		return err
	}
	before := slices.Clone(l.Running)
	note, err := change(&l)
	if err != nil || slices.Equal(l.Running, before) {
		return err
	}
	stored, err := event.NewCustom(ledgerKind, l)
	if err != nil {
		return err
	}
	var events []event.Body
	if note != "" {
		events = append(events, event.Context{Text: note})
	}
	// The change has happened, whether or not the turn is being cancelled.
	return s.log.Record(context.WithoutCancel(ctx), append(events, stored)...)
}

// highestID searches the whole log, since the user has also seen the jobs that a rewind took back.
func highestID(ctx context.Context, log actor.Log) (id int, err error) {
	cursor, err := log.Subscribe(ctx)
	if err != nil {
		return 0, err
	}
	for e, err := range cursor.Past() {
		if err != nil {
			return 0, fmt.Errorf("cannot number the job: %w", err)
		}
		var l ledger
		if custom, ok := e.Body.(event.Custom); ok && custom.Kind == ledgerKind && json.Unmarshal(custom.Data, &l) == nil {
			for _, job := range l.Running {
				id = max(id, job.ID)
			}
		}
	}
	return id, nil
}
