package channel

import (
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"acpd/internal/escape"
)

const (
	// maxPosts is for one reply.
	maxPosts              = 25
	firstRetry, lastRetry = 250 * time.Millisecond, time.Minute
)

// entry is a post that waits to be sent.
type entry struct {
	Post
	// Asker is the sender of the message that it answers.
	Asker string `json:"asker"`
	// Apology marks one that stands in for a post that was refused.
	Apology bool `json:"apology,omitempty"`
}

func (c *chat) tell(about Message, markdown string) { c.post(about, Block{Text: markdown}) }

func (c *chat) post(about Message, blocks ...Block) {
	parts := split(blocks, c.platform.Limit())
	if over := len(parts) - maxPosts; over > 1 {
		parts = append(parts[:maxPosts], []Block{{Text: fmt.Sprintf("This would take %d more messages. Read the rest in acpd, in the session `%s`.", over, c.Session)}})
	}
	for _, part := range parts {
		post := Post{Key: rand.Text(), Chat: c.Chat, Blocks: part}
		if about.Group {
			post.ReplyTo = about.ID
		}
		c.Outbox, c.changed = append(c.Outbox, entry{Post: post, Asker: about.Sender}), true
	}
}

// deliver sends one post at a time, which keeps their order.
func (c *chat) deliver() {
	if c.sending || len(c.Outbox) == 0 {
		return
	}
	c.sending = true
	next := c.Outbox[0]
	c.errands.Go(func() {
		err := c.insist(next.Post)
		c.do(func() { c.delivered(next, err) })
	})
}

// insist returns once a post is sent or refused, or the bot stops.
func (l *loop) insist(post Post) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := l.platform.Send(l.alive, post)
		if err == nil || errors.Is(err, ErrRefused) || l.alive.Err() != nil {
			return err
		} else if wait == firstRetry {
			l.warn("cannot post to the chat %s, and trying again: %v", post.Chat, err)
		}
		delay := wait
		if limit, ok := errors.AsType[*RateLimitError](err); ok {
			delay = max(wait, limit.RetryAfter)
		}
		select {
		case <-l.alive.Done():
			return err
		case <-time.After(delay):
		}
	}
}

func (c *chat) delivered(e entry, err error) {
	if c.sending, c.changed = false, true; err != nil {
		c.warn("cannot post to the chat %s: %v", c.Chat, err)
	}
	if err == nil || e.Apology {
		c.Outbox = c.Outbox[1:]
		return
	}
	e.Key, e.Apology = rand.Text(), true
	e.Blocks = []Block{{Text: fmt.Sprintf("A message is missing here, as %s. Read it in acpd, in the session `%s`.", escape.Markdown(err.Error()), c.Session)}}
	c.Outbox[0] = e
}
