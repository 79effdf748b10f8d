package testkit

import (
	"fmt"
	"strings"
	"testing"

	"acpd/internal/testkit/need"
)

func update(fields string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":` + fields + `}}}`
}

// verdict judges a line in a session with one open request and one announced call.
func verdict(t *testing.T, schema *schema, line string) string {
	r := newReferee(schema)
	r.sent(`{"jsonrpc":"2.0","id":1,"method":"session/prompt"}`)
	_, err := r.received([]byte(update(`"tool_call","toolCallId":"a","title":"t","status":"pending"`)))
	check(t, err)
	_, err = r.received([]byte(line))
	return fmt.Sprint(err)
}

func TestReferee(t *testing.T) {
	const change = `"tool_call_update","toolCallId":"a","status":"failed"`
	for _, c := range [][2]string{
		{"<nil>", `{"jsonrpc":"2.0","id":1,"result":{}}`},
		{"<nil>", update(change + `,"rawInput":{"path":"x"}`)},
		{"one JSON value", `{"jsonrpc":"2.0","id":1,"result":{}}{}`},
		{"UTF-8", "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"a\":\"\xff\"}}"},
		{"unknown field", `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"m","hint":1}}`},
		{"no open request", `{"jsonrpc":"2.0","id":"1","result":{}}`},
		{"either", `{"jsonrpc":"2.0","id":1,"result":null}`},
		{"either", `{"jsonrpc":"2.0","id":1,"result":{},"error":{"code":1,"message":"m"}}`},
		{"one line", `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"a\nb"}}`},
		{"reserved", `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"m"}}`},
		{"did not offer", `{"jsonrpc":"2.0","id":1,"method":"fs/read_text_file","params":{}}`},
		{"did not offer", update(`"notice"`)},
		{"did not offer", update(change + `,"_meta":{"terminal_exit":{}}`)},
		{"did not offer", update(`"config_option_update","configOptions":[{"type":"boolean"}]`)},
		{"not among", update(`"config_option_update","configOptions":[{"type":"select","currentValue":"x","options":[{"value":"y"}]}]`)},
		{"announced", update(`"tool_call_update","toolCallId":"b","status":"failed"`)},
		{"without a status", update(`"tool_call_update","toolCallId":"a"`)},
		{"not absolute", update(change + `,"locations":[{"path":"x"}]`)},
	} {
		if got := verdict(t, nil, c[1]); !strings.Contains(got, c[0]) {
			t.Errorf("%s\ngave %s, want %s", c[1], got, c[0])
		}
	}
}

func TestSchema(t *testing.T) {
	need.Data(t, schemaFile)
	const chunk = `"agent_message_chunk","content":{"type":"text","text":"hi"`
	for line, valid := range map[string]bool{
		`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn"}}`:         true,
		`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn","own":1}}`: false,
		`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"tired"}}`:            false,
		`{"jsonrpc":"2.0","id":1,"result":{"sessionId":"another method's"}}`:  false,

		update(chunk + `,"_meta":{"own":{"x":1}}}`):  true,
		update(chunk + `,"own":1}`):                  false,
		update(chunk + `},"title":"another kind's"`): false,
	} {
		if got := verdict(t, findSchema(t), line); (got == "<nil>") != valid {
			t.Errorf("%s\ngave %.300s, want valid=%v", line, got, valid)
		}
	}
}
