package acp

import (
	"context"
	"errors"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/kernel"
)

type promptParams struct {
	sessionParams
	Prompt []contentBlock `json:"prompt" jsonschema:"required"`
}

type promptResult struct {
	StopReason event.StopReason `json:"stopReason,omitempty"`
}

func (c *connection) prompt(r *request, p promptParams) (finish[promptResult], error) {
	f, err := c.feed(p.SessionID)
	if err != nil {
		return nil, err
	}
	content, err := fromBlocks(p.Prompt)
	if err != nil {
		return nil, err
	}
	ticket, err := f.prompts.add(r, func() (*actor.Ticket, error) {
		return c.service.Prompt(p.SessionID, actor.Prompt{Content: content})
	})
	if err != nil {
		return nil, err
	}
	r.ticket = ticket

	// The feed answers as it passes the end of the turn, which keeps the answer
	// ahead of the next turn's updates. This answers a prompt that had no turn.
	return func() (promptResult, error) {
		if err := c.await(ticket); err != nil {
			return promptResult{}, err
		}
		if reason, _ := ticket.Wait(); reason == event.StopCancelled {
			_, _ = c.service.Queue(p.SessionID) // which waits for the notice of a held prompt, so that it precedes the answer
		}
		f.do(context.Background(), func() {
			if f.translator.offers.isZed() && f.prompts.needsLogin(ticket.Prompt) { // a slash command, such as /compact
				_, err := ticket.Wait()
				f.translator.remark("acpd_"+ticket.Prompt, err.Error())
			}
		})
		defer c.refreshAuthStatus()
		defer f.prompts.answer(ticket.Prompt)
		return outcome(ticket)
	}, nil
}

// cancel is for HTTP, where nothing is a notification.
func (c *connection) cancel(r *request, p sessionParams) (finish[empty], error) {
	err := c.service.Cancel(p.SessionID, "")
	if errors.Is(err, kernel.ErrNotFound) {
		if id, _ := c.service.FindSession(p.SessionID); id == p.SessionID {
			err = nil // a closed session has nothing to cancel
		}
	}
	r.answer(empty{}, err)
	return nil, nil
}

func outcome(ticket *actor.Ticket) (promptResult, error) {
	reason, err := ticket.Wait()
	return promptResult{wireReason(reason)}, err
}

func wireReason(reason event.StopReason) event.StopReason {
	if reason == event.StopMaxCost || reason == event.StopRepeating || reason == event.StopUnfinished { // a notice has said which
		return event.StopMaxSteps // ACP's only word for a limit that the agent sets
	}
	return reason
}

// openPrompts are the prompts that this client has sent to a session, and that have no answer yet.
type openPrompts struct {
	mu   sync.Mutex
	byID map[string]openPrompt
}

type openPrompt struct {
	request *request
	ticket  *actor.Ticket
}

// add holds the lock while it submits, so the feed cannot meet a prompt's events before it is here.
func (o *openPrompts) add(r *request, submit func() (*actor.Ticket, error)) (*actor.Ticket, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	ticket, err := submit()
	if err == nil {
		o.byID[ticket.Prompt] = openPrompt{r, ticket}
	}
	return ticket, err
}

func (o *openPrompts) has(id string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, ok := o.byID[id]
	return ok
}

// needsLogin reports whether the prompt id, which must be ending, is this client's and fails for lack of a valid key.
func (o *openPrompts) needsLogin(id string) bool {
	o.mu.Lock()
	p, ok := o.byID[id]
	o.mu.Unlock()
	if !ok {
		return false
	}
	_, err := p.ticket.Wait()
	return kernel.NeedsLogin(err)
}

// answer responds to one prompt, or to all if id is empty. They must be over, or about to be.
func (o *openPrompts) answer(id string) {
	var due []openPrompt
	o.mu.Lock()
	for key, p := range o.byID {
		if id == "" || id == key {
			due = append(due, p)
			delete(o.byID, key)
		}
	}
	o.mu.Unlock()
	for _, p := range due {
		p.request.answer(outcome(p.ticket))
	}
}
