package event

import "strings"

// Continues reports whether next is a further piece of the same delta as prev.
func Continues(prev, next Body) bool {
	a, ok := prev.(Delta)
	if !ok {
		return false
	}
	b, ok := next.(Delta)
	return ok && a.Stream == b.Stream && a.ID == b.ID
}

// Merger collects events, joining the pieces of each delta as they come, in
// time and memory linear in their text. The zero value is ready to use.
type Merger struct {
	events []Event
	text   strings.Builder // all pieces of the last event, once it has two
}

// Add appends an event, or extends the last one if e is a further piece of it.
func (m *Merger) Add(e Event) {
	if len(m.events) > 0 {
		if last := &m.events[len(m.events)-1]; last.Seq == e.Seq && Continues(last.Body, e.Body) {
			delta := last.Body.(Delta)
			if m.text.Len() == 0 {
				m.text.WriteString(delta.Text)
			}
			m.text.WriteString(e.Body.(Delta).Text)
			delta.Text = m.text.String()
			last.Body = delta
			return
		}
	}
	m.text.Reset()
	m.events = append(m.events, e)
}

// Events returns what has been collected. It is valid until the next Add.
func (m *Merger) Events() []Event { return m.events }
