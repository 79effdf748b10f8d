package main

import (
	"fmt"
	"strings"

	"acpd/internal/testkit"
)

// editor is a client with one session.
type editor struct {
	*testkit.Client
	id any
}

func openIn(client *testkit.Client, dir string) editor {
	client.Call("initialize", params{"protocolVersion": 1, "clientCapabilities": params{"_meta": params{"acpd": params{"optionNames": true}}}})
	return editor{client, client.Call("session/new", params{"cwd": dir, "mcpServers": []any{}}).Result["sessionId"]}
}

func (e editor) request(text string) params {
	return params{"sessionId": e.id, "prompt": []params{{"type": "text", "text": text}}}
}

// say returns all that the user is shown in answer.
func (e editor) say(text string) string {
	from := len(e.Received)
	answer := e.Call("session/prompt", e.request(text))
	return textOf(e.Received[from:]) + fmt.Sprint(answer.Error)
}

func textOf(messages []testkit.Message) string {
	var shown strings.Builder
	for _, m := range messages {
		if content, ok := m.Update()["content"].(map[string]any); ok {
			fmt.Fprint(&shown, content["text"])
		}
	}
	return shown.String()
}

// awaitText reads on until the session's messages end with some text.
func (e editor) awaitText(text string) {
	var shown string
	e.Await(text, func(m testkit.Message) bool {
		shown += textOf([]testkit.Message{m})
		return strings.HasSuffix(shown, text)
	})
}

// awaitCall returns the nth request or notification with a method, counting from 1.
func (e editor) awaitCall(method string, n int) testkit.Message {
	return e.Await(method, func(m testkit.Message) bool {
		if !m.IsResponse() && m.Method == method {
			n--
		}
		return n == 0
	})
}

func (e editor) choose(question testkit.Message, option string) {
	e.Respond(question.ID, params{"outcome": params{"outcome": "selected", "optionId": option}})
}
