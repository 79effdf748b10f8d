package testkit

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// add appends a piece of another dialect's conversation, which joins the last
// message if that has the same role. sent is the piece as a cache sees it.
func (r *Request) add(piece ChatMessage, sent []byte) {
	last := len(r.Messages) - 1
	if last < 0 || piece.Role == "tool" || r.Messages[last].Role != piece.Role {
		r.Messages, r.verbatim.Messages = append(r.Messages, piece), append(r.verbatim.Messages, slices.Clone(sent))
		return
	}
	m := &r.Messages[last]
	m.Content, m.Thought = m.Content.and(piece.Content), m.Thought+piece.Thought
	m.Calls, m.seals = append(m.Calls, piece.Calls...), append(m.seals, piece.seals...)
	r.verbatim.Messages[last] = append(r.verbatim.Messages[last], sent...)
}

func (c ChatText) and(more ChatText) ChatText {
	if c == "" || more == "" {
		return c + more
	}
	return c + "\n" + more
}

// offer adds a tool of another dialect.
func (r *Request) offer(name string, schema object) error {
	if !isIdentifier(name) || slices.Contains(r.ToolNames(), name) || schema["type"] != "object" {
		return fmt.Errorf("the tool %q needs a plain name of its own, and an object's schema", name)
	}
	r.Tools = append(r.Tools, ChatTool{ChatFunction{Name: name}})
	return nil
}

// isIdentifier reports whether every provider takes a tool's name or a call's id.
func isIdentifier(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// imageText returns an image as [ChatText] writes it.
func imageText(mime, data string) (ChatText, error) {
	_, err := base64.StdEncoding.DecodeString(data)
	if err != nil || data == "" || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime) {
		return "", fmt.Errorf("an image of type %q is not base64 of a known type", mime)
	}
	return ChatText("<" + mime + ">"), nil
}

// decodeStrictly refuses a field that the type lacks.
func decodeStrictly[T any](data []byte) (value T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&value)
	return value, err
}

// refuseFields fails if the body has one of these, which are another dialect's.
// Other unknown fields pass, since a connection may add its own.
func (r Request) refuseFields(names ...string) error {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(r.Body, &fields)
	for _, name := range names {
		if fields[name] != nil {
			return fmt.Errorf("the field %s is not permitted", name)
		}
	}
	return err
}
