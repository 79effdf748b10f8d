package kernel

import (
	"context"
	"errors"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/internal/config"
	"acpd/internal/extension/checkpoint"
	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

// The terms of rewinding and review; docs/rewind.md explains them.
type (
	// Restore says what to take back: prompts, an earlier restore, or changes under review.
	Restore = checkpoint.Request
	// RestoreScope is "both", "conversation" or "files".
	RestoreScope = checkpoint.Scope
	// Preview says what a [Restore] would do, or did.
	Preview = checkpoint.Preview
	// Review is the agent's changes that have been neither kept nor undone.
	Review = checkpoint.Review
)

// Pending is an operation that may have to wait for a turn. [Service.Cancel] stops it by its ticket's prompt.
type Pending[T any] struct {
	Ticket *actor.Ticket
	result T
	err    error
}

// Wait returns the operation's result.
func (p *Pending[T]) Wait() (result T, err error) {
	if _, err := p.Ticket.Wait(); err != nil && !errors.Is(err, p.err) {
		return result, err
	}
	return p.result, p.err
}

// Prompts lists the points that an open session can be rewound to.
func (s *Service) Prompts(id string) ([]chatstate.Prompt, error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	return session.history.Prompts(s.sessions.root)
}

// PreviewRestore works out a restore, and changes nothing.
func (s *Service) PreviewRestore(id string, r Restore) (*Pending[Preview], error) {
	return operate(s, id, actor.Exclusive, func(ctx context.Context, session actor.Session) (Preview, error) {
		return s.checkpoints.Preview(ctx, session, r)
	})
}

// ApplyRestore carries out a restore, if it still comes to what the preview with this token showed.
func (s *Service) ApplyRestore(id string, r Restore, token string) (*Pending[Preview], error) {
	if token == "" {
		return nil, invalid("the token of a preview is required")
	}
	return operate(s, id, actor.Exclusive, func(ctx context.Context, session actor.Session) (Preview, error) {
		done, err := s.checkpoints.Apply(ctx, session, r, token)
		if err != nil {
			return done, err
		}
		return done, session.Say(ctx, done.Summary()) // or the transcript would not show why its course changes
	})
}

// Diff returns the changes under review: all, or only the last turn's, or only those to some paths.
func (s *Service) Diff(id string, lastTurn bool, paths []string) (*Pending[Review], error) {
	return operate(s, id, actor.Immediate, func(ctx context.Context, session actor.Session) (Review, error) {
		return s.checkpoints.Diff(ctx, session, lastTurn, paths)
	})
}

// Keep takes the changes to some paths, or to all, out of review.
func (s *Service) Keep(id string, paths []string) (*Pending[Review], error) {
	return operate(s, id, actor.Exclusive, func(ctx context.Context, session actor.Session) (Review, error) {
		return s.checkpoints.Keep(ctx, session, paths)
	})
}

// findEditor returns the editor of the open session id, or the zero value.
func (s *Service) findEditor(id string) toolbridge.Editor {
	session, err := s.sessions.get(id)
	if err != nil {
		return toolbridge.Editor{}
	}
	return session.attachment.editor()
}

// fileHistory gives the file tools of s the checkpoints of the user's session, which include those of subagents.
func (o *outfitter) fileHistory(s *session) textfile.HistoryFunc {
	return func(ctx context.Context, realPath string) (textfile.History, error) {
		return o.service.checkpoints.FileHistory(ctx, s.top().history, realPath)
	}
}

// forgetSnapshots removes the snapshots of a directory, which need not exist. Its sessions keep what they need.
func (s *Service) forgetSnapshots(dir string) error {
	if target, err := toolbridge.RealPath(dir); err == nil {
		dir = target
	}
	return s.checkpoints.ForgetSnapshots(dir)
}

func operate[T any](s *Service, id string, kind actor.SlashKind, work func(context.Context, actor.Session) (T, error)) (*Pending[T], error) {
	session, err := s.sessions.getForWork(id)
	if err != nil {
		return nil, err
	}
	p := &Pending[T]{err: context.Canceled} // unless it gets to run
	p.Ticket, err = session.actor.Do(kind, func(ctx context.Context, session actor.Session) error {
		p.result, p.err = work(ctx, session)
		return p.err
	})
	return p, err
}

func (m *models) snapshots() (config.Snapshots, error) {
	settings, err := m.Settings()
	if err != nil {
		return config.Snapshots{}, err
	}
	return settings.Snapshots, nil
}
