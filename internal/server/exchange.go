package server

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// heartbeat keeps a proxy from closing a quiet event stream, and finds a client that has vanished.
const heartbeat = 15 * time.Second

// greeting is the initialize of every HTTP client.
const greeting = `{"protocolVersion":1,"clientCapabilities":{"elicitation":{"form":{}},"_meta":{"acpd":{"progress":true,"echo":true,"optionNames":true}}}}`

// message is any that the agent sends.
type message struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *jsonrpc2.Error `json:"error"`
}

// kind returns that of a session update.
func (m message) kind() string {
	var params struct {
		Update struct {
			Kind string `json:"sessionUpdate"`
		} `json:"update"`
	}
	_ = json.Unmarshal(m.Params, &params)
	return params.Update.Kind
}

// exchange is an ACP client that lasts for one HTTP request. It makes one call at a time.
type exchange struct {
	ctx      context.Context
	requests *json.Encoder
	messages chan message // closed once the agent has ended
	end      func()
}

func (s *server) begin(ctx context.Context) *exchange {
	agentIn, requests := io.Pipe()
	replies, agentOut := io.Pipe()
	x := &exchange{ctx: ctx, requests: json.NewEncoder(requests), messages: make(chan message)}
	x.requests.SetEscapeHTML(false)
	var running sync.WaitGroup
	running.Go(func() {
		s.speak(agentIn, agentOut)
		_, _ = agentIn.Close(), agentOut.Close()
	})
	running.Go(func() {
		defer close(x.messages)
		for lines := bufio.NewReader(replies); ; {
			var m message
			if line, err := lines.ReadBytes('\n'); err != nil || json.Unmarshal(line, &m) != nil {
				return
			}
			x.messages <- m
		}
	})
	x.end = func() {
		_, _ = requests.Close(), replies.Close()
		for range x.messages {
		}
		running.Wait()
	}
	x.call("initialize", json.RawMessage(greeting), nil)
	return x
}

// call returns the response. All else that comes meanwhile goes to the stream, if there is one.
func (x *exchange) call(method string, params any, stream *eventStream) message {
	_ = x.requests.Encode(struct { // if the agent has ended, next says so
		JSONRPC string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", 1, method, params})
	for {
		m := x.next(stream)
		if m.Method == "" {
			return m
		} else if stream != nil {
			stream.send(m)
		}
	}
}

// next gives an error response once there will be no more.
func (x *exchange) next(stream *eventStream) message {
	for stream == nil || stream.err == nil {
		var quiet <-chan time.Time
		if stream != nil {
			quiet = time.After(heartbeat)
		}
		select {
		case m, open := <-x.messages:
			if open {
				return m
			}
		case <-quiet:
			stream.write([]byte(":\n\n"))
			continue
		case <-x.ctx.Done():
		}
		break
	}
	return message{Error: &jsonrpc2.Error{Code: codeCancelled, Message: "the connection has ended"}}
}
