package testkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// The dialects.
const (
	chat      = "chat"
	messages  = "messages"
	responses = "responses"
)

// Request is what the model was sent, in chat's form whatever the dialect. Its
// types are its own, and not the sampler's, so that a mistake there is not repeated here.
type Request struct {
	Header  http.Header `json:"-"`
	Body    []byte      `json:"-"`
	Dialect string      `json:"-"`
	Arrived time.Time   `json:"-"`

	Model           string        `json:"model"`
	Stream          bool          `json:"stream"`
	ReasoningEffort string        `json:"reasoning_effort"`
	Tools           []ChatTool    `json:"tools"`
	Messages        []ChatMessage `json:"messages"`

	// mustThink says that a turn has to open with thought, and wantsSeals that thought is to come sealed.
	mustThink, wantsSeals bool
	// customTools names the tools whose input is plain text.
	customTools []string
	// verbatim is the part that a provider caches, as it was sent but for cache marks.
	verbatim struct {
		Tools    json.RawMessage
		Messages []json.RawMessage
	}
}

// ChatMessage is one message of a [Request].
type ChatMessage struct {
	Role    string     `json:"role"`
	Content ChatText   `json:"content"`
	Thought string     `json:"reasoning_content"`
	Calls   []ChatCall `json:"tool_calls"`
	Answers string     `json:"tool_call_id"`

	seals []seal
}

// ChatTool is a tool on offer.
type ChatTool struct{ Function ChatFunction }

// ChatCall is a call in a [ChatMessage].
type ChatCall struct {
	ID       string
	Function ChatFunction
}

// ChatFunction names a tool. A call's has arguments too.
type ChatFunction struct{ Name, Arguments string }

// ChatText is a message's content, with each image written like <image/png>.
type ChatText string

// UnmarshalJSON takes a string, or a list of parts.
func (c *ChatText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var texts []string
	for _, part := range parts {
		if mime, _, ok := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,"); ok {
			part.Text = "<" + mime + ">"
		}
		if part.Text == "" {
			return errors.New("a part of a message is empty")
		}
		texts = append(texts, part.Text)
	}
	*c = ChatText(strings.Join(texts, "\n"))
	return nil
}

// ToolNames lists the tools on offer.
func (r Request) ToolNames() []string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

// Last returns the text of the newest message.
func (r Request) Last() string { return string(r.Messages[len(r.Messages)-1].Content) }

// Extends reports whether r begins with the tools and messages of an earlier
// request, byte for byte, which is what makes a provider's cache hit.
func (r Request) Extends(earlier Request) bool {
	return r.sameTools(earlier) && r.sharedMessages(earlier) == len(earlier.Messages)
}

func (r Request) sameTools(other Request) bool {
	return bytes.Equal(r.verbatim.Tools, other.verbatim.Tools)
}

func (r Request) sharedMessages(other Request) (n int) {
	ours, theirs := r.verbatim.Messages, other.verbatim.Messages
	for n < min(len(ours), len(theirs)) && bytes.Equal(ours[n], theirs[n]) {
		n++
	}
	return n
}

// parseRequest fails where the strictest of providers would.
func parseRequest(from *http.Request, body []byte) (r Request, err error) {
	r = Request{Header: from.Header, Body: body, Arrived: time.Now()}
	switch from.Method + " " + from.URL.Path {
	case "POST /v1/chat/completions":
		r.Dialect, err = chat, errors.Join(json.Unmarshal(body, &r), json.Unmarshal(body, &r.verbatim))
	case "POST /v1/messages":
		r.Dialect, err = messages, r.readMessages()
	case "POST /v1/responses":
		r.Dialect, err = responses, r.readResponses()
	default:
		err = fmt.Errorf("there is no %s %s", from.Method, from.URL.Path)
	}
	if err != nil {
		return r, err
	}
	if !utf8.Valid(body) || r.Model == "" || !r.Stream {
		return r, errors.New("the body must be UTF-8, name a model and ask for a stream")
	}
	return r, checkConversation(r.Messages)
}

func checkConversation(conversation []ChatMessage) error {
	mayFollow := map[string][]string{
		"system":    {""},
		"user":      {"", "system", "assistant", "tool"},
		"assistant": {"user", "tool"},
		"tool":      {"assistant", "tool"},
	}
	var previous string
	var ids, unanswered []string
	for i, m := range conversation {
		flaw := func(format string, args ...any) error {
			return fmt.Errorf("message %d (%s) %s", i+1, m.Role, fmt.Sprintf(format, args...))
		}
		switch {
		case !slices.Contains(mayFollow[m.Role], previous):
			return flaw("cannot follow the role %q", previous)
		case strings.TrimSpace(string(m.Content)) == "" && len(m.Calls) == 0:
			return flaw("is empty")
		case len(unanswered) > 0 && (m.Role != "tool" || m.Answers != unanswered[0]):
			return flaw("stands where the result of call %q belongs", unanswered[0])
		case len(unanswered) > 0:
			unanswered = unanswered[1:]
		case m.Role == "tool":
			return flaw("answers no open call")
		}
		for _, call := range m.Calls {
			var arguments object
			switch {
			case call.ID == "" || slices.Contains(ids, call.ID):
				return flaw("has a call with the empty or repeated id %q", call.ID)
			case call.Function.Name == "":
				return flaw("has a call without a name")
			case json.Unmarshal([]byte(call.Function.Arguments), &arguments) != nil || arguments == nil:
				return flaw("has a call whose arguments are not a JSON object")
			}
			ids, unanswered = append(ids, call.ID), append(unanswered, call.ID)
		}
		previous = m.Role
	}
	if len(unanswered) > 0 || previous != "user" && previous != "tool" {
		return errors.New("the conversation must end with a prompt, or with all results of the last calls")
	}
	return nil
}

// IsSubagents reports whether a subagent made the request.
func (r Request) IsSubagents() bool {
	return strings.Contains(string(r.Messages[0].Content), "\n\nYou are a subagent: ")
}
