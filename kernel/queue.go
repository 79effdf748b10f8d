package kernel

import (
	"acpd/actor"
	"acpd/event"
)

// Queue returns the prompts that wait in an open session, oldest first.
func (s *Service) Queue(id string) ([]actor.Waiting, error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	return session.actor.Queue()
}

// EditQueued replaces the content of a prompt that waits.
func (s *Service) EditQueued(id, prompt string, content []event.Content) error {
	session, content, err := s.accept(id, content)
	if err != nil {
		return err
	}
	return session.actor.Edit(prompt, content)
}

// RemoveQueued withdraws a prompt that waits.
func (s *Service) RemoveQueued(id, prompt string) error {
	session, err := s.sessions.get(id)
	if err != nil {
		return err
	}
	return session.actor.Remove(prompt)
}

// HoldQueued holds a prompt that waits, and those behind it.
func (s *Service) HoldQueued(id, prompt string) error {
	session, err := s.sessions.get(id)
	if err != nil {
		return err
	}
	return session.actor.Hold(prompt)
}

// RunQueued lets a held prompt start.
func (s *Service) RunQueued(id, prompt string) (*actor.Ticket, error) {
	session, err := s.sessions.getForWork(id)
	if err != nil {
		return nil, err
	}
	return session.actor.Release(prompt)
}

// Steer adds to the running turn, from its next step. If none is running, the
// content becomes a prompt instead, and the ticket is not nil.
func (s *Service) Steer(id string, content []event.Content) (*actor.Ticket, error) {
	session, content, err := s.accept(id, content)
	if err != nil {
		return nil, err
	}
	return session.actor.Steer(event.Steered{Content: content})
}

// Abandon is [Service.Cancel] for a client that has gone. A prompt that waits is held for the next one.
func (s *Service) Abandon(id, prompt string) error {
	session, err := s.sessions.get(id)
	if err == nil {
		session.actor.Abandon(prompt)
	}
	return err
}
