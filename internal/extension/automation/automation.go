// Package automation runs prompts on a schedule, each time in a fresh session. See docs/automations.md.
//
// All that processes must agree on is in an automation's record: up to when its schedule has been dealt
// with, and how its runs went. A time is dealt with, durably, before its run starts, so it runs at most once.
package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/record"
)

const (
	maxAutomations = 1000
	maxPrompt      = 256 << 10
	maxWait        = 7 * 24 * 60 * 60
	defaultWait    = time.Hour
)

// Automation is a prompt, and when and how it runs.
type Automation struct {
	Name   string `json:"name" jsonschema:"required"`
	Prompt string `json:"prompt" jsonschema:"required"`
	Cron   string `json:"cron" jsonschema:"required"`
	// TimeZone is an IANA name, or empty for that of the process.
	TimeZone string `json:"timeZone,omitempty"`
	Dir      string `json:"cwd" jsonschema:"required"`
	// Model and Mode, if empty, are those of any new session.
	Model string     `json:"model,omitempty"`
	Mode  event.Mode `json:"mode,omitempty"`
	// MaxCost is what one run may spend, in US dollars. 0 sets no limit of its own.
	MaxCost float64 `json:"maxCost,omitempty"`
	// WaitSeconds is how long a question waits for a person. 0 means an hour.
	WaitSeconds int `json:"waitSeconds,omitempty"`
}

// Status is an automation and what has become of it.
type Status struct {
	Automation
	Paused bool `json:"paused"`
	// Next is when it is due, unless it is paused.
	Next time.Time `json:"next,omitzero"`
	// Runs holds the latest first.
	Runs []Run `json:"runs"`
	// Problem says why it cannot be read, or will never be due.
	Problem string `json:"problem,omitempty"`
}

// state is an automation's record.
type state struct {
	Automation
	Paused bool `json:"paused,omitempty"`
	// Through is the time up to which the schedule has been dealt with.
	Through time.Time `json:"through"`
	Runs    []Run     `json:"runs,omitempty"`
	// Unwanted is the id of a run that is to stop.
	Unwanted string `json:"unwanted,omitempty"`
}

type entry = record.Entry[state]

// Host is what the kernel supplies.
type Host struct {
	// Check refuses a directory, model or mode that no session could have.
	Check func(Automation) error
	// Open creates the session of a run.
	Open func(Automation) (Session, error)
	// Attended says that a person could answer a question, as in a server.
	Attended bool
}

// Manager is safe for concurrent use.
type Manager struct {
	host    Host
	records record.Folder[state]
	work    *record.Work
}

// New touches no file. Nothing is run by the clock until [Manager.KeepTime].
func New(ctx context.Context, home string, host Host) *Manager {
	return &Manager{host: host, records: record.Folder[state]{Dir: filepath.Join(home, "automations")}, work: record.NewWork(ctx)}
}

// Close interrupts the runs of this process, and waits for them.
func (m *Manager) Close() { m.work.Close() }

func refuse(format string, args ...any) error {
	return &actor.Invalid{Reason: fmt.Sprintf(format, args...)}
}

