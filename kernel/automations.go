package kernel

import (
	"cmp"
	"context"
	"errors"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/completion"
	"acpd/internal/extension/automation"
)

type (
	// Automation is a prompt that runs on a schedule. See docs/automations.md.
	Automation = automation.Automation
	// AutomationStatus is an [Automation] with its runs.
	AutomationStatus = automation.Status
	// AutomationRun is one run of an [Automation].
	AutomationRun = automation.Run
)

// Automations lists them by name, and reports whether any process runs them when they are due.
func (s *Service) Automations() (_ []AutomationStatus, scheduled bool, err error) {
	all, err := s.automations.List()
	return all, s.automations.KeepsTime(), err
}

// Automation returns one by its name.
func (s *Service) Automation(name string) (AutomationStatus, error) { return s.automations.Get(name) }

// AddAutomation stores a new one.
func (s *Service) AddAutomation(a Automation) (AutomationStatus, error) { return s.automations.Add(a) }

// ReplaceAutomation changes the one of that name, and keeps its runs.
func (s *Service) ReplaceAutomation(a Automation) (AutomationStatus, error) {
	return s.automations.Replace(a)
}

// PauseAutomation pauses one and stops its run, in any process, or lets it go on.
func (s *Service) PauseAutomation(name string, paused bool) (AutomationStatus, error) {
	return s.automations.Pause(name, paused)
}

// RemoveAutomation also stops its run. The sessions of its runs stay.
func (s *Service) RemoveAutomation(name string) error { return s.automations.Remove(name) }

// StartAutomation begins a run in the background, which takes a kernel with [Options.Schedules].
func (s *Service) StartAutomation(name string) (AutomationRun, error) {
	if !s.schedules {
		return AutomationRun{}, &Unavailable{What: "automations", Reason: "automations run in the background only under acpd serve; use that, or acpd automation run"}
	}
	return s.automations.Start(name)
}

// RunAutomation waits for a run, or for the end of ctx.
func (s *Service) RunAutomation(ctx context.Context, name string) (AutomationRun, error) {
	return s.automations.Run(ctx, name)
}

// pauseAutomationsIn keeps them from bringing a deleted project back.
func (s *Service) pauseAutomationsIn(dir string) error {
	all, err := s.automations.List()
	for _, a := range all {
		if a.Dir != "" && sameDir(a.Dir, dir) {
			_, failure := s.automations.Pause(a.Name, true)
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (s *Service) automationHost() automation.Host {
	return automation.Host{
		Attended: s.sessions.shared,
		Check: func(a Automation) error {
			return cmp.Or(checkDir("the project's directory", a.Dir), s.CheckChange(a.Dir, changeFor(a)))
		},
		Open: func(a Automation) (automation.Session, error) {
			state, err := s.NewSession(Setup{Dir: a.Dir, Change: changeFor(a)})
			return automation.Session{ID: state.ID, Prompt: func(ctx context.Context, title, text string, ask actor.Asker) (automation.Result, error) {
				defer s.closeUnlessTakenOver(state.ID)
				return s.promptUnattended(ctx, state.ID, title, text, a.MaxCost, ask)
			}}, err
		},
	}
}

// closeUnlessTakenOver also ends a run's background jobs, which would otherwise pile up with each run.
func (s *Service) closeUnlessTakenOver(id string) {
	session, err := s.sessions.get(id)
	if err != nil || session.attended() {
		return
	}
	if state, err := session.history.State(s.sessions.root); err == nil && !state.Running && len(state.Queue) == 0 {
		_ = s.CloseSession(id) // the turn has said whether it could be stored
	}
}

func changeFor(a Automation) (c Change) {
	if a.Model != "" {
		c.Model = &a.Model
	}
	if a.Mode != "" {
		c.Mode = &a.Mode
	}
	return c
}

func (s *Service) promptUnattended(ctx context.Context, id, title, text string, maxCost float64, ask actor.Asker) (result automation.Result, err error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return result, err
	}
	session.runLimit.Store(&maxCost)
	defer session.runLimit.Store(nil) // for a person who takes the session over
	defer session.attachment.attach(&Client{Ask: ask})()
	if err := session.history.Record(s.sessions.root, event.Titled{Title: title}); err != nil {
		return result, err
	}
	events, err := s.Subscribe(id)
	if err != nil {
		return result, err
	}
	ticket, err := s.Prompt(id, actor.Prompt{Content: []event.Content{event.Text(text)}})
	if err != nil {
		return result, err
	}
	defer context.AfterFunc(ctx, func() { session.actor.Cancel(ticket.Prompt) })()
	result.Reason, err = ticket.Wait()
	happened, _ := events.Take()
	var tracker completion.Tracker
	for _, e := range happened {
		tracker.Observe(e)
		switch body := e.Body.(type) {
		case event.Notice:
			result.Notice = body.Text
		case event.CommandRan:
			result.Answer += body.Output
		}
	}
	if result.Reason == event.StopEndTurn {
		if cause := tracker.Check(); cause != nil {
			result.Reason, result.Notice = event.StopUnfinished, cause.Error()
		}
	}
	state, _ := session.history.State(s.sessions.root) // unless someone has closed the session
	if step, _ := session.history.LastStep(s.sessions.root); len(step) > 0 {
		result.Answer = event.PlainText(step[0].Content)
	}
	result.Cost = state.Cost
	return result, err
}
