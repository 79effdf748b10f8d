package sampler

import (
	"encoding/json"

	"acpd/event"
)

// chatEcho is the chat dialect's [Reply.Echo]. It is stored in transcripts, so
// its JSON must stay readable. The thought itself is stored apart.
type chatEcho struct {
	// Dialect is set by the other dialects, and never by this one.
	Dialect string         `json:"dialect,omitempty"`
	Field   thoughtField   `json:"field,omitempty"`
	Details []echoedDetail `json:"details,omitempty"`
	// Signatures are Gemini's, in the order of the calls.
	Signatures []string `json:"signatures,omitempty"`
	// PartsSignature is that of Mistral's thinking parts.
	PartsSignature string `json:"parts_signature,omitempty"`
}

// thoughtField is where a provider puts a model's thought. It goes back in the
// same place: some providers insist on their own field, and reject any other.
type thoughtField string

const (
	inReasoningContent thoughtField = "reasoning_content" // DeepSeek, xAI, llama.cpp
	inReasoning        thoughtField = "reasoning"         // Ollama, Groq
	inDetails          thoughtField = "reasoning_details" // OpenRouter
	inParts            thoughtField = "thinking_parts"    // Mistral
	inTags             thoughtField = "think_tags"        // servers that leave the model's text as it is
)

type echoedDetail struct {
	reasoningDetail
	// ThoughtBytes stands for the detail's words: they are the next so many
	// bytes of the message's thought.
	ThoughtBytes int `json:"thought_bytes,omitempty"`
}

// restoreReasoning puts m's reasoning into its message as the provider sent it.
func restoreReasoning(message *chatMessage, m Message) {
	if len(m.Echo) == 0 {
		return
	}
	var echo chatEcho
	if json.Unmarshal(m.Echo, &echo) != nil || echo.Dialect != "" {
		return // another dialect wrote it
	}
	message.ReasoningDetails = echo.details(m.Thought)
	for i := range min(len(echo.Signatures), len(message.ToolCalls)) {
		message.ToolCalls[i].ExtraContent.Google.ThoughtSignature = echo.Signatures[i]
	}
	switch text := event.PlainText(m.Content); {
	case echo.Field == inReasoningContent: // even if empty: DeepSeek demands the field
		message.ReasoningContent = &m.Thought
	case m.Thought == "" && echo.PartsSignature == "":
	case echo.Field == inReasoning:
		message.Reasoning = m.Thought
	case echo.Field == inTags:
		message.Content = openThink + m.Thought + closeThink + text
	case echo.Field == inParts:
		parts := chatParts{{Type: "thinking", Thinking: chatParts{}, Signature: echo.PartsSignature}}
		if m.Thought != "" {
			parts[0].Thinking = chatParts{textPart(m.Thought)}
		}
		if text != "" {
			parts = append(parts, textPart(text))
		}
		message.Content = parts
	}
}

// details returns the details with their words filled in. If the thought no
// longer fits them it returns none, since a signature over other words is refused.
func (e chatEcho) details(thought string) []reasoningDetail {
	var details []reasoningDetail
	rest := thought
	for _, d := range e.Details {
		if d.ThoughtBytes > len(rest) {
			return nil
		}
		if d.ThoughtBytes > 0 {
			*d.readable(), rest = rest[:d.ThoughtBytes], rest[d.ThoughtBytes:]
		}
		details = append(details, d.reasoningDetail)
	}
	if rest != "" && rest != thought {
		return nil
	}
	return details
}
