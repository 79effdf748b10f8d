package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// referee holds acpd to the rules of the protocol that no schema can state.
type referee struct {
	schema *schema // nil where the schema is not at hand
	offers object  // the client's capabilities
	// open holds the client's requests that have no response yet, by id.
	open    map[string]sentRequest
	calls   map[[2]string]bool // the tool calls announced, by session and id
	lineage *lineage
}

type sentRequest struct{ method, session string }

func newReferee(schema *schema) *referee {
	return &referee{schema: schema, open: map[string]sentRequest{}, calls: map[[2]string]bool{}, lineage: newLineage()}
}

// sent notes what a line from the client obliges acpd to do, however malformed it is.
func (r *referee) sent(line string) {
	var m struct {
		ID, Result, Error json.RawMessage
		Method            string
		Params            any
	}
	_ = json.Unmarshal([]byte(line), &m)
	_, err := strconv.ParseInt(string(m.ID), 10, 64)
	if usableID := err == nil || strings.HasPrefix(string(m.ID), `"`); usableID && m.Result == nil && m.Error == nil {
		r.open[string(m.ID)] = sentRequest{m.Method, at[string](m.Params, "sessionId")}
		r.lineage.requested(r.open[string(m.ID)])
	}
	if m.Method == "initialize" {
		r.offers = at[object](m.Params, "clientCapabilities")
	}
}

// received parses a line from acpd, and says which rules it breaks.
func (r *referee) received(line []byte) (Message, error) {
	if !utf8.Valid(line) || !json.Valid(line) {
		return Message{}, errors.New("the line is not one JSON value in UTF-8")
	}
	m, err := parseMessage(line)
	switch {
	case err != nil:
	case m.JSONRPC != "2.0":
		err = errors.New(`jsonrpc is not "2.0"`)
	case m.Method == "":
		err = r.checkResponse(&m)
	case m.IsResponse():
		err = errors.New("a request has a result or an error")
	default:
		err = errors.Join(r.checkRequest(m), r.lineage.check(m))
	}
	if err == nil && r.schema != nil {
		err = r.schema.check(m)
	}
	return m, errors.Join(err, r.checkFields(m.Params), r.checkFields(m.Result))
}

func (r *referee) checkResponse(m *Message) error {
	id := string(m.ID)
	request, awaited := r.open[id]
	delete(r.open, id)
	m.Method = request.method
	switch {
	case (m.Result == nil) == (m.Error == nil):
		return errors.New("a response needs either an object as its result, or an error")
	case !awaited && (id != "null" || m.Error == nil):
		return errors.New("it answers no open request")
	case m.Error == nil:
		return r.lineage.checkResponse(*m, request)
	case strings.TrimSpace(m.Error.Message) == "" || strings.ContainsAny(m.Error.Message, "\r\n"):
		return errors.New("an error's message must be one line")
	}
	defined := []int{-32700, -32600, -32601, -32602, -32603, -32800, -32000, -32002}
	if code := m.Error.Code; -32899 <= code && code <= -32000 && !slices.Contains(defined, code) {
		return fmt.Errorf("the code %d is reserved", code)
	}
	return nil
}

func (r *referee) checkRequest(m Message) error {
	name := m.Method
	if m.Method == "session/update" {
		name = m.updateKind()
	}
	if !r.maySend(name) {
		return fmt.Errorf("the client did not offer to take %q", name)
	}

	call := m.Update()
	switch name {
	case "tool_call":
		r.calls[[2]string{m.session(), at[string](call, "toolCallId")}] = true
	case "tool_call_update":
	case "session/request_permission":
		call = at[object](m.Params, "toolCall")
	default:
		return nil
	}
	switch {
	case !r.calls[[2]string{m.session(), at[string](call, "toolCallId")}]:
		return errors.New("no tool_call has announced this call")
	case call["status"] == nil:
		return errors.New("a call without a status shows as completed in VS Code")
	}
	return nil
}

// maySend reports whether the client takes a method, or a kind of update.
func (r *referee) maySend(name string) bool {
	switch name {
	case "session/request_permission", "$/cancel_request", "auth/status_update",
		"user_message_chunk", "agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan",
		"available_commands_update", "current_mode_update", "config_option_update", "session_info_update", "usage_update":
		return true
	case "fs/read_text_file":
		return r.offered("fs.readTextFile")
	case "fs/write_text_file":
		return r.offered("fs.writeTextFile")
	case "cursor_update":
		return r.offered("session.cursors")
	case "notice":
		return r.offered("session.notices")
	case "compaction_update", "compaction_summary_chunk":
		return r.offered("session.compaction")
	case "plan_update", "plan_removed":
		return r.offered("plan")
	case "subagent_update", "session_message", "session_message_chunk":
		return r.offered("subagents")
	}
	family, _, _ := strings.Cut(name, "/")
	return (family == "terminal" || family == "elicitation") && r.offered(family)
}

func (r *referee) offered(capability string) bool {
	return at[bool](r.offers, capability) || at[object](r.offers, capability) != nil
}

// checkFields applies the rules that hold at any depth.
func (r *referee) checkFields(value any) (err error) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			err = errors.Join(err, r.checkFields(item))
		}
	case object:
		for key, field := range value {
			if key != "rawInput" && key != "requestedSchema" { // which are the model's and an MCP server's
				err = errors.Join(err, r.checkField(value, key), r.checkFields(field))
			}
		}
	}
	return err
}

func (r *referee) checkField(parent object, key string) error {
	text := at[string](parent, key)
	among := func(list, idKey string) bool {
		return slices.ContainsFunc(at[[]any](parent, list), func(choice any) bool { return at[string](choice, idKey) == text })
	}
	switch {
	case (key == "path" || key == "cwd") && !filepath.IsAbs(text):
		return fmt.Errorf("the %s %q is not absolute", key, text)
	case key == "currentValue" && parent["type"] == "select" && !among("options", "value"),
		key == "currentModeId" && parent["availableModes"] != nil && !among("availableModes", "id"):
		return fmt.Errorf("the %s %q is not among the choices", key, text)
	case key == "type" && text == "boolean" && !r.offered("session.configOptions.boolean"),
		key == "type" && text == "session" && !r.offered("subagents"),
		key == "type" && text == "terminal" && !r.offered("terminal") && !r.offered("_meta.terminal_output"):
		return fmt.Errorf("the client did not offer to take the type %q", text)
	case strings.HasPrefix(key, "terminal_") && !r.offered("_meta.terminal_output"):
		return fmt.Errorf("the client did not offer to take %s", key)
	}
	return nil
}
