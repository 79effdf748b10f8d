package sampler

import "encoding/json"

// sentBody reads a request of any dialect, with none of the types that wrote it.
type sentBody struct {
	Store    *bool
	Include  []string
	Thinking struct{ Type string }
	Messages []sentEntry
	Input    []sentEntry
}

func (b sentBody) history() []sentEntry { return append(b.Messages, b.Input...) }

// sentEntry is a message, an item or a block.
type sentEntry struct {
	Type, ID, Name, Text, Phase string
	Role                        Role
	Content                     sentContent

	Reasoning        string
	ReasoningContent *string `json:"reasoning_content"`
	ReasoningDetails any     `json:"reasoning_details"`
	ToolCallID       string  `json:"tool_call_id"`
	ToolCalls        []struct {
		ID    string
		Extra struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`

	CallID           string `json:"call_id"`
	EncryptedContent string `json:"encrypted_content"`
	Summary          []sentEntry

	Thinking, Input any
	Signature       string
	ToolUseID       string `json:"tool_use_id"`
	CacheControl    any    `json:"cache_control"`
}

// sentContent takes a string as one entry without a type.
type sentContent []sentEntry

func (c *sentContent) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]sentEntry)(c))
	}
	*c = sentContent{{}}
	return json.Unmarshal(data, &(*c)[0].Text)
}
