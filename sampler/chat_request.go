package sampler

import (
	"cmp"
	"encoding/base64"
	"slices"

	"acpd/event"
)

// chatRequest sets no temperature, which reasoning models reject.
type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	Reasoning           reasoningOption `json:"reasoning,omitzero"`
	Thinking            thinkingOption  `json:"thinking,omitzero"`
	ExtraBody           geminiOptions   `json:"extra_body,omitzero"`
	PromptCacheKey      string          `json:"prompt_cache_key,omitempty"`
	Tools               []chatTool      `json:"tools,omitempty"`
	Messages            []chatMessage   `json:"messages"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role Role `json:"role"`
	// Content is a string or chatParts. A type with its own MarshalJSON would
	// have encoding/json scan the whole history a second time.
	Content          any               `json:"content"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
}

// chatPart is one part of a message's content, in either direction.
type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Thinking     chatParts `json:"thinking,omitzero"`
	Signature    string    `json:"signature,omitempty"`
	CacheControl cacheMark `json:"cache_control,omitzero"`
}

type chatParts []chatPart

// chatCall is a whole call in a request, and a fragment of one in a stream.
type chatCall struct {
	Index    *int        `json:"index,omitempty"`
	ID       looseString `json:"id"`
	Type     string      `json:"type"`
	Function struct {
		Name      string      `json:"name"`
		Arguments looseString `json:"arguments"`
	} `json:"function"`
	ExtraContent struct {
		Google struct {
			ThoughtSignature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

func encodeChat(request Request, p profile) ([]byte, error) {
	body := chatRequest{Model: request.Route.Model, Stream: true, Messages: chatMessages(request, p)}
	body.StreamOptions.IncludeUsage = !p.noStreamOptions
	switch p.limitField {
	case maxTokens:
		body.MaxTokens = request.outputLimit()
	case maxCompletionTokens:
		body.MaxCompletionTokens = request.outputLimit()
	}
	body.setEffort(request, p)
	if p.geminiThoughts {
		body.requestGeminiThoughts(request)
	}
	for _, spec := range request.Tools {
		body.Tools = append(body.Tools, chatTool{"function", functionOf(spec, p)})
	}
	body.PromptCacheKey = request.formatCacheKey(p)
	if p.cacheMarks && request.CacheKey != "" {
		body.markForCache(request.newCacheMark())
	}
	return marshal(body)
}

func (r *chatRequest) setEffort(request Request, p profile) {
	switch effort := request.effort(p.levels); {
	case effort == "":
	case p.effort == effortAsField:
		r.ReasoningEffort = effort
	case p.effort == effortInObject:
		r.Reasoning.Effort = effort
	case request.ThoughtLevel == noThought, effort == noThought:
		r.Thinking.Type = "disabled"
	default:
		r.Thinking.Type, r.ReasoningEffort = "enabled", effort
	}
}

func chatMessages(request Request, p profile) []chatMessage {
	history := imagesAfterResults(portableHistory(request, p.callIDs))
	if p.noUserAfterTool {
		history = repliesAfterResults(history)
	}
	messages := make([]chatMessage, 0, len(history)+1)
	if request.System != "" {
		messages = append(messages, chatMessage{Role: system, Content: chatContent([]event.Content{event.Text(request.System)}, p)})
	}
	for _, m := range history {
		if m.Role == Assistant {
			messages = append(messages, assistantMessage(m, p))
		} else {
			messages = append(messages, chatMessage{Role: m.Role, Content: chatContent(m.Content, p), ToolCallID: m.Answers})
		}
	}
	return messages
}

// chatContent is a string if it can be, as some servers take nothing else. Only
// a part can carry a cache mark, and it stays a part when the mark moves on.
func chatContent(content []event.Content, p profile) any {
	if !slices.ContainsFunc(content, isImage) {
		text := event.PlainText(content)
		if p.cacheMarks && !isBlank(text) {
			return chatParts{textPart(text)}
		}
		return text
	}
	var parts chatParts
	for _, c := range content {
		if isImage(c) {
			part := chatPart{Type: "image_url"}
			part.ImageURL.URL = dataURL(c)
			parts = append(parts, part)
		} else if !isBlank(c.Data.Value) {
			parts = append(parts, textPart(c.Data.Value))
		}
	}
	return parts
}

func assistantMessage(m Message, p profile) chatMessage {
	message := chatMessage{Role: Assistant, Content: event.PlainText(m.Content), ToolCalls: make([]chatCall, len(m.Calls))}
	for i, call := range m.Calls {
		c := &message.ToolCalls[i]
		c.ID, c.Type = looseString(call.WireID), "function"
		c.Function.Name, c.Function.Arguments = call.Name, looseString(call.Arguments)
	}
	restoreReasoning(&message, m)
	if p.needsThought && message.ReasoningContent == nil {
		message.ReasoningContent = new(string)
	}
	if len(m.Calls) > 0 { // only a step's first call is signed
		signature := &message.ToolCalls[0].ExtraContent.Google.ThoughtSignature
		*signature = cmp.Or(*signature, p.standInSignature)
	}
	return message
}

func textPart(text string) chatPart { return chatPart{Type: "text", Text: text} }

func dataURL(image event.Content) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString([]byte(image.Data.Value))
}
