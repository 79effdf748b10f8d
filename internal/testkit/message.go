package testkit

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
)

// Message is a request, notification or response from acpd.
type Message struct {
	JSONRPC string `json:"jsonrpc"`
	// ID is as it was written, so that 1 and "1" differ. A notification has none.
	ID json.RawMessage `json:"id"`
	// Method is, in a response, that of the request which it answers.
	Method string `json:"method"`
	Params object `json:"params"`
	Result object `json:"result"`
	Error  *Error `json:"error"`
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

// IsResponse tells a response from a request or notification.
func (m Message) IsResponse() bool { return m.Result != nil || m.Error != nil }

// Update returns the update in a session/update, and nil for any other message.
func (m Message) Update() map[string]any { return at[object](m.Params, "update") }

func (m Message) updateKind() string { return at[string](m.Update(), "sessionUpdate") }

func (m Message) session() string { return at[string](m.Params, "sessionId") }

// parseMessage fails on a field that JSON-RPC does not have.
func parseMessage(line []byte) (m Message, err error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&m)
	return m, err
}

// at follows a path of keys, joined by dots, into decoded JSON. It returns the
// zero value if there is no T there.
func at[T any](value any, path string) T {
	for key := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

// with returns a copy of parent that has another value at an existing path.
func with(parent object, path string, value any) object {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		value = with(at[object](parent, key), rest, value)
	}
	changed := maps.Clone(parent)
	changed[key] = value
	return changed
}
