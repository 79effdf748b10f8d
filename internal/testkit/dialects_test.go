package testkit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acpd/internal/testkit/need"
)

const mark = `,"cache_control":{"type":"ephemeral"}`

// Each is a valid request in the middle of a tool loop. PROOF stands for the model's seal.
const (
	messagesLoop = `{"model":"m","stream":true,"max_tokens":2000,"thinking":{"type":"enabled","budget_tokens":1024},
		"system":[{"type":"text","text":"rules"` + mark + `}],"tools":[{"name":"f","input_schema":{"type":"object"}}],"messages":[
		{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}]},
		{"role":"assistant","content":[` + thinkingBlock + `{"type":"tool_use","id":"c1","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"done"` + mark + `}]}]}`
	thinkingBlock = `{"type":"thinking","thinking":"hm","signature":"PROOF"},`

	responsesLoop = `{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],"instructions":"rules",
		"tools":[{"type":"function","name":"f","strict":false,"parameters":{"type":"object"}}],"input":[
		{"role":"user","content":[{"type":"input_text","text":"hi"},{"type":"input_image","image_url":"data:image/png;base64,AAAA"}]},
		` + reasoningItem + `{"type":"function_call","call_id":"c1","name":"f","arguments":"{}"},
		{"type":"function_call_output","call_id":"c1","output":"done"}]}`
	reasoningItem = `{"type":"reasoning","summary":[{"type":"summary_text","text":"hm"}],"encrypted_content":"PROOF"},`
)

func newPost(dialect, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/v1/"+dialect, strings.NewReader(body))
	r.Header.Set("Anthropic-Version", "2023-06-01")
	return r
}

