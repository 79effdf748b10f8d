package kernel

import (
	"context"
	"slices"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/toolbridge"
)

// Client is someone who attends a session.
type Client struct {
	// Ask, if set, puts a question to the user, and returns once ctx ends.
	Ask    actor.Asker
	Editor toolbridge.Editor
	// CommandsChanged, if set, is called when the session's slash commands may have. It must not block.
	CommandsChanged func()
	// Reopens says that the client handles [ErrHandedOver], so an idle session may go to another process.
	Reopens bool
}

// Attach adds a client to those that attend an open session, until detach is called.
// Each is asked every question, and the first answer counts. The latest editor is asked for files.
func (s *Service) Attach(id string, client Client) (detach func(), err error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	remove := session.attachment.attach(&client)
	return sync.OnceFunc(func() {
		remove()
		s.sessions.restLater(id, session)
	}), nil
}

// attachment connects a session to the clients that attend it now.
type attachment struct {
	// through, if set, stands in for the clients. A subagent has none of its own.
	through func() Client
	// remembering stores an "always allow", which must be done before the next question is judged.
	remembering func(actor.Asker) actor.Asker
	// patient has a question wait for a client that will answer it.
	patient bool

	mu       sync.Mutex
	clients  []*Client
	warnings []string
	// asking holds a token while a question is open.
	asking chan struct{}
	open   *poll
}

func (a *attachment) attach(client *Client) (detach func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clients = append(a.clients, client)
	if a.open != nil {
		a.open.include(client)
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.clients = slices.DeleteFunc(a.clients, func(c *Client) bool { return c == client })
		if a.open != nil {
			a.open.exclude(client)
		}
	}
}

func (a *attachment) attending() []*Client {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.clients)
}

func (a *attachment) editor() toolbridge.Editor {
	if a.through != nil {
		return a.through().Editor
	}
	for _, client := range slices.Backward(a.attending()) {
		if client.Editor.ReadText != nil || client.Editor.WriteText != nil {
			return client.Editor
		}
	}
	return toolbridge.Editor{}
}

func (a *attachment) commandsChanged() {
	for _, client := range a.attending() {
		if client.CommandsChanged != nil {
			client.CommandsChanged()
		}
	}
}

// warnLater keeps warnings for the next turn. Editors drop whatever arrives
// while they are still setting a session up.
func (a *attachment) warnLater(warnings []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.warnings = warnings
}

func (a *attachment) warner() actor.Interceptor {
	return actor.Interceptor{Name: "warnings", At: actor.BeforeTurn, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		a.mu.Lock()
		warnings := a.warnings
		a.warnings = nil
		a.mu.Unlock()
		for _, text := range warnings {
			if err := m.Log.Record(ctx, event.Notice{Text: text}); err != nil {
				return actor.Verdict{}, err
			}
		}
		return actor.Verdict{}, nil
	}}
}
