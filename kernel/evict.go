package kernel

import (
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"acpd/event"
)

// Deleting a project first closes its sessions, whichever process has them open.

// evict closes sessions. Those in other processes go first, as only they can refuse.
func (m *sessions) evict(ids []string) error {
	var here, elsewhere []string
	for _, id := range ids {
		if _, err := m.get(id); err == nil {
			here = append(here, id)
		} else {
			elsewhere = append(elsewhere, id)
		}
	}
	if err := m.store.Vacate(elsewhere); err != nil {
		return err
	}
	for _, id := range here {
		m.dismiss(id)
	}
	return nil
}

// listen lets other processes have a session closed, until stop is called.
func (m *sessions) listen(id string) (stop func()) {
	if !m.reachable {
		return func() {}
	}
	// Closing the session waits for the listener, so it takes another goroutine.
	stop, err := m.store.OnWanted(id,
		func() { m.dismissals.Go(func() { m.dismiss(id) }) },
		func() { m.dismissals.Go(func() { m.handOver(id) }) })
	if err != nil {
		zerolog.Ctx(m.logAs(id)).Warn().Err(err).Msg("other processes cannot ask for this session to be closed")
		return func() {}
	}
	return stop
}

// dismiss tells an open session's user why it ends, and closes it. That it
// cannot be saved does not matter, as it is about to be deleted.
func (m *sessions) dismiss(id string) {
	m.mu.Lock()
	s := m.live[id]
	first := s != nil && !m.dismissed[id]
	if first {
		m.dismissed[id] = true
	}
	m.mu.Unlock()
	if !first {
		return
	}
	err := s.history.Record(m.root, event.Notice{Text: "This session is being closed, because its project is being deleted."})
	if err := errors.Join(err, m.close(id, func() error { return nil })); err != nil {
		zerolog.Ctx(m.logAs(id)).Debug().Err(err).Msg("a session that is to be deleted did not close cleanly")
	}
}

// NotOpen is the error for a request to a session that is not open. It matches [ErrNotFound].
func (s *Service) NotOpen(id string) error {
	s.sessions.mu.Lock()
	defer s.sessions.mu.Unlock()
	return s.sessions.notOpen(id)
}

// notOpen needs mu held.
func (m *sessions) notOpen(id string) error {
	if err := notSubagent(id); err != nil {
		return err
	} else if m.dismissed[id] {
		return fmt.Errorf("session %.64q was closed to delete its project, so start a new one: %w", id, ErrNotFound)
	} else if m.handedOver[id] {
		return fmt.Errorf("session %.64q is not open, as %w: %w", id, ErrHandedOver, ErrNotFound)
	}
	return fmt.Errorf("session %.64q is not open: %w", id, ErrNotFound)
}
