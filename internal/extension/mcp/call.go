package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/event"
	"acpd/internal/guard"
	"acpd/toolbridge"
)

// maxProgressLines bounds what one call adds to the log before its result.
const maxProgressLines = 200

// call is one use of a tool. Unless the server turns it away unread, it is sent once: it may have had its effect.
type call struct {
	server    *server
	tool      tool
	user      user
	id        string
	arguments json.RawMessage
	workspace toolbridge.Workspace
	// visits are the URL elicitations that the user has accepted.
	visits []*visit
}

func callTool(ctx context.Context, session *sdk.ClientSession, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	return session.CallTool(ctx, params)
}

func (c call) run(ctx context.Context, show func(string)) (event.Result, error) {
	for retryCount := 0; ; retryCount++ {
		result, err := c.send(ctx, show)
		if errors.Is(err, errSessionLost) {
			result, err = c.send(ctx, show)
		}
		required, ok := errors.AsType[*urlRequiredError](err)
		if ok && retryCount < maxURLRetries {
			if err := c.visitRequiredURLs(ctx, required); err != nil {
				return event.Result{}, err
			}
			continue
		}
		for _, v := range c.visits {
			// A result is the only sign of completion if no notification can come, or if the call required the visit.
			if err == nil && (v.id == "" || retryCount > 0) {
				v.complete()
			}
		}
		return result, err
	}
}

func (c *call) send(ctx context.Context, show func(string)) (event.Result, error) {
	l, err := c.server.ready(ctx)
	if err != nil {
		return event.Result{}, fmt.Errorf("this call did not run, as %w", err)
	}
	open := l.calls.open()
	defer l.calls.close(open)

	// The SDK tells the server when this context ends.
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer context.AfterFunc(l.life, giveUp)()
	var result *sdk.CallToolResult
	answered, done := context.WithCancel(context.Background())
	go func() {
		defer done()
		params := &sdk.CallToolParams{Name: c.tool.real, Arguments: c.arguments, Meta: sdk.Meta{"progressToken": open.token}}
		result, err = guard.Get(ctx, "the MCP client", func() (*sdk.CallToolResult, error) { return c.tool.perform(waiting, l.session, params) })
	}()
	inTime := c.attend(answered, l, open, show)
	giveUp()
	<-answered.Done()

	switch {
	case err == nil:
		return convertResult(result, l.redactors, c.workspace), nil
	case !inTime:
		return event.Result{}, fmt.Errorf("the MCP server %s gave no sign for %v (tool_timeout_sec), so the call was cancelled. It may have had effects", c.server.name(), c.server.toolTimeout())
	}
	if elicitations, _, _ := sdk.ParseURLElicitationRequiredError(err); elicitations != nil { // a malformed one is reported as any other error
		return event.Result{}, &urlRequiredError{l, elicitations}
	}
	return event.Result{}, c.server.blame(ctx, l, err)
}

// attend passes on the server's progress and questions until answered ends. It
// reports false if the server falls silent first. The user's time does not count.
func (c *call) attend(answered context.Context, l *link, open *openCall, show func(string)) (inTime bool) {
	for shown := 0; ; {
		select {
		case <-answered.Done():
			return true
		case <-time.After(c.server.toolTimeout()):
			return false
		case news := <-open.news:
			if shown++; shown <= maxProgressLines {
				show(line(l.redactors.credentials.Redact(news), 200) + "\n")
			}
		case q := <-open.questions:
			q.answer <- c.ask(answered, l, q)
		}
	}
}
