package persist

import "acpd/event"

// Joiner is [event.Merger] for records. The zero value is ready to use.
type Joiner struct {
	events event.Merger
	lines  [][]byte // nil for a delta that came in pieces
}

// Add appends a record, or extends the last one if r is a further piece of it.
func (j *Joiner) Add(r Record) {
	if j.events.Add(r.Event); len(j.events.Events()) > len(j.lines) {
		j.lines = append(j.lines, r.Line)
	} else {
		j.lines[len(j.lines)-1] = nil
	}
}

// Take returns what has been collected, and starts afresh.
func (j *Joiner) Take() []Record {
	records := make([]Record, len(j.lines))
	for i, e := range j.events.Events() {
		if records[i] = (Record{Event: e, Line: j.lines[i]}); j.lines[i] == nil {
			records[i].Line, _ = encodeLine(e) // a delta that was decoded can be encoded
		}
	}
	*j = Joiner{}
	return records
}
