// Package channel is a chat platform's bot, but for what is particular to the platform. That is a [Platform].
//
//	platform ─▶ inbox ─▶ session ─▶ outbox ─▶ platform
//
// One goroutine owns every chat, and waits for no network. Each chat is a record on disk, which is
// saved before anything follows from it: before the platform is told that a message has arrived, before
// the agent is prompted, and before a reply is posted. So the bot may die at any moment, and after
// any failure of its disk or its agent it does just that, to be started again from its records.
package channel

import (
	"context"
	"errors"
	"time"

	"acpd/internal/extension/bot"
)

// Platform is an adapter. It must be safe for concurrent use.
type Platform interface {
	// Listen stays connected until ctx ends or it cannot go on.
	Listen(ctx context.Context, to Listener) error
	// Image downloads one of a message's.
	Image(ctx context.Context, message, key string) ([]byte, error)
	// Send posts once, however often it is called with the same key. It is tried again unless the error is [ErrRefused].
	Send(ctx context.Context, post Post) error
	// Limit is how many characters a post may hold.
	Limit() int
}

// ErrRefused marks a post that a platform will never take.
var ErrRefused = errors.New("the post was refused")

// RateLimitError is a failure for which the platform has stated how long to wait before the next attempt.
type RateLimitError struct {
	Err        error
	RetryAfter time.Duration
}

func (e *RateLimitError) Error() string { return e.Err.Error() }

// Listener is how a platform passes on what it hears.
type Listener struct {
	// Receive returns once a message is safe. After an error, the platform should have it delivered again.
	Receive func(Message) error
	Report  func(bot.Report)
}

// Message is what a person has written.
type Message struct {
	// ID is the same in every delivery.
	ID     string    `json:"id"`
	Chat   string    `json:"chat"`
	Sender string    `json:"sender"`
	Time   time.Time `json:"time"`
	Group  bool      `json:"group,omitempty"`
	// Mentioned says that it names the bot, which Text then leaves out.
	Mentioned bool   `json:"-"`
	Text      string `json:"text,omitempty"`
	// Images are keys for [Platform.Image].
	Images []string `json:"images,omitempty"`
	// Unreadable, if set, is the kind of content that the adapter could not pass on, such as audio.
	Unreadable string `json:"-"`
}

// Post is one message of the bot's.
type Post struct {
	Key  string `json:"key"`
	Chat string `json:"chat"`
	// ReplyTo, if set, is a message in a group, whose thread the post belongs in.
	ReplyTo string  `json:"replyTo,omitempty"`
	Blocks  []Block `json:"blocks"`
}

// Block is Markdown without fences, or else code. It may come from a model, so the adapter must disarm its platform's own markup.
type Block struct {
	Text     string `json:"text"`
	Code     bool   `json:"code,omitempty"`
	Language string `json:"language,omitempty"`
}
