package sampler

import "encoding/json"

// chatChunk is one event of a chat stream. Any field may be null or absent.
type chatChunk struct {
	Choices []chatChoice `json:"choices"`
	Usage   *openAIUsage `json:"usage"`
	Groq    struct {
		Usage *openAIUsage `json:"usage"`
	} `json:"x_groq"`
	Error looseString `json:"error"`
	// Object is "error" where the chunk itself is the error, as in vLLM's.
	Object string `json:"object"`
}

type chatChoice struct {
	Delta        chatDelta `json:"delta"`
	FinishReason string    `json:"finish_reason"`
	// NativeFinishReason is the upstream provider's, from OpenRouter.
	NativeFinishReason looseString `json:"native_finish_reason"`
	Error              looseString `json:"error"`
}

type chatDelta struct {
	Content          chatParts         `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent *string           `json:"reasoning_content"`
	Reasoning        string            `json:"reasoning"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details"`
	ToolCalls        []chatCall        `json:"tool_calls"`
	ExtraContent     struct {
		Google struct {
			Thought looseString `json:"thought"`
		} `json:"google"`
	} `json:"extra_content"`
}

func (d chatDelta) isGeminiThought() bool { return d.ExtraContent.Google.Thought == "true" }

// UnmarshalJSON takes a plain string as one part of text.
func (p *chatParts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]chatPart)(p))
	}
	*p = chatParts{textPart("")}
	return json.Unmarshal(data, &(*p)[0].Text)
}