func TestDialectsAreRefereed(t *testing.T) {
	for dialect, c := range map[string]struct {
		body  string
		flaws [][3]string // what is replaced, by what, and the complaint
	}{
		messages: {messagesLoop, [][3]string{
			{"PROOF", "forged", "altered"},
			{`"hm"`, `"ha"`, "altered"},
			{`"model":"m"`, `"model":"other"`, "another model's"},
			{thinkingBlock, "", "lacks the thought"},
			{thinkingBlock, `{"type":"text","text":"a"},` + thinkingBlock, "must start with it"},
			{`"PROOF"`, `"PROOF"` + mark, "malformed"},
			{`"max_tokens":2000,`, "", "max_tokens is required"},
			{"1024", "2000", "less than max_tokens"},
			{`"hi"`, `" "`, "blank"},
			{`"hi"`, `"hi","extra":1`, "unknown field"},
			{`"c1"`, `"f:1"`, "malformed"},
			{`"input":{}`, `"input":"{}"`, "not a JSON object"},
			{`"tool_use_id":"c1"`, `"tool_use_id":"c2"`, `result of call "c1"`},
			{`{"type":"tool_result"`, `{"type":"text","text":"a"},{"type":"tool_result"`, `result of call "c1"`},
			{`"assistant"`, `"user"`, "in turn"},
			{"image/png", "image/bmp", "known type"},
			{`"text":"hi"}`, `"text":"hi"}` + strings.Repeat(`,{"type":"text","text":"a"`+mark+"}", 3), "5 cache marks"},
			{`{"type":"object"}`, `{"type":"object","oneOf":[]}`, "alternatives"},
			{`"stream":true`, `"stream":true,"reasoning_effort":"low"`, "not permitted"},
		}},
		responses: {responsesLoop, [][3]string{
			{"PROOF", "unfinished", "altered"},
			{`"model":"m"`, `"model":"other"`, "another model's"},
			{reasoningItem, "", "lacks the thought"},
			{`{"type":"function_call_output"`, reasoningItem + `{"type":"function_call_output"`, "following item"},
			{`"type":"reasoning"`, `"type":"reasoning","id":"rs_1"`, "unknown field"},
			{`"summary":[{"type":"summary_text","text":"hm"}],`, "", "malformed"},
			{`"store":false,`, "", "store must be false"},
			{`"strict":false,`, "", "strict off"},
			{"input_text", "output_text", "input_text belongs"},
			{`"c1","output"`, `"c2","output"`, `result of call "c1"`},
			{"c1", strings.Repeat("c", 65), "malformed"},
			{`"stream":true`, `"stream":true,"max_tokens":100`, "not permitted"},
		}},
	} {
		spy := complaints{t, make(chan string, 1)}
		model := NewModelFunc(spy, func(r Request) string {
			want := `rules|hi` + "\n" + `<image/png>|hm{c1 {f {}}}|c1done`
			m := r.Messages
			if got := fmt.Sprintf("%s|%s|%s%v|%s%s", m[0].Content, m[1].Content, m[2].Thought, m[2].Calls[0], m[3].Answers, m[3].Content); got != want {
				t.Errorf("%s read %q", dialect, got)
			}
			return "thought hm\ncall f#c1 {}"
		})
		proof := Request{Dialect: dialect, Model: "m"}.sealFor("hm", 0).proof
		post := func(body string, headers ...string) (reply, complaint string) {
			w, r := httptest.NewRecorder(), newPost(dialect, strings.ReplaceAll(body, "PROOF", proof))
			for pair := range slices.Chunk(headers, 2) {
				r.Header.Set(pair[0], pair[1])
			}
			if model.serve(w, r); len(spy.made) > 0 {
				complaint, _, _ = strings.Cut(<-spy.made, "\n")
			}
			return w.Body.String(), complaint
		}
		if reply, complaint := post(c.body); complaint != "" || !strings.Contains(reply, proof) {
			t.Errorf("%s gave %s %s", dialect, reply, complaint)
		}
		for _, flaw := range c.flaws {
			if _, got := post(strings.ReplaceAll(c.body, flaw[0], flaw[1])); !strings.Contains(got, flaw[2]) {
				t.Errorf("%s with %q gave %q", dialect, flaw, got)
			}
		}
		wrongHeader := map[string]string{messages: "Authorization", responses: "X-Api-Key"}[dialect]
		if _, got := post(c.body, wrongHeader, "Bearer k"); !strings.Contains(got, "a key belongs") {
			t.Errorf("%s with %s gave %q", dialect, wrongHeader, got)
		}
	}
}

func parseMessages(t *testing.T, body string) Request {
	t.Helper()
	r, err := parseRequest(newPost(messages, body), []byte(body))
	check(t, err)
	return r
}

func TestAnotherModelsTurnCannotGoOnWithThinking(t *testing.T) {
	r := parseMessages(t, strings.Replace(messagesLoop, thinkingBlock, "", 1))
	if err := NewModel(t, "").checkSeals(r); !strings.Contains(fmt.Sprint(err), "thinking is enabled") {
		t.Errorf("got %v", err)
	}
}

func TestPrefixesIgnoreOnlyCacheMarks(t *testing.T) {
	before := parseMessages(t, messagesLoop)
	moved := strings.Replace(strings.ReplaceAll(messagesLoop, mark, ""), `"hi"`, `"hi"`+mark, 1)
	if !parseMessages(t, moved).Extends(before) || parseMessages(t, strings.Replace(moved, `"hi"`, `"h\u0069"`, 1)).Extends(before) {
		t.Error("a mark that moves must keep the prefix, and any other byte must break it")
	}
}

func TestRequestsThatProvidersTookAreTaken(t *testing.T) {
	for _, dialect := range []string{messages, responses} {
		paths, err := filepath.Glob(filepath.Join(need.Data(t, "providers/recorded/"+dialect), "*.next.json"))
		if err != nil || paths == nil {
			t.Fatalf("no requests for %s: %v", dialect, err)
		}
		for _, path := range paths {
			body, err := os.ReadFile(path)
			check(t, err)
			if _, err := parseRequest(newPost(dialect, ""), body); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
