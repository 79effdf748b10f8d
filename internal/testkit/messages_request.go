package testkit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxCacheMarks     = 4
	minThinkingBudget = 1024
)

type messagesBody struct {
	Model     string
	Stream    bool
	MaxTokens int `json:"max_tokens"`
	Thinking  struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	Output   struct{ Effort string } `json:"output_config"`
	Tools    json.RawMessage
	System   blockList
	Messages []json.RawMessage
}

type cacheMark struct{ Type, TTL string }

type messagesTool struct {
	Name, Description string
	Schema            object     `json:"input_schema"`
	Mark              *cacheMark `json:"cache_control"`
	IsEager           bool       `json:"eager_input_streaming"`
}

type block struct {
	Type, Text, ID, Name, Signature string
	Thinking                        *string
	Input                           json.RawMessage
	Answers                         string `json:"tool_use_id"`
	IsError                         bool   `json:"is_error"`
	Content                         blockList
	Source                          struct {
		Type, Data string
		Mime       string `json:"media_type"`
	}
	Mark *cacheMark `json:"cache_control"`
}

// blockList takes a string for one text block.
type blockList []json.RawMessage

func (l *blockList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]json.RawMessage)(l))
}

// messagesReader reads a request to Anthropic's /messages.
type messagesReader struct {
	*Request
	markPattern *regexp.Regexp
	marks       int
}

func (r *Request) readMessages() error {
	var body messagesBody
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.ReasoningEffort = body.Model, body.Stream, body.Output.Effort
	r.mustThink, r.wantsSeals = body.Thinking.Type == "enabled", true
	if r.mustThink {
		r.ReasoningEffort = fmt.Sprint(body.Thinking.Budget, " tokens")
	}
	switch {
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("the anthropic-version header is required")
	case r.Header.Get("Authorization") != "" && r.Header.Get("X-Api-Key") == "":
		return errors.New("a key belongs in the x-api-key header")
	case body.MaxTokens < 1:
		return errors.New("max_tokens is required")
	case !slices.Contains([]string{"", "enabled", "adaptive", "disabled"}, body.Thinking.Type), !r.mustThink && body.Thinking.Budget != 0:
		return errors.New("thinking must be enabled with a budget, adaptive or disabled")
	case r.mustThink && (body.Thinking.Budget < minThinkingBudget || body.Thinking.Budget >= body.MaxTokens):
		return fmt.Errorf("budget_tokens must be at least %d, and less than max_tokens", minThinkingBudget)
	}
	reader := messagesReader{Request: r, markPattern: regexp.MustCompile(`,"cache_control":\{[^{}]*\}|"cache_control":\{[^{}]*\},`)}
	err := cmp.Or(
		r.refuseFields("input", "max_completion_tokens", "max_output_tokens", "reasoning", "reasoning_effort", "stream_options"),
		reader.readTools(body.Tools), reader.readBlocks("system", body.System), reader.readConversation(body.Messages))
	if err == nil && reader.marks > maxCacheMarks {
		return fmt.Errorf("there are %d cache marks, and the limit is %d", reader.marks, maxCacheMarks)
	}
	return err
}

func (r *messagesReader) unmarked(sent []byte) []byte {
	if !bytes.Contains(sent, []byte(`"cache_control"`)) { // which is much quicker than the pattern
		return sent
	}
	return r.markPattern.ReplaceAll(sent, nil)
}

func (r *messagesReader) count(mark *cacheMark) error {
	if mark == nil {
		return nil
	}
	if r.marks++; mark.Type != "ephemeral" {
		return fmt.Errorf("a cache mark has the type %q", mark.Type)
	}
	return nil
}

func (r *messagesReader) readTools(sent json.RawMessage) error {
	if sent == nil {
		return nil
	}
	r.verbatim.Tools = r.unmarked(sent)
	tools, err := decodeStrictly[[]messagesTool](sent)
	for _, tool := range tools {
		err = cmp.Or(err, r.offer(tool.Name, tool.Schema), r.count(tool.Mark))
		if tool.Schema["oneOf"] != nil || tool.Schema["anyOf"] != nil || tool.Schema["allOf"] != nil {
			return fmt.Errorf("the schema of %q has alternatives at its root", tool.Name)
		}
	}
	return err
}

func (r *messagesReader) readConversation(conversation []json.RawMessage) error {
	var previous string
	for i, sent := range conversation {
		m, err := decodeStrictly[struct {
			Role    string
			Content blockList
		}](sent)
		switch {
		case err != nil:
		case m.Role != "user" && m.Role != "assistant" || m.Role == previous:
			err = errors.New("the roles must be user and assistant in turn")
		case len(m.Content) == 0:
			err = errors.New("it is empty")
		default:
			err = r.readBlocks(m.Role, m.Content)
		}
		if previous = m.Role; err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return nil
}

func (r *messagesReader) readBlocks(role string, blocks blockList) error {
	for i, sent := range blocks {
		piece, err := r.readBlock(role, sent)
		if err != nil {
			return err
		}
		if piece.seals != nil && i > 0 && r.Messages[len(r.Messages)-1].seals == nil {
			return errors.New("a message with thinking must start with it")
		}
		r.add(piece, r.unmarked(sent))
	}
	return nil
}

func (r *messagesReader) readBlock(role string, sent json.RawMessage) (piece ChatMessage, err error) {
	b, err := decodeStrictly[block](sent)
	if err = cmp.Or(err, r.count(b.Mark)); err != nil {
		return piece, err
	}
	switch piece.Role = role; {
	case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		piece.Content = ChatText(b.Text)
	case b.Type == "image" && (role == "user" || role == "tool") && b.Source.Type == "base64":
		piece.Content, err = imageText(b.Source.Mime, b.Source.Data)
	case b.Type == "thinking" && role == "assistant" && b.Thinking != nil && b.Mark == nil:
		piece.Thought, piece.seals = *b.Thinking, []seal{{*b.Thinking, b.Signature}}
	case b.Type == "tool_use" && role == "assistant" && isIdentifier(b.ID) && isIdentifier(b.Name):
		piece.Calls = []ChatCall{{b.ID, ChatFunction{b.Name, string(b.Input)}}}
	case b.Type == "tool_result" && role == "user":
		for _, inner := range b.Content {
			part, innerErr := r.readBlock("tool", inner)
			piece.Content, err = piece.Content.and(part.Content), cmp.Or(err, innerErr)
		}
		piece.Role, piece.Answers = "tool", b.Answers
	default:
		err = fmt.Errorf("this block is blank, malformed or out of place in a message of the %s: %.200s", role, sent)
	}
	return piece, err
}
