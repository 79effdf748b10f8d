package actor

import (
	"context"
	"slices"

	"acpd/chatstate"
	"acpd/event"
)

// errNotWaiting says that a prompt is not in the queue: it may have started.
var errNotWaiting error = &Invalid{Reason: "that prompt is not waiting"}

// Waiting is a prompt in the queue.
type Waiting struct {
	chatstate.Queued
	// Held says that it was waiting when its session or turn was stopped, or its client left.
	// Much may have changed since, so it does not start by itself.
	Held bool
}

// The log holds the queue's prompts, and the agenda those that will start by
// themselves. The loop changes both at once, so neither can overtake the other.
type queueCommand func(ctx context.Context, s *session)

func (c queueCommand) handle(ctx context.Context, s *session) { c(s.trace(ctx, "queue"), s) }

// onLoop runs decide on the loop, and then what that returns here, where it may wait for the disk.
func onLoop[T any](h *Handle, decide func(context.Context, *session) (wait func() (T, error))) (result T, err error) {
	decided := make(chan func() (T, error), 1)
	err = send[command](h, h.commands, queueCommand(func(ctx context.Context, s *session) {
		defer close(decided)
		decided <- decide(ctx, s)
	}))
	if err != nil {
		return result, err
	}
	if wait, ok := <-decided; ok {
		return wait()
	}
	return result, errCrashed
}

// Queue returns the prompts that wait, oldest first.
func (h *Handle) Queue() ([]Waiting, error) {
	return onLoop(h, func(ctx context.Context, s *session) func() ([]Waiting, error) {
		waiting, running := s.agenda.prompts()
		stored := s.crew.History.Configure(ctx, func(*event.Settings) {})
		return func() (queue []Waiting, err error) {
			state, err := stored()
			for _, q := range state.Queue {
				if !slices.Contains(running, q.Prompt) {
					queue = append(queue, Waiting{Queued: q, Held: !slices.Contains(waiting, q.Prompt)})
				}
			}
			return queue, err
		}
	})
}

// Busy reports whether anything runs or is about to.
func (h *Handle) Busy() bool {
	busy, _ := onLoop(h, func(_ context.Context, s *session) func() (bool, error) {
		jobs := len(s.agenda.waiting) + len(s.agenda.running)
		return func() (bool, error) { return jobs > 0, nil }
	})
	return busy // which a closed session is not
}

// Edit replaces the content of a prompt that waits.
func (h *Handle) Edit(prompt string, content []event.Content) error {
	return h.amend(prompt, event.Queued{Prompt: prompt, Content: content}, func(s *session, j *job) {
		j.prompt.Content = content
		j.lane, j.run = s.crew.resolve(prompt, j.prompt)
	})
}

// Remove withdraws a prompt that waits. Its ticket says that it was cancelled.
func (h *Handle) Remove(prompt string) error {
	return h.amend(prompt, event.Dequeued{Prompt: prompt}, func(s *session, _ *job) { s.withdraw(prompt) })
}

func (h *Handle) amend(prompt string, change event.Body, follow func(*session, *job)) error {
	found, err := onLoop(h, func(ctx context.Context, s *session) func() (bool, error) {
		if _, running := s.agenda.prompts(); prompt == "" || slices.Contains(running, prompt) {
			return func() (bool, error) { return false, nil }
		}
		stored := s.crew.History.AmendQueue(ctx, prompt, change)
		if j := s.agenda.find(prompt); j != nil {
			follow(s, j)
		}
		return stored
	})
	if err == nil && !found {
		return errNotWaiting
	}
	return err
}

// Hold keeps a waiting prompt, and those behind it, from starting until they are released.
func (h *Handle) Hold(prompt string) error {
	_, err := onLoop(h, func(_ context.Context, s *session) func() (struct{}, error) {
		waiting, _ := s.agenda.prompts()
		index := slices.Index(waiting, prompt)
		if index < 0 || prompt == "" {
			return func() (struct{}, error) { return struct{}{}, errNotWaiting }
		}
		for _, id := range waiting[index:] {
			if s.agenda.find(id).prompt.Content != nil { // other jobs are not in the stored queue
				s.withdraw(id)
			}
		}
		return func() (struct{}, error) { return struct{}{}, nil }
	})
	return err
}

// Release lets a held prompt start, behind those that wait.
func (h *Handle) Release(prompt string) (*Ticket, error) {
	queue, err := h.Queue()
	i := slices.IndexFunc(queue, func(w Waiting) bool { return w.Prompt == prompt && w.Held })
	if err != nil {
		return nil, err
	} else if i < 0 {
		return nil, errNotWaiting
	}
	return h.submit(prompt, Prompt{Content: queue[i].Content, Literal: queue[i].Literal, MaxSteps: queue[i].MaxSteps})
}

// Steer adds to the running turn, from its next step. If none is running, or it is
// too late, the content becomes a prompt instead, and the ticket is not nil.
func (h *Handle) Steer(steering event.Steered) (*Ticket, error) {
	steered, err := onLoop(h, func(ctx context.Context, s *session) func() (bool, error) {
		return s.crew.History.Steer(ctx, steering)
	})
	if steered || err != nil {
		return nil, err
	}
	return h.Submit(Prompt{Content: steering.Content, Literal: true, echoed: steering.Typed})
}
