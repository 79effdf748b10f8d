package kernel

import (
	"context"

	"acpd/actor"
	"acpd/event"
)

// Announce records what the user of an open session has yet to hear of its
// recovery or import. A client calls it once it listens; if none does, the next turn will.
func (s *Service) Announce(id string) error {
	session, err := s.sessions.get(id)
	if err != nil {
		return err
	}
	return s.announce(s.sessions.root, id, session.history)
}

func (s *Service) announce(ctx context.Context, id string, log actor.Log) error {
	text := s.sessions.store.Notice(id)
	if text == "" {
		return nil
	}
	if err := log.Record(ctx, event.Notice{Text: text}); err != nil {
		return err
	}
	return s.sessions.store.SetNotice(id, "")
}

func (s *Service) announcer() actor.Interceptor {
	return actor.Interceptor{Name: "notices", At: actor.BeforeTurn, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		state, err := m.Log.State(ctx)
		if err != nil {
			return actor.Verdict{}, err
		}
		return actor.Verdict{}, s.announce(ctx, state.ID, m.Log)
	}}
}
