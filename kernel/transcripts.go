package kernel

import (
	"context"
	"errors"
	"iter"

	"acpd/event"
	"acpd/internal/transcript"
	"acpd/persist"
)

// Events yields the log of any stored session, whoever has it open, and ends at the first error.
func (s *Service) Events(id string) iter.Seq2[event.Event, error] {
	return persist.Events(s.sessions.store.Read(id))
}

// FindSession returns the id of the one stored session whose id begins with prefix.
func (s *Service) FindSession(prefix string) (id string, err error) {
	ids, err := s.sessions.store.Match(prefix)
	if err != nil {
		return "", err
	} else if len(ids) > 1 {
		return "", invalid("%d sessions have an id that begins with %q, such as %s and %s; give more of it", len(ids), prefix, ids[0], ids[1])
	}
	return ids[0], nil
}

// Sessions yields every page of [Service.ListSessions], and ends at the first error.
func (s *Service) Sessions(dir string) iter.Seq2[persist.Summary, error] {
	return func(yield func(persist.Summary, error) bool) {
		for cursor, more := "", true; more; more = cursor != "" {
			page, next, err := s.ListSessions(dir, cursor)
			if cursor = next; err != nil {
				yield(persist.Summary{}, err)
				return
			}
			for _, summary := range page {
				if !yield(summary, nil) {
					return
				}
			}
		}
	}
}

// Hit is a session in which a search found its text.
type Hit struct {
	persist.Summary
	transcript.Findings
}

// Search looks for a phrase in the titles, prompts and answers of the sessions
// in dir, or of all. It returns the latest hits, at most limit unless that is 0,
// and a warning for each session that it could not read.
func (s *Service) Search(ctx context.Context, dir, text string, limit int) (hits []Hit, warnings []string, _ error) {
	query, err := transcript.NewQuery(text)
	if err != nil {
		return nil, nil, &Invalid{Reason: err.Error()}
	}
	for summary, err := range s.Sessions(dir) {
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return nil, nil, err
		}
		found, err := query.Search(summary.Title, s.Events(summary.ID))
		if err != nil && !errors.Is(err, ErrNotFound) {
			warnings = append(warnings, "cannot search "+err.Error())
		}
		if found.Matches > 0 {
			if hits = append(hits, Hit{summary, found}); len(hits) == limit {
				break
			}
		}
	}
	return hits, warnings, nil
}
