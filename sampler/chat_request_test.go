package sampler

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"acpd/event"
)

func TestChatRequest(t *testing.T) {
	image := event.Image("image/png", []byte("\x89PNG"))
	request := hello()
	request.System, request.ThoughtLevel = "Be brief.", "high"
	request.Tools = []event.ToolSpec{{Name: "f", Description: "Does it.", Schema: json.RawMessage(`{"type": "object"}`)}}
	request.Messages = []Message{
		{Role: User, Content: texts("a < b", "c")},
		{Role: Assistant, Calls: []event.Call{{ID: "ours", WireID: "a", Name: "f", Arguments: `{"n": 1}`}, {WireID: "b", Name: "f", Arguments: "{}"}}},
		{Role: Tool, Answers: "a", Content: []event.Content{image}},
		{Role: Tool, Answers: "b"},
		{Role: User, Content: append(texts("", "See:"), image)},
	}
	const picture = `{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw=="}}`
	want := strings.NewReplacer("\n", "", "\t", "").Replace(`
		{"model":"m","stream":true,"stream_options":{"include_usage":true},"reasoning_effort":"high",
		"tools":[{"type":"function","function":{"name":"f","description":"Does it.","parameters":{"type":"object","properties":{}}}}],
		"messages":[
			{"role":"system","content":"Be brief."},
			{"role":"user","content":"a < b\n\nc"},
			{"role":"assistant","content":"","tool_calls":[
				{"id":"a","type":"function","function":{"name":"f","arguments":"{\"n\": 1}"}},
				{"id":"b","type":"function","function":{"name":"f","arguments":"{}"}}]},
			{"role":"tool","content":"The result is an image, which follows.","tool_call_id":"a"},
			{"role":"tool","content":"","tool_call_id":"b"},
			{"role":"user","content":[{"type":"text","text":"Image from tool call a:"},` + picture + `]},
			{"role":"user","content":[{"type":"text","text":"See:"},` + picture + `]}]}`)
	if got := encoded(t, request); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	const bare = `{"model":"m","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"Hello."}]}`
	if got := encoded(t, hello()); got != bare {
		t.Errorf("got  %s\nwant %s", got, bare)
	}
}

func TestAddressAndKey(t *testing.T) {
	tests := []struct{ baseURL, key, want string }{
		{"http://model.test/v1", " k\n", "POST http://model.test/v1/chat/completions Bearer k"},
		{"http://model.test", "", "POST http://model.test/chat/completions "},
		{"https://model.test/v1/?version=2", "", "POST https://model.test/v1/chat/completions?version=2 "},
	}
	for _, test := range tests {
		var got string
		request := hello()
		request.Route.BaseURL, request.Route.APIKey = test.baseURL, test.key
		ask(t, start(t, &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			got = r.Method + " " + r.URL.String() + " " + r.Header.Get("Authorization")
			return streaming(done).Transport.RoundTrip(r)
		})}), request)
		if got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestRequestIsTheSameAfterTheTranscript(t *testing.T) {
	stream := delta(`{"reasoning_details":[{"type":"reasoning.text","text":"a<b\u2028é","signature":"<&>"}]}`) + done
	got := ask(t, start(t, streaming(stream)), hello())
	live := hello()
	live.Tools = []event.ToolSpec{{Name: "f", Schema: json.RawMessage("{\n \"z\": \"<&>\u2028\\u00e9\",\n \"a\": 1.0}")}}
	live.Messages = []Message{{Role: Assistant, Thought: got.thought, Echo: got.Echo, Model: live.Route.Name()}}

	loaded := live
	loaded.Tools = stored(t, event.Instructed{Tools: live.Tools}).Tools
	loaded.Messages = []Message{live.Messages[0]}
	loaded.Messages[0].Echo = stored(t, event.Replied{Echo: got.Echo}).Echo
	if before, after := encoded(t, live), encoded(t, loaded); before != after || !strings.Contains(after, `"signature":"<&>"`) {
		t.Errorf("live   %s\nloaded %s", before, after)
	}
}

func stored[B event.Body](t *testing.T, body B) B {
	t.Helper()
	line, err := event.Event{Seq: 1, Body: body}.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	var e event.Event
	if err := e.UnmarshalJSON(line); err != nil {
		t.Fatal(err)
	}
	return e.Body.(B)
}

func TestMistralSignatureIsReplayed(t *testing.T) {
	checkReplays(t, Chat, finish("stop")+done, []replayCase{
		{
			"with a thought",
			delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hmm"}]}]}`) + delta(`{"content":[{"type":"thinking","thinking":[],"signature":"SECRET"}]}`) + says("Yes"),
			`{"type":"thinking","thinking":[{"type":"text","text":"Hmm"}],"signature":"SECRET"}`,
		},
		{"alone", delta(`{"content":[{"type":"thinking","thinking":[],"signature":"SECRET"}]}`) + says("Yes"), `{"type":"thinking","thinking":[],"signature":"SECRET"}`},
	})
}
