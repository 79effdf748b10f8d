package sampler

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

	"acpd/event"
)

type messagesRequest struct {
	Model        string         `json:"model"`
	Stream       bool           `json:"stream"`
	MaxTokens    int            `json:"max_tokens"`
	Thinking     thinkingOption `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Tools    []messagesTool    `json:"tools,omitempty"`
	System   []contentBlock    `json:"system,omitempty"`
	Messages []messagesMessage `json:"messages"`
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	// EagerInputStreaming stops the provider from buffering each argument until it is complete.
	EagerInputStreaming bool      `json:"eager_input_streaming,omitempty"`
	CacheControl        cacheMark `json:"cache_control,omitzero"`
}

type messagesMessage struct {
	Role    Role           `json:"role"`
	Content []contentBlock `json:"content"`
}

// contentBlock is a part of a message in a request. Its type says which fields it has.
type contentBlock struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source,omitzero"`

	// Thinking and Signature are sent even when empty.
	Thinking  *string `json:"thinking,omitempty"`
	Signature *string `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string         `json:"tool_use_id,omitempty"`
	IsError   bool           `json:"is_error,omitempty"`
	Content   []contentBlock `json:"content,omitempty"`

	CacheControl cacheMark `json:"cache_control,omitzero"`
}

func encodeMessages(request Request, p profile) ([]byte, error) {
	body := messagesRequest{
		Model:     request.Route.Model,
		Stream:    true,
		MaxTokens: cmp.Or(request.outputLimit(), defaultLimit(request.Route)),
		Messages:  alternating(portableHistory(request, portableIDs)),
	}
	if !isBlank(request.System) {
		body.System = []contentBlock{{Type: "text", Text: request.System}}
	}
	isEager := (p.provider == "anthropic" || parseClaudeGeneration(body.Model) > 0) && !request.omits(toEagerStreaming)
	for _, spec := range request.Tools {
		schema, _ := adaptSchema(spec.Schema, p)
		body.Tools = append(body.Tools, messagesTool{Name: spec.Name, Description: spec.Description, InputSchema: schema.json(), EagerInputStreaming: isEager})
	}
	body.setThinking(request)
	if request.CacheKey != "" {
		body.markForCache(request.newCacheMark())
	}
	return marshal(body)
}

// defaultLimit is for a request that sets no output limit, as this dialect must.
func defaultLimit(route Route) int {
	const anyModel, ample, adaptiveModel = 8192, 32000, 128000
	limit := min(cmp.Or(route.MaxOutput, anyModel), ample)
	if parseClaudeGeneration(route.Model) >= adaptiveSince { // thinking counts against the limit
		limit = cmp.Or(route.MaxOutput, adaptiveModel)
	}
	if route.Window > 0 { // the limit may count against the window
		limit = min(limit, max(route.Window/4, 1))
	}
	return limit
}

// alternating returns the history in two roles that take turns. A step's
// results all go into one user message.
func alternating(history []Message) []messagesMessage {
	messages := make([]messagesMessage, 0, len(history))
	for _, m := range history {
		next := messagesMessage{Role: User}
		switch m.Role {
		case User:
			next.Content = contentBlocks(m.Content)
		case Assistant:
			next = messagesMessage{Assistant, assistantBlocks(m)}
		case Tool:
			next.Content = []contentBlock{resultBlock(m)}
		}
		if n := len(messages); n > 0 && messages[n-1].Role == next.Role {
			messages[n-1].Content = append(messages[n-1].Content, next.Content...)
		} else {
			messages = append(messages, next)
		}
	}
	return messages
}

// nothing stands in for blank content, which is rejected.
func nothing() []contentBlock { return []contentBlock{{Type: "text", Text: "(empty)"}} }

func contentBlocks(content []event.Content) []contentBlock {
	var blocks []contentBlock
	for _, c := range content {
		if isImage(c) {
			b := contentBlock{Type: "image"}
			b.Source.Type, b.Source.MediaType, b.Source.Data = "base64", c.MIME, base64.StdEncoding.EncodeToString([]byte(c.Data.Value))
			blocks = append(blocks, b)
		} else if !isBlank(c.Data.Value) {
			blocks = append(blocks, contentBlock{Type: "text", Text: c.Data.Value})
		}
	}
	if blocks == nil {
		return nothing()
	}
	return blocks
}

func resultBlock(m Message) contentBlock {
	content := m.Content
	if m.Failed { // an error may hold only text
		content = withoutImages(content, "[An image stood here, but a failed call cannot show one.]")
	}
	return contentBlock{Type: "tool_result", ToolUseID: m.Answers, IsError: m.Failed, Content: contentBlocks(content)}
}

func assistantBlocks(m Message) []contentBlock {
	var blocks []contentBlock
	for _, b := range blocksOf(m, Messages) {
		switch b.Kind {
		case textBlock:
			blocks = append(blocks, contentBlock{Type: "text", Text: b.words})
		case callBlock:
			blocks = append(blocks, contentBlock{Type: "tool_use", ID: b.call.WireID, Name: b.call.Name, Input: json.RawMessage(cmp.Or(b.call.Arguments, "{}"))})
		case thoughtBlock:
			blocks = append(blocks, contentBlock{Type: "thinking", Thinking: &b.words, Signature: &b.Seal})
		case redactedBlock:
			blocks = append(blocks, contentBlock{Type: "redacted_thinking", Data: b.Seal})
		}
	}
	if blocks == nil {
		return nothing()
	}
	return blocks
}
