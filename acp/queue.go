package acp

import (
	"acpd/actor"
	"acpd/internal/extension/queue"
)

type waitingParams struct {
	sessionParams
	PromptID string `json:"promptId" jsonschema:"required"`
}

type queueParams struct {
	waitingParams
	Prompt []contentBlock `json:"prompt" jsonschema:"required"`
}

type queueResult struct {
	Prompts []waitingPrompt `json:"prompts"`
}

type waitingPrompt struct {
	PromptID string         `json:"promptId"`
	Prompt   []contentBlock `json:"prompt"`
	Held     bool           `json:"held"`
}

func (c *connection) listQueue(_ *request, p sessionParams) (finish[queueResult], error) {
	return c.changeQueue(p.SessionID, func() error { return nil }), nil
}

func (c *connection) editQueued(_ *request, p queueParams) (finish[queueResult], error) {
	content, err := fromBlocks(p.Prompt)
	if err != nil {
		return nil, err
	}
	return c.changeQueue(p.SessionID, func() error { return c.service.EditQueued(p.SessionID, p.PromptID, content) }), nil
}

func (c *connection) removeQueued(_ *request, p waitingParams) (finish[queueResult], error) {
	return c.changeQueue(p.SessionID, func() error { return c.service.RemoveQueued(p.SessionID, p.PromptID) }), nil
}

func (c *connection) holdQueued(_ *request, p waitingParams) (finish[queueResult], error) {
	return c.changeQueue(p.SessionID, func() error { return c.service.HoldQueued(p.SessionID, p.PromptID) }), nil
}

// changeQueue answers with the queue as it is after the change.
func (c *connection) changeQueue(id string, change func() error) finish[queueResult] {
	return func() (queueResult, error) {
		result := queueResult{Prompts: []waitingPrompt{}}
		if err := change(); err != nil {
			return result, err
		}
		queue, err := c.service.Queue(id)
		if f, gone := c.feed(id); gone == nil { // the list must not overtake the turns that have left it
			f.flush()
		}
		for _, w := range queue {
			shown := waitingPrompt{PromptID: w.Prompt, Held: w.Held}
			for _, part := range w.Content {
				shown.Prompt = append(shown.Prompt, toBlock(part))
			}
			result.Prompts = append(result.Prompts, shown)
		}
		return result, err
	}
}

// runQueued answers as session/prompt does, once the turn is over.
func (c *connection) runQueued(r *request, p waitingParams) (finish[promptResult], error) {
	return c.awaitTurn(r, func() (*actor.Ticket, error) { return c.service.RunQueued(p.SessionID, p.PromptID) })
}

// steer answers at once if the running turn takes the content, and else as session/prompt does.
func (c *connection) steer(r *request, p promptParams) (finish[promptResult], error) {
	content, err := fromBlocks(p.Prompt)
	if err != nil {
		return nil, err
	}
	return c.awaitTurn(r, func() (*actor.Ticket, error) { return c.service.Steer(p.SessionID, content) })
}

// awaitTurn is for a turn whose prompt the client is shown, as it did not send it as one.
func (c *connection) awaitTurn(r *request, start func() (*actor.Ticket, error)) (finish[promptResult], error) {
	f, err := c.feed(r.sessionID)
	if err != nil {
		return nil, err
	}
	ticket, err := start()
	if err != nil {
		return nil, err
	}
	r.ticket = ticket
	return func() (promptResult, error) {
		defer f.flush()
		if ticket == nil {
			return promptResult{}, nil
		} else if err := c.await(ticket); err != nil {
			return promptResult{}, err
		}
		return outcome(ticket)
	}, nil
}

// offerHeld tells a client that has just opened the session of the prompts that never ran.
func (f *feed) offerHeld() {
	waiting, _ := f.conn.service.Queue(f.id) // a closed session has nothing to offer
	if offer := queue.Offer(waiting); offer != "" {
		f.translator.remark("acpd_held", offer)
	}
}
