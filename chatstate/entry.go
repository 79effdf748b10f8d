package chatstate

import (
	"slices"

	"acpd/event"
	"acpd/sampler"
)

// entry is a message of the view, and its place in the session.
type entry struct {
	sampler.Message
	// notes are acpd's own words. They are kept apart, so that shortening spares them.
	notes []event.Context

	// seq is the event that began the message. A reply's results share its number.
	seq uint64
	// number counts the messages that the view has ever held, from 1.
	number int
	// prompt says that a turn began with the message.
	prompt bool
	// call is the id of the call that a result answers.
	call string
	// wholeSize is how many bytes a result had before it was shortened, if it was.
	wholeSize int
	// rejectedBy lists the models that are not shown the message's images.
	rejectedBy []event.Origin
}

// shownTo returns the message as a route's model gets it.
func (e *entry) shownTo(route sampler.Route) sampler.Message {
	m := e.Message
	switch {
	case !e.hasImages():
	case route.TextOnly:
		m.Content = withoutImages(m.Content, "you take no images")
	case slices.Contains(e.rejectedBy, route.Origin()):
		m.Content = withoutImages(m.Content, "the provider rejected the request that held it")
	}
	if len(e.notes) == 0 {
		return m
	}
	notes := make([]event.Content, len(e.notes))
	for i, n := range e.notes {
		notes[i] = note(n.Text)
	}
	if m.Role == sampler.User { // a prompt keeps the last word
		m.Content = slices.Concat(notes, m.Content)
	} else {
		m.Content = slices.Concat(m.Content, notes)
	}
	return m
}

func (e *entry) hasImages() bool { return slices.ContainsFunc(e.Content, isImage) }

// beginsStep says whether the view can be cut just before the entry, and stay valid.
func (e *entry) beginsStep() bool { return e.prompt || e.Role == sampler.Assistant }
