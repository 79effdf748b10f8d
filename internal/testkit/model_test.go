package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestStrictProvider(t *testing.T) {
	const user, done = `{"role":"user","content":"hi"}`, `{"role":"assistant","content":"ok"}`
	calls := func(arguments string, ids ...string) string {
		var list []object
		for _, id := range ids {
			list = append(list, object{"id": id, "function": object{"name": "f", "arguments": arguments}})
		}
		return encode(object{"role": "assistant", "content": "", "tool_calls": list})
	}
	result := func(id string) string { return encode(object{"role": "tool", "tool_call_id": id, "content": "x"}) }

	for _, c := range []struct {
		want     string
		messages []string
	}{
		{"<nil>", []string{user, calls("{}", "a", "b"), result("a"), result("b"), done, user}},
		{"cannot follow", []string{user, user}},
		{"is empty", []string{user, `{"role":"assistant","content":" "}`, user}},
		{`result of call "b"`, []string{user, calls("{}", "a", "b"), result("a"), user}},
		{"answers no open call", []string{user, done, result("a")}},
		{`repeated id "a"`, []string{user, calls("{}", "a"), result("a"), calls("{}", "a"), result("a")}},
		{`repeated id ""`, []string{user, calls("{}", ""), result("")}},
		{"not a JSON object", []string{user, calls(`{"a":`, "a"), result("a")}},
		{"not a JSON object", []string{user, calls("null", "a"), result("a")}},
		{"must end", []string{user, calls("{}", "a", "b"), result("a")}},
		{"must end", []string{user, done}},
	} {
		var conversation []ChatMessage
		check(t, json.Unmarshal([]byte("["+strings.Join(c.messages, ",")+"]"), &conversation))
		if got := fmt.Sprint(checkConversation(conversation)); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngave %s, want %s", c.messages, got, c.want)
		}
	}
}

// complaints collects what would have failed a test.
type complaints struct {
	testing.TB
	made chan string
}

func (c complaints) Errorf(format string, args ...any) { c.made <- fmt.Sprintf(format, args...) }

func TestModel(t *testing.T) {
	spy := complaints{t, make(chan string, 8)}
	model := NewModel(spy, "# a comment\nheader Retry-After 3\nstatus 429 Slow down\n\ntext one\nhang\ntext two\nusage 5 2\n\ntext one\ncut")
	post := func(prompt string, wantStatus int, want ...string) string {
		t.Helper()
		body := `{"model":"m","stream":true,"messages":[{"role":"user","content":` + prompt + `}]}`
		response, err := http.Post(model.URL+"/chat/completions", "application/json", strings.NewReader(body))
		check(t, err)
		defer response.Body.Close()
		data, err := io.ReadAll(response.Body)
		check(t, err)
		got := fmt.Sprint(response.Header, string(data))
		for _, part := range want {
			if response.StatusCode != wantStatus || !strings.Contains(got, part) {
				t.Errorf("got %d %s, want %d with %s", response.StatusCode, got, wantStatus, part)
			}
		}
		return got
	}
	expectComplaint := func(want string) {
		t.Helper()
		if len(spy.made) != 1 || !strings.Contains(<-spy.made, want) {
			t.Errorf("want the one complaint %q", want)
		}
	}

	post(`"a"`, 429, "Retry-After:[3]", "Slow down")
	model.Release()
	post(`"a"`, 200, `"two"`, `"finish_reason":"stop"`, `"prompt_tokens":5`, "[DONE]")
	model.CheckPrefixes()
	if got := post(`"\u0061"`, 200, `"one"`); strings.Contains(got, "finish_reason") {
		t.Errorf("a cut reply finished: %s", got)
	}
	model.CheckPrefixes()
	expectComplaint("request 3 does not begin")
	post(`"a"`, 400, "no reply")
	expectComplaint("no reply for request 4")
}

func TestModelFunc(t *testing.T) {
	model := NewModelFunc(t, func(r Request) string { return "text " + strings.ToUpper(r.Last()) })
	probe, err := http.Get(model.URL + "/models")
	check(t, err)
	defer probe.Body.Close()
	body := `{"model":"m","stream":true,"messages":[{"role":"user","content":"echo"}]}`
	response, err := http.Post(model.URL+"/chat/completions", "application/json", strings.NewReader(body))
	check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(t, err)
	if probe.StatusCode != http.StatusNotFound || !strings.Contains(string(data), `"ECHO"`) || len(model.Requests()) > 0 {
		t.Errorf("the probe got %d, the request %s, and %d were kept", probe.StatusCode, data, len(model.Requests()))
	}
}

func TestParseRepliesRejects(t *testing.T) {
	for _, line := range []string{"sing la", `text "open`, "usage many", "status 999 what"} {
		if _, err := ParseReplies(line); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}
