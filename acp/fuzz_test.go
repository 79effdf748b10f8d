package acp

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/sourcegraph/jsonrpc2"
)

type fields = map[string]any

// FuzzStream checks that no line ends the connection or gets two answers, that a
// request is answered under its own id, and that a notification or response never is.
func FuzzStream(f *testing.F) {
	for _, id := range []string{`1`, `-1`, `"a"`, `"\u00e9,"`, `null`, `1.5`, `9007199254740993`, `9223372036854775808`} {
		f.Add(`{"jsonrpc":"2.0","id":` + id + `,"method":"m","params":{"a":[1.0]}}`)
	}
	for _, line := range []string{
		`{"jsonrpc":"2.0","method":"m"}`, `{"jsonrpc":"2.0","id":1,"result":{}}`, `{"id":0,"error":{"code":"x","data":null}}`,
		`{"id":1,"method":7}`, `[{"id":1}]`, `{}`, `{"id":1,"method":"m","params":[`, `{"id":1,"method":"m",[`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if line = strings.TrimSpace(line); line == "" || strings.ContainsAny(line, "\n\uFEFF") {
			return // see frame.FuzzRead
		}
		answers := answersTo(t, line)
		if len(answers) > 1 {
			t.Fatalf("got %v", answers)
		}
		var answer fields
		if len(answers) == 1 {
			answer = answers[0]
		}
		sent, plain := plainMessage(line)
		method, _ := sent["method"].(string)
		id, hasID := sent["id"]
		switch {
		case !json.Valid([]byte(line)):
			if answer["error"] == nil {
				t.Errorf("what is not JSON got %v", answer)
			}
		case !plain:
		case method != "" && !hasID, sent["method"] == nil && sent["result"] != nil:
			if answer != nil {
				t.Errorf("a notification or response got %v", answer)
			}
		case method != "" && sent["jsonrpc"] == "2.0" && sent["error"] == nil:
			want := fields{"jsonrpc": "2.0", "id": id, "result": fields{"method": method, "params": sent["params"]}}
			if number, ok := id.(json.Number); ok {
				if n, err := number.Int64(); err == nil && (n != 0 || number == "0") && !reflect.DeepEqual(answer, want) {
					t.Errorf("got %v, want %v", answer, want)
				}
			} else if _, ok := id.(string); ok && !reflect.DeepEqual(answer, want) || answer == nil {
				t.Errorf("got %v, want %v", answer, want)
			}
		}
	})
}

// plainMessage reads an object with only JSON-RPC's fields, each once, on whose meaning all decoders agree.
func plainMessage(line string) (fields, bool) {
	m, err := decodeFields(line)
	known := []string{"jsonrpc", "id", "method", "params", "result", "error"}
	for name := range m {
		if !slices.Contains(known, name) || strings.Count(line, `"`+name+`"`) != 1 {
			return m, false
		}
	}
	return m, err == nil && strings.Count(line, "[")+strings.Count(line, "{") < 1000
}

func decodeFields(line string) (m fields, err error) {
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	err = decoder.Decode(&m)
	return m, err
}

// mirror answers a request with its method and params.
type mirror struct{ *stream }

func (m mirror) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	if !request.Notif {
		_ = conn.Reply(ctx, request.ID, fields{"method": request.Method, "params": m.params})
	}
}

// answersTo sends a line and then a good request, which must be answered too.
func answersTo(t *testing.T, line string) (answers []fields) {
	var out strings.Builder
	log, outbox := new(zerolog.Nop()), startOutbox(&out)
	s := newStream(strings.NewReader(line+"\n"+`{"jsonrpc":"2.0","id":"last","method":"m"}`), outbox, log)
	conn := jsonrpc2.NewConn(t.Context(), s, mirror{s}, jsonrpc2.SetLogger(log))
	s.open()
	<-s.ended //nolint:errcheck // it only waits for the end
	_, _ = conn.Close(), outbox.close()
	for line := range strings.Lines(out.String()) {
		answer, err := decodeFields(line)
		if _, hasID := answer["id"]; err != nil || !hasID || answer["jsonrpc"] != "2.0" || (answer["result"] == nil) == (answer["error"] == nil) {
			t.Fatalf("%s is no response: %v", line, err)
		}
		answers = append(answers, answer)
	}
	if len(answers) == 0 || answers[len(answers)-1]["id"] != "last" {
		t.Fatalf("the next request got no answer: %s", &out)
	}
	return answers[:len(answers)-1]
}
