package testkit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const minOutputTokens = 16

type responsesBody struct {
	Model        string
	Stream       bool
	Store        *bool
	Include      []string
	MaxTokens    *int `json:"max_output_tokens"`
	Reasoning    struct{ Effort string }
	Instructions string
	Tools        json.RawMessage
	Input        []json.RawMessage
}

type responsesTool struct {
	Type, Name, Description string
	Parameters              object
	Strict                  *bool
}

// item has no id, because nothing is stored for one to refer to.
type item struct {
	Type, Role, Name, Arguments, Status, Phase string
	Call                                       string `json:"call_id"`
	Content, Output                            json.RawMessage
	Summary                                    []itemPart
	Input                                      *string
	Encrypted                                  string `json:"encrypted_content"`
}

type itemPart struct {
	Type, Text, Detail string
	Image              string `json:"image_url"`
	Annotations        []object
}

// readResponses reads a request to OpenAI's /responses.
func (r *Request) readResponses() error {
	var body responsesBody
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.ReasoningEffort = body.Model, body.Stream, body.Reasoning.Effort
	r.wantsSeals = slices.Contains(body.Include, "reasoning.encrypted_content")
	switch key := r.Header.Get("Authorization"); {
	case (key != "" || r.Header.Get("X-Api-Key") != "") && !strings.HasPrefix(key, "Bearer "):
		return errors.New("a key belongs in the Authorization header, after Bearer")
	case body.Store == nil || *body.Store:
		return errors.New("store must be false, or the provider keeps the conversation")
	case body.MaxTokens != nil && *body.MaxTokens < minOutputTokens:
		return fmt.Errorf("max_output_tokens must be at least %d", minOutputTokens)
	}
	if body.Instructions != "" {
		r.add(ChatMessage{Role: "system", Content: ChatText(body.Instructions)}, []byte(body.Instructions))
	}
	return cmp.Or(
		r.refuseFields("messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "previous_response_id", "system", "thinking"),
		r.readResponsesTools(body.Tools), r.readItems(body.Input))
}

func (r *Request) readResponsesTools(sent json.RawMessage) error {
	if r.verbatim.Tools = sent; sent == nil {
		return nil
	}
	tools, err := decodeStrictly[[]responsesTool](sent)
	for _, tool := range tools {
		if tool.Type == "custom" && tool.Parameters == nil && tool.Strict == nil {
			r.customTools, err = append(r.customTools, tool.Name), cmp.Or(err, r.offer(tool.Name, object{"type": "object"}))
			continue
		}
		// Strict is the default, and would make every optional argument required.
		if err = cmp.Or(err, r.offer(tool.Name, tool.Parameters)); tool.Type != "function" || tool.Strict == nil || *tool.Strict {
			return cmp.Or(err, fmt.Errorf("the tool %q must be a function with strict off", tool.Name))
		}
	}
	return err
}

func (r *Request) readItems(items []json.RawMessage) error {
	afterThought := false
	for i, sent := range items {
		piece, err := readItem(sent)
		if err == nil && afterThought && piece.Role != "assistant" {
			err = errors.New("reasoning was provided without its required following item")
		}
		if err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
		r.add(piece, sent)
		afterThought = piece.seals != nil
	}
	return nil
}

func readItem(sent json.RawMessage) (piece ChatMessage, err error) {
	it, err := decodeStrictly[item](sent)
	switch kind := cmp.Or(it.Type, "message"); {
	case err != nil:
	case kind == "message" && it.Role == "assistant":
		piece.Role = it.Role
		piece.Content, err = readParts(it.Content, "output_text")
	case kind == "message" && slices.Contains([]string{"user", "system", "developer"}, it.Role):
		piece.Role = strings.Replace(it.Role, "developer", "system", 1)
		piece.Content, err = readParts(it.Content, "input_text")
	case kind == "reasoning" && it.Summary != nil:
		for _, part := range it.Summary {
			if piece.Thought += part.Text; part.Type != "summary_text" {
				err = fmt.Errorf("a summary has a part of type %q", part.Type)
			}
		}
		piece.Role, piece.seals = "assistant", []seal{{piece.Thought, it.Encrypted}}
	case kind == "function_call" && len(it.Call) <= 64 && isIdentifier(it.Name):
		piece.Role, piece.Calls = "assistant", []ChatCall{{it.Call, ChatFunction{it.Name, it.Arguments}}}
	case kind == "custom_tool_call" && len(it.Call) <= 64 && isIdentifier(it.Name) && it.Input != nil:
		piece.Role, piece.Calls = "assistant", []ChatCall{{it.Call, ChatFunction{it.Name, encode(object{"input": *it.Input})}}}
	case kind == "function_call_output", kind == "custom_tool_call_output":
		piece.Role, piece.Answers = "tool", it.Call
		piece.Content, err = readParts(it.Output, "input_text")
	default:
		err = fmt.Errorf("this item is malformed: %.200s", sent)
	}
	return piece, err
}

// readParts takes a string, or parts. The type of those with text says who speaks.
func readParts(sent json.RawMessage, textType string) (text ChatText, err error) {
	var parts []itemPart
	if plain, notPlain := decodeStrictly[string](sent); notPlain == nil {
		parts = []itemPart{{Type: textType, Text: plain}}
	} else if parts, err = decodeStrictly[[]itemPart](sent); err != nil {
		return "", err
	}
	for _, part := range parts {
		more := ChatText(part.Text)
		switch mime, data, _ := strings.Cut(strings.TrimPrefix(part.Image, "data:"), ";base64,"); {
		case part.Type == "input_image" && textType == "input_text":
			more, err = imageText(mime, data)
		case part.Type != textType || part.Text == "":
			err = fmt.Errorf("a part of type %q is empty, or stands where %s belongs", part.Type, textType)
		}
		if text = text.and(more); err != nil {
			return "", err
		}
	}
	return text, nil
}
