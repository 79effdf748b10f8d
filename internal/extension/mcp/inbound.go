package mcp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// openCalls hands what a server sends unasked to the call that it is about.
type openCalls struct {
	mu     sync.Mutex
	opened int
	calls  []*openCall
}

type openCall struct {
	token     string
	news      chan string
	questions chan question
	closed    chan struct{}
}

// question is a server's request for the user's input.
type question struct {
	*sdk.ElicitParams
	// withdrawn ends when the server no longer wants the answer.
	withdrawn context.Context
	answer    chan *sdk.ElicitResult
}

func (o *openCalls) open() *openCall {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.opened++
	c := &openCall{token: strconv.Itoa(o.opened), news: make(chan string, 16), questions: make(chan question), closed: make(chan struct{})}
	o.calls = append(o.calls, c)
	return c
}

func (o *openCalls) close(c *openCall) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = slices.DeleteFunc(o.calls, func(other *openCall) bool { return other == c })
	close(c.closed)
}

func (o *openCalls) latest(matches func(*openCall) bool) *openCall {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range slices.Backward(o.calls) {
		if matches(c) {
			return c
		}
	}
	return nil
}

func (o *openCalls) progress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	p := request.Params
	if p == nil {
		return
	}
	text := fmt.Sprintf("%g %s", p.Progress, p.Message)
	if p.Total > 0 {
		text = fmt.Sprintf("%g/%g %s", p.Progress, p.Total, p.Message)
	}
	if c := o.latest(func(c *openCall) bool { return p.ProgressToken == c.token }); c != nil {
		select {
		case c.news <- text:
		default: // there is more than anyone could read
		}
	}
}

// elicit goes to the latest call, as MCP does not say which one a question is about. With none, nobody is asked.
func (o *openCalls) elicit(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	if request.Params.Mode == modeURL {
		if err := validateURL(request.Params.URL); err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
		}
	}
	c := o.latest(func(*openCall) bool { return true })
	if c == nil {
		return &sdk.ElicitResult{Action: declined}, nil
	}
	q := question{request.Params, ctx, make(chan *sdk.ElicitResult, 1)}
	select {
	case c.questions <- q:
		select {
		case answer := <-q.answer:
			return answer, nil
		case <-c.closed:
		}
	case <-c.closed:
	case <-ctx.Done():
	}
	return &sdk.ElicitResult{Action: dismissed}, nil
}
