package actor

import (
	"context"
	"errors"

	"acpd/chatstate"
	"acpd/event"
)

// Session is an operation's access to its session: a slash command's, or that of work given to [Handle.Do].
type Session struct {
	Log
	// Handle reaches the queue. Only an immediate operation may wait for a ticket.
	Handle *Handle
	// Attachments are the parts of a slash command's prompt after its first.
	Attachments []event.Content

	crew    *crew
	lane    lane
	prompt  string
	opening *[]func(context.Context) error
	added   *[]event.Content
}

var errTurnMayRun = errors.New("an immediate command cannot change the conversation, as a turn may be running")

// InTurn has an [Expanding] command's work done once its turn has begun. What
// that records belongs to the turn, so a rewind of the prompt takes it back.
func (s Session) InTurn(work func(context.Context) error) { *s.opening = append(*s.opening, work) }

// Attach adds content, such as an image, to the prompt that an [Expanding] command returns.
func (s Session) Attach(content ...event.Content) { *s.added = append(*s.added, content...) }

// Say tells the user something before the command's answer.
func (s Session) Say(ctx context.Context, markdown string) error {
	return s.Record(ctx, event.CommandRan{Prompt: s.prompt, Output: markdown})
}

// Confirm shows the user what is about to be done, as a tool's call is shown, and
// does it if they agree. If it was not the user who said no, the answer has a Reason.
func (s Session) Confirm(ctx context.Context, display event.Display, do func() error) (Answer, error) {
	return s.crew.Ask.Confirm(ctx, s, Question{Display: display}, do)
}

// Prompts lists the prompts of the present conversation.
func (s Session) Prompts(ctx context.Context) ([]chatstate.Prompt, error) {
	return s.crew.History.Prompts(ctx)
}

// Rewind commits an [event.Rewound] and the events in with, all or none.
func (s Session) Rewind(ctx context.Context, to uint64, with ...event.Body) error {
	if s.lane == immediate {
		return errTurnMayRun
	}
	err := s.crew.History.Rewind(ctx, to, with...)
	if err == nil { // and then it stands, whatever follows
		_, _ = s.crew.intercept(context.WithoutCancel(ctx), Moment{Point: AfterRewind})
	}
	return err
}

// Census says what fills the model's window.
func (s Session) Census(ctx context.Context) (chatstate.Census, error) {
	settings, route, err := s.crew.currentRoute(ctx)
	if err != nil {
		return chatstate.Census{}, err
	}
	_, instructed := s.crew.equip(settings, route)
	return s.crew.History.Census(ctx, route, instructed)
}

// Compact has the conversation summarised, dwelling on focus if that is not empty.
func (s Session) Compact(ctx context.Context, focus string) (event.Compacted, error) {
	if s.lane == immediate {
		return event.Compacted{}, errTurnMayRun
	}
	_, route, err := s.crew.currentRoute(ctx)
	if err != nil {
		return event.Compacted{}, err
	}
	return s.crew.compact(ctx, route, event.CauseCommand, focus)
}

// Do runs work as a slash command of the given kind would run, [Exclusive] or
// [Immediate], but leaves no line in the transcript. Cancelling its ticket's prompt ends work's context.
func (h *Handle) Do(kind SlashKind, work func(context.Context, Session) error) (*Ticket, error) {
	return onLoop(h, func(ctx context.Context, s *session) func() (*Ticket, error) {
		j := &job{lane: kind.lane(), ticket: newTicket(event.NewID())}
		j.run = func(ctx context.Context) (event.StopReason, error) {
			return event.StopEndTurn, work(ctx, s.crew.session(j.ticket.Prompt, j.lane))
		}
		err := s.add(ctx, j)
		return func() (*Ticket, error) { return j.ticket, err }
	})
}

func (c *crew) session(prompt string, lane lane) Session {
	return Session{Log: c.History, Handle: c.handle, crew: c, lane: lane, prompt: prompt, opening: new([]func(context.Context) error), added: new([]event.Content)}
}
