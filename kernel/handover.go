package kernel

import (
	"errors"
	"slices"

	"github.com/rs/zerolog"
)

// ErrHandedOver matches the error for a request to a session that this process has
// closed so that another one could open it. [Service.OpenSession] takes it back.
var ErrHandedOver = errors.New("another acpd has opened it")

// handOver closes the session id for another process, if that interrupts nothing.
func (m *sessions) handOver(id string) {
	defer m.reserve(id)()
	s, err := m.get(id)
	if err != nil || !m.canHandOver(s) {
		return
	}
	m.mu.Lock()
	delete(m.live, id)
	s.stopResting()
	m.handedOver[id] = true
	m.mu.Unlock()
	if err := m.store.AcceptHandover(id, s.close); err != nil {
		zerolog.Ctx(m.logAs(id)).Warn().Err(err).Msg("a session did not close cleanly for a handover")
	}
}

// canHandOver reports whether s is idle, and all its clients can reopen it.
// Outside a server, a session without a client is still being set up.
func (m *sessions) canHandOver(s *session) bool {
	clients := s.attachment.attending()
	if len(clients) == 0 && !m.shared {
		return false
	}
	return !slices.ContainsFunc(clients, func(client *Client) bool { return !client.Reopens }) && !s.working()
}
