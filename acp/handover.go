package acp

import (
	"errors"

	"acpd/kernel"
)

// An idle session is handed over when another process opens it. Its client is not
// notified: at its next request the session is reopened, and it is sent what it has missed.

// suspendedSession is what reopening a handed-over session needs.
type suspendedSession struct {
	setup    kernel.Setup
	position position
}

// suspend returns the feed's state for reopening. That restores the settings that its client
// shows, so a prompt never runs in a mode or on a model that another process has set.
func (f *feed) suspend() suspendedSession {
	shown, setup := f.settings, f.setup
	setup.Change = kernel.Change{
		Mode: &shown.Mode, ThoughtLevel: &shown.ThoughtLevel,
		ExtraDirs: &shown.ExtraDirs, Tools: &shown.Tools, SystemSuffix: &shown.SystemSuffix,
	}
	if shown.Model != "" {
		setup.Change.Model = &shown.Model
	}
	return suspendedSession{setup, position{Position: f.position}}
}

// reopeningIfHandedOver wraps the first half of a method that needs an open session. It reopens
// the session on the reading goroutine, so that no later request or cancel overtakes this one.
func reopeningIfHandedOver(begin func(*request) (finish[any], error)) func(*request) (finish[any], error) {
	return func(r *request) (finish[any], error) {
		rest, err := begin(r)
		if !errors.Is(err, kernel.ErrHandedOver) {
			return rest, err
		}
		if err := r.conn.reopenSession(r.sessionID); err != nil {
			return nil, err
		}
		return begin(r)
	}
}

func (c *connection) reopenSession(id string) error {
	if f, err := c.feed(id); err == nil && errors.Is(c.service.NotOpen(id), kernel.ErrHandedOver) {
		<-f.ended // which stores the suspended session
	}
	c.mu.Lock()
	suspended, ok := c.suspended[id]
	c.mu.Unlock()
	if !ok {
		return nil // the client has closed it, which the method reports
	}
	state, err := c.service.OpenSession(id, suspended.setup)
	if err != nil {
		return err
	}
	return c.attach(state, opening{setup: suspended.setup, after: &suspended.position}, func(*feed, error) {})
}
