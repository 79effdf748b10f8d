// Package event is acpd's shared vocabulary: the facts that make up a session.
//
// A session is an append-only log of events. What the model is sent and what
// an editor shows are both folds of that log. Events are values: once one has
// been recorded, nobody may change it or anything that it points to.
//
// The package imports nothing else of acpd and does no I/O.
package event

import (
	"crypto/rand"
	"strings"
	"time"
)

// Event is one fact about a session.
type Event struct {
	// Seq numbers a session's events from 1, without gaps. The pieces of one
	// streamed [Delta] share a number, and are stored as a single event.
	Seq  uint64
	Time time.Time
	// Turn is the turn during which it happened, from 1, or 0 between turns.
	Turn int
	Body Body
}

// Body says what happened. It is one of this package's types; a feature
// records facts of its own kind as [Custom].
type Body interface {
	// Type is the body's name in a transcript.
	Type() string
}

// NewID returns a random identifier that is safe as a file name on any system.
func NewID() string {
	return strings.ToLower(rand.Text()[:16])
}