func canonical(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (m *Manager) check(a *Automation) error {
	a.Name, a.Cron, a.TimeZone = canonical(a.Name), strings.Join(strings.Fields(a.Cron), " "), strings.TrimSpace(a.TimeZone)
	switch {
	case !record.IsName(a.Name):
		return refuse("%.80q cannot name an automation; use up to 64 letters, digits, - and _", a.Name)
	case strings.TrimSpace(a.Prompt) == "":
		return refuse("the prompt is empty")
	case len(a.Prompt) > maxPrompt:
		return refuse("the prompt is over the limit of %d KiB", maxPrompt>>10)
	case !(a.MaxCost >= 0) || math.IsInf(a.MaxCost, 0):
		return refuse("the cost limit must be an amount of US dollars, such as 2.50")
	case a.WaitSeconds < 0 || a.WaitSeconds > maxWait:
		return refuse("a run can wait for a person for a second, and at most a week")
	}
	if _, err := parseSchedule(a.Cron, a.TimeZone); err != nil {
		return &actor.Invalid{Reason: err.Error()}
	}
	return m.host.Check(*a)
}

// Add stores a new automation.
func (m *Manager) Add(a Automation) (Status, error) {
	if err := m.check(&a); err != nil {
		return Status{}, err
	}
	if names, _ := m.records.Names(); len(names) >= maxAutomations {
		return Status{}, refuse("there are %d automations, which is the limit", len(names))
	}
	s := state{Automation: a, Through: time.Now()}
	err := m.records.Create(a.Name, s)
	if errors.Is(err, fs.ErrExist) {
		err = refuse("there is an automation %q already; remove it, or choose another name", a.Name)
	}
	return s.status(), err
}

// Replace changes an automation, and keeps its runs. One that is under way goes on as it began.
func (m *Manager) Replace(a Automation) (Status, error) {
	if err := m.check(&a); err != nil {
		return Status{}, err
	}
	return m.change(a.Name, func(s *state) {
		if s.Cron != a.Cron || s.TimeZone != a.TimeZone {
			s.skipPast()
		}
		s.Automation = a
	})
}

// Pause keeps an automation from being due, and stops its run. Times that pass meanwhile do not count as missed.
func (m *Manager) Pause(name string, paused bool) (Status, error) {
	return m.change(name, func(s *state) {
		if run := s.open(); paused && run != nil {
			s.Unwanted = run.ID
		} else if s.Paused && !paused {
			s.skipPast()
		}
		s.Paused = paused
	})
}

func (s *state) skipPast() {
	if now := time.Now(); now.After(s.Through) {
		s.Through = now
	}
}

// Remove also stops its run. The sessions of its runs stay.
func (m *Manager) Remove(name string) error { return named(name, m.records.Remove(canonical(name))) }

// Get returns one automation.
func (m *Manager) Get(name string) (status Status, err error) {
	err = m.with(name, func(e *entry) error { status = e.Value.status(); return nil })
	return status, err
}

// List returns them all by name. One that cannot be read says so itself, and hides no other.
func (m *Manager) List() ([]Status, error) {
	names, err := m.records.Names()
	all := make([]Status, len(names))
	for i, name := range names {
		var problem error
		if all[i], problem = m.Get(name); problem != nil {
			all[i] = Status{Name: name, Runs: []Run{}, Problem: problem.Error()}
		}
	}
	return all, err
}

func (s state) status() Status {
	status := Status{Automation: s.Automation, Paused: s.Paused, Runs: append([]Run{}, s.Runs...)}
	slices.Reverse(status.Runs)
	if when, err := parseSchedule(s.Cron, s.TimeZone); err != nil {
		status.Problem = err.Error()
	} else if !s.Paused {
		status.Next = when.next(time.Now())
	}
	return status
}

func (m *Manager) change(name string, change func(*state)) (status Status, err error) {
	err = m.with(name, func(e *entry) error {
		change(&e.Value)
		status = e.Value.status()
		return e.Save()
	})
	return status, err
}

// with shows work a record in which a run whose process has died is over.
func (m *Manager) with(name string, work func(*entry) error) error {
	return named(name, m.records.With(canonical(name), func(e *entry) error {
		if run := e.Value.open(); run != nil && e.Abandoned(claim) {
			run.Outcome, run.Detail = Interrupted, "acpd stopped during this run"
		}
		e.Value.Name = canonical(name) // in case its folder has been copied
		return work(e)
	}))
}

func named(name string, err error) error {
	if errors.Is(err, record.ErrNotFound) {
		return refuse("there is no automation %.80q; see acpd automation list", name)
	}
	return err
}

func (a Automation) patience() time.Duration {
	return cmp.Or(time.Duration(a.WaitSeconds)*time.Second, defaultWait)
}
