package persist

import (
	"cmp"
	"time"

	"acpd/event"
)

// Summary is what a list shows of a session.
type Summary struct {
	ID  string `json:"id"`
	Dir string `json:"dir"`
	// RealDir is what lists go by, as one directory can be spelt in several ways.
	RealDir string    `json:"real_dir"`
	Title   string    `json:"title,omitempty"`
	Updated time.Time `json:"updated"`
	// Prompted is false for a session in which nothing has been asked yet, unless it is a fork, has a title or was damaged.
	Prompted  bool     `json:"prompted,omitempty"`
	ExtraDirs []string `json:"extra_dirs,omitempty"`
}

// apply folds in an event, and reports whether a list should learn of it.
func (s *Summary) apply(e event.Event) (changed bool) {
	if now := time.Now().UTC().Truncate(time.Microsecond); e.Time.After(now) {
		e.Time = now // or an imported session might stay the latest for ever
	}
	switch body := e.Body.(type) {
	case event.SessionStarted:
		s.ID, s.Dir, s.RealDir, s.Updated = body.ID, body.Dir, body.RealDir, e.Time
	case event.Configured:
		s.ExtraDirs = body.ExtraDirs
	case event.Titled:
		s.Title, s.Prompted = body.Title, true
	case event.TurnStarted, event.Forked:
		s.Prompted, s.Updated = true, e.Time
	case event.TurnEnded:
		s.Updated = e.Time
	case event.Custom:
		if body.Kind != kindRecovered {
			return false
		}
		s.Prompted, s.Title = true, cmp.Or(s.Title, "A damaged session")
	default:
		return false
	}
	return s.Prompted
}
