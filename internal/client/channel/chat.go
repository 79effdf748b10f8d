package channel

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"acpd/internal/record"
)

// state is what a chat keeps across restarts.
type state struct {
	Chat    string `json:"chat"`
	Session string `json:"session,omitempty"`
	// Seen holds the ids of the latest messages.
	Seen []string `json:"seen"`
	// Inbox holds those that the agent has not been given yet.
	Inbox []Message `json:"inbox,omitempty"`
	// Held holds the messages that were in Inbox at a /stop.
	Held []Message `json:"held,omitempty"`
	// Current is the one that the agent's words answer, without its content.
	Current Message `json:"current,omitzero"`
	// Unconfirmed says that a prompt was about to be sent, and nothing has been heard of it.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Position is set while the chat is owed a reply. What the session said before it has been put in the outbox.
	Position string  `json:"position,omitempty"`
	Outbox   []entry `json:"outbox,omitempty"`
	// Questions counts those that have been put, so that an answer never fits another than its own.
	Questions int `json:"questions,omitempty"`
}

type chat struct {
	*loop
	state
	name    string
	changed bool
	visit   *visit
	// dormant leaves a reply that is owed until someone writes again.
	dormant bool
	sending bool
}

// loadAll finds the work that the last run has left. The allow-lists may have changed since.
func (l *loop) loadAll() {
	names, err := l.records.Names()
	if err != nil {
		l.fail(err)
	}
	for _, name := range names {
		c, err := l.load(name)
		if err != nil {
			l.warn("a chat cannot go on: %v", err)
			continue
		}
		c.Inbox = slices.DeleteFunc(c.Inbox, func(m Message) bool { return !l.admits(m) })
		c.Held = slices.DeleteFunc(c.Held, func(m Message) bool { return !l.admits(m) })
		c.Outbox = slices.DeleteFunc(c.Outbox, func(e entry) bool { return !l.admits(Message{Chat: c.Chat, Sender: e.Asker, Group: e.ReplyTo != ""}) })
		c.dormant = !l.admits(c.Current)
	}
}

func (l *loop) load(name string) (c *chat, err error) {
	err = l.records.With(name, func(e *record.Entry[state]) error {
		c = &chat{loop: l, state: e.Value, name: name}
		l.chats[name] = c
		return nil
	})
	return c, err
}

// chat finds one by the platform's id, which need not be fit to name a file.
func (l *loop) chat(id string) (*chat, error) {
	name := fmt.Sprintf("%.16x", sha256.Sum256([]byte(id)))
	if c := l.chats[name]; c != nil {
		return c, nil
	}
	c, err := l.load(name)
	if !errors.Is(err, record.ErrNotFound) {
		return c, err
	} else if err := l.records.Create(name, state{Chat: id}); err != nil {
		return nil, err
	}
	return l.load(name)
}

// save reports whether the bot can go on.
func (c *chat) save() bool {
	if c.changed && c.alive.Err() == nil {
		c.changed = false
		err := c.records.With(c.name, func(e *record.Entry[state]) error {
			e.Value = c.state
			return e.Save()
		})
		if err != nil {
			c.fail(fmt.Errorf("cannot store the chat %s: %w", c.Chat, err))
		}
	}
	return c.alive.Err() == nil
}
