package acp

import (
	"context"
	"errors"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"acpd/kernel"
)

// codeCancelled is ACP's code for a request that was cancelled.
const codeCancelled = -32800

type rewindParams struct {
	sessionParams
	Prompt  int                 `json:"prompt"`
	Scope   kernel.RestoreScope `json:"scope"`
	Undo    int                 `json:"undo"`
	Include []string            `json:"include"`
	Force   bool                `json:"force"`
	Token   string              `json:"token"`
}

func (p rewindParams) restore() (kernel.Restore, error) {
	if (p.Prompt == 0) == (p.Undo == 0) || p.Undo != 0 && p.Scope != "" {
		return kernel.Restore{}, badParams("give either prompt, with a scope if you like, or undo; both count from 1")
	}
	return kernel.Restore{Prompt: p.Prompt, Scope: p.Scope, Undo: p.Undo, Include: p.Include, Force: p.Force}, nil
}

type reviewParams struct {
	sessionParams
	Paths    []string `json:"paths"`
	Include  []string `json:"include"`
	LastTurn bool     `json:"lastTurn"`
	Force    bool     `json:"force"`
	Token    string   `json:"token"`
}

type promptsResult struct {
	Prompts []rewindPoint `json:"prompts"`
}

type rewindPoint struct {
	Prompt   int       `json:"prompt"`
	PromptID string    `json:"promptId,omitempty"`
	Text     string    `json:"text"`
	Time     time.Time `json:"time"`
}

func (c *connection) listPrompts(_ *request, p sessionParams) (finish[promptsResult], error) {
	return func() (promptsResult, error) {
		prompts, err := c.service.Prompts(p.SessionID)
		result := promptsResult{[]rewindPoint{}}
		for _, prompt := range prompts {
			if !c.offers.Load().Meta.Acpd.Progress { // only then has it met the ids
				prompt.ID = ""
			}
			result.Prompts = append(result.Prompts, rewindPoint{prompt.Number, prompt.ID, prompt.Text, prompt.Time})
		}
		return result, err
	}, nil
}

func (c *connection) previewRewind(r *request, p rewindParams) (finish[kernel.Preview], error) {
	restore, err := p.restore()
	if err != nil {
		return nil, err
	}
	return awaitResult(r, func() (*kernel.Pending[kernel.Preview], error) { return c.service.PreviewRestore(p.SessionID, restore) })
}

func (c *connection) applyRewind(r *request, p rewindParams) (finish[kernel.Preview], error) {
	restore, err := p.restore()
	if err != nil {
		return nil, err
	}
	return awaitResult(r, func() (*kernel.Pending[kernel.Preview], error) {
		return c.service.ApplyRestore(p.SessionID, restore, p.Token)
	})
}

func (c *connection) diffChanges(r *request, p reviewParams) (finish[kernel.Review], error) {
	return awaitResult(r, func() (*kernel.Pending[kernel.Review], error) {
		return c.service.Diff(p.SessionID, p.LastTurn, p.Paths)
	})
}

func (c *connection) keepChanges(r *request, p reviewParams) (finish[kernel.Review], error) {
	return awaitResult(r, func() (*kernel.Pending[kernel.Review], error) { return c.service.Keep(p.SessionID, p.Paths) })
}

func (c *connection) previewUndo(r *request, p reviewParams) (finish[kernel.Preview], error) {
	return awaitResult(r, func() (*kernel.Pending[kernel.Preview], error) {
		return c.service.PreviewRestore(p.SessionID, kernel.Restore{Paths: p.Paths, Include: p.Include, Force: p.Force})
	})
}

func (c *connection) undoChanges(r *request, p reviewParams) (finish[kernel.Preview], error) {
	return awaitResult(r, func() (*kernel.Pending[kernel.Preview], error) {
		return c.service.ApplyRestore(p.SessionID, kernel.Restore{Paths: p.Paths, Include: p.Include, Force: p.Force}, p.Token)
	})
}

// awaitResult answers once an operation is over, and the client has been sent what it showed.
func awaitResult[T any](r *request, start func() (*kernel.Pending[T], error)) (finish[T], error) {
	f, err := r.conn.feed(r.sessionID)
	if err != nil {
		return nil, err
	}
	pending, err := start()
	if err != nil {
		return nil, err
	}
	r.ticket = pending.Ticket
	return func() (result T, err error) {
		if err := r.conn.await(pending.Ticket); err != nil {
			return result, err
		}
		defer f.flush()
		result, err = pending.Wait()
		if errors.Is(err, context.Canceled) {
			err = &jsonrpc2.Error{Code: codeCancelled, Message: "the request was cancelled"}
		}
		return result, err
	}, nil
}
