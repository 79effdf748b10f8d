package replay

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"acpd/event"
	"acpd/internal/pipenet"
)

// model is a chat server in memory. It hands each request to whoever reads asked.
type model struct {
	asked    chan request
	listener *pipenet.Listener
	stop     func()
}

type request struct {
	forSummary bool
	answer     chan<- step
}

func startModel() *model {
	m := &model{asked: make(chan request), listener: pipenet.Listen()}
	server, served := &http.Server{Handler: m}, make(chan error)
	go func() { served <- server.Serve(m.listener) }()
	m.stop = func() { _ = server.Close(); <-served } //nolint:errcheck // Serve always ends with ErrServerClosed
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Messages [1]struct{ Content string } // the system prompt
	}
	data, _ := io.ReadAll(r.Body) // to its end, or the server would not notice a cancel
	if r.Method != http.MethodPost || json.Unmarshal(data, &body) != nil {
		http.NotFound(w, r)
		return
	}
	answer := make(chan step, 1)
	select {
	case m.asked <- request{forSummary: !strings.HasSuffix(body.Messages[0].Content, conversationMark), answer: answer}:
	case <-r.Context().Done():
	}
	select {
	case s := <-answer:
		s.writeTo(w)
	case <-r.Context().Done():
	}
}

// conversationMark ends the system prompt, which tells a step from a request for a summary.
const conversationMark = "(This session is a replay.)"

type chunk struct {
	Choices [1]struct {
		Delta struct {
			Thought string      `json:"reasoning_content,omitempty"`
			Content string      `json:"content"`
			Calls   []chunkCall `json:"tool_calls,omitempty"`
		} `json:"delta"`
		Finish event.Finish `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	} `json:"usage"`
}

type chunkCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func (s step) writeTo(w http.ResponseWriter) {
	if s.overflow {
		http.Error(w, "the prompt is too long", http.StatusBadRequest)
		return
	}
	var c chunk
	choice := &c.Choices[0]
	choice.Delta.Thought, choice.Delta.Content, choice.Finish = s.thought, s.text, s.Finish
	c.Usage.Input, c.Usage.Output = s.Usage.Input, s.Usage.Output
	for i, call := range s.Calls {
		sent := chunkCall{Index: i, ID: call.ID}
		sent.Function.Name, sent.Function.Arguments = call.Name, call.Arguments
		choice.Delta.Calls = append(choice.Delta.Calls, sent)
	}
	data, _ := json.Marshal(c) // strings and numbers cannot fail
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", data)
}
