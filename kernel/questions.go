package kernel

import (
	"context"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/guard"
)

// ask is the one route of every question for a person.
func (a *attachment) ask(ctx context.Context, q actor.Question) actor.Answer {
	if a.through != nil {
		return a.through().Ask(ctx, q)
	}
	floor := a.floor()
	select {
	case floor <- struct{}{}:
		defer func() { <-floor }()
	case <-ctx.Done():
		return actor.Answer{}
	}
	if q.Settled != nil {
		if answer, ok := q.Settled(ctx); ok {
			return answer
		}
	}
	return a.remembering(a.askAll)(ctx, q)
}

// floor lets one question be open at a time, as in some editors a second would dismiss the first.
func (a *attachment) floor() chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.asking == nil {
		a.asking = make(chan struct{}, 1)
	}
	return a.asking
}

// askAll asks every client, also one that comes later. The first answer withdraws the question from the others.
func (a *attachment) askAll(ctx context.Context, q actor.Question) actor.Answer {
	q.ID = event.NewID()
	p := &poll{question: q, withdraw: map[*Client]context.CancelFunc{}}
	p.ctx, p.close = context.WithCancel(ctx)
	p.patient = a.patient

	a.mu.Lock()
	a.open = p
	p.begin(a.clients)
	a.mu.Unlock()

	<-p.ctx.Done()
	a.mu.Lock()
	a.open = nil
	a.mu.Unlock()
	p.askers.Wait()
	return p.outcome()
}

// poll is one question, while it is open.
type poll struct {
	question actor.Question
	patient  bool
	ctx      context.Context
	close    context.CancelFunc
	askers   sync.WaitGroup
	withdraw map[*Client]context.CancelFunc // guarded by the attachment

	mu      sync.Mutex
	pending int
	// askedCount counts the clients that were asked, and unsupportedCount those that could not show the question.
	askedCount, unsupportedCount int
	answer                       actor.Answer
}

// begin counts the kernel itself as one who abstains, after the others have been asked. That settles a question for nobody.
func (p *poll) begin(clients []*Client) {
	p.pending = 1
	nobody := actor.Answer{Abstains: true}
	for _, client := range clients {
		p.include(client)
	}
	if len(p.withdraw) == 0 {
		nobody.Reason = "This call did not run: it needs consent, and nobody is there to ask. " + p.question.Ruling.Why
	}
	p.count(nobody)
}

func (p *poll) include(client *Client) {
	if client.Ask == nil {
		return
	}
	ctx, withdraw := context.WithCancel(p.ctx)
	p.withdraw[client] = withdraw
	p.mu.Lock()
	p.pending++
	p.askedCount++
	p.mu.Unlock()
	p.askers.Go(func() {
		answer, err := guard.Get(ctx, "a question", func() (actor.Answer, error) { return client.Ask(ctx, p.question), nil })
		if err != nil || ctx.Err() != nil {
			answer = actor.Answer{Abstains: true, Reason: answer.Reason}
		}
		p.count(answer)
	})
}

func (p *poll) exclude(client *Client) {
	if withdraw := p.withdraw[client]; withdraw != nil {
		withdraw()
		delete(p.withdraw, client)
	}
}

// count takes the reply of one who was asked.
func (p *poll) count(answer actor.Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending--
	if answer.Unsupported {
		p.unsupportedCount++
	}
	switch {
	case !answer.Abstains:
		p.settle(answer)
	case p.patient && p.pending == 0 && p.askedCount > 0 && p.unsupportedCount == p.askedCount:
		p.close() // the user is present, and would wait for a question that they cannot see
	case !p.patient && p.ctx.Err() == nil:
		if answer.Reason != "" {
			p.answer = answer
		}
		if p.pending == 0 {
			p.close()
		}
	}
}

// settle needs mu held. It reports whether this answer is the one that counts.
func (p *poll) settle(answer actor.Answer) bool {
	if p.ctx.Err() != nil {
		return false
	}
	p.answer = answer
	p.close()
	return true
}

func (p *poll) outcome() actor.Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.answer
}

func (a *attachment) openPoll() *poll {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.open
}

// Questions returns what an open session waits to have answered.
func (s *Service) Questions(id string) ([]actor.Question, error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	if p := session.attachment.openPoll(); p != nil {
		return []actor.Question{p.question}, nil
	}
	return nil, nil
}

// Answer answers one of [Service.Questions] with what decide makes of it, unless someone else has been quicker.
func (s *Service) Answer(id, question string, decide func(actor.Question) (actor.Answer, error)) error {
	session, err := s.sessions.get(id)
	if err != nil {
		return err
	}
	closed := invalid("question %.64q is not open: it has been answered or withdrawn", question)
	p := session.attachment.openPoll()
	if p == nil || p.question.ID != question {
		return closed
	}
	answer, err := decide(p.question)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.settle(answer) {
		return closed
	}
	return nil
}
