package sampler

import (
	"fmt"
	"strings"
	"testing"
)

func opens(index int, block string) string {
	return data(fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, index, block))
}

func extends(index int, field, text string) string {
	return data(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%q:%s}}`, index, field, raw(text)))
}

func writes(index int, text string) string {
	return opens(index, `"type":"text"`) + extends(index, "text", text)
}

func thinks(index int, thought, signature string) string {
	return opens(index, `"type":"thinking"`) + extends(index, "thinking", thought) + extends(index, "signature", signature)
}

func uses(index int, id, arguments string) string {
	return opens(index, fmt.Sprintf(`"type":"tool_use","id":%q,"name":"f","input":{}`, id)) + extends(index, "partial_json", arguments)
}

func stops(reason string) string {
	return data(`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}`)
}

func messagesStreams() []streamCase {
	end := data(`{"type":"message_stop"}`)
	begin := func(id string) string { return data(`{"type":"message_start","message":{"id":"` + id + `"}}`) }
	overloaded := data(`{"type":"error","error":{"type":"overloaded_error","message":"Busy"}}`)
	return []streamCase{
		{"all kinds", thinks(0, "Hmm", "s") + writes(1, "Hi") + uses(2, "a", `{"n":1}`) + uses(3, "b", "") + stops("tool_use") + end, `tool_calls (Hmm) "Hi" a:f{"n":1} b:f{}`},
		{"whole blocks", opens(0, `"type":"text","text":"Hi"`) + opens(1, `"type":"tool_use","id":"a","name":"f","input":{"n":1}`) + stops("end_turn") + end, `tool_calls "Hi" a:f{"n":1}`},
		{"all in the start", data(`{"type":"message_start","message":{"content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn"}}`) + end, `stop "Hi"`},
		{"no starts", extends(0, "thinking", "Hmm") + extends(0, "text", "Hi") + stops("end_turn"), `stop (Hmm) "Hi"`},
		{"the provider's own tool", opens(0, `"type":"server_tool_use","id":"a","name":"search"`) + extends(0, "partial_json", "{}") + stops("pause_turn") + end, "stop"},
		{"noise", data(`{"type":"ping"}`) + data(`{"type":"gateway","index":"x"}`) + begin("1") + begin("1") + stops("end_turn") + end, "stop"},
		{"no stop reason", writes(0, "Hi") + end, `stop "Hi" doubtful`},
		{"refusal", writes(0, "Well") + stops("refusal") + end, `refusal "Well"`},
		{"cut", uses(0, "a", "{}") + uses(1, "b", `{"n"`) + stops("max_tokens") + end, `length a:f{} b:f{"n"(cut)`},
		{"cut to nothing by the window", uses(0, "a", "") + stops("model_context_window_exceeded") + end, "length a:f(cut)"},
		{"overloaded", writes(0, "Hi") + overloaded, "retry: Busy"},
		{"error after the stop reason", stops("end_turn") + "event: error\n" + overloaded, "retry: Busy"},
		{"refused key", data(`{"type":"error","error":{"type":"authentication_error","message":"No"}}`), "auth: No"},
		{"broken off", uses(0, "a", "{}"), "retry: "},
		{"two replies", begin("1") + writes(0, "Hi") + begin("2") + writes(0, "Hi") + stops("end_turn") + end, "retry: a second reply began inside the first"},
		{"garbled", `data: {"type":"content_bl` + "\n\n" + stops("end_turn") + end, "retry: unexpected end of JSON input"},
	}
}

func TestMessagesStream(t *testing.T) { checkStreams(t, Messages, messagesStreams()) }

func FuzzMessages(f *testing.F) { fuzzDecoder(f, Messages, messagesStreams()) }

func TestMessagesRequest(t *testing.T) {
	const picture, mark = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw=="}`, `,"cache_control":{"type":"ephemeral"}`
	const want = `
		{"model":"m","stream":true,"max_tokens":9000,
		"tools":[{"name":"f","description":"Does it.","input_schema":{"type":"object","properties":{}},"eager_input_streaming":true}],
		"system":[{"type":"text","text":"Be brief."` + mark + `}],
		"messages":[
			{"role":"user","content":[{"type":"text","text":"Hello."` + mark + `}]},
			{"role":"assistant","content":[
				{"type":"text","text":"Well."},
				{"type":"tool_use","id":"a","name":"f","input":{"n":1}},
				{"type":"tool_use","id":"b","name":"f","input":{}}]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"a","content":[` + picture + `}]},
				{"type":"tool_result","tool_use_id":"b","is_error":true,"content":[{"type":"text","text":"No."}]},
				{"type":"text","text":"See:"},` + picture + mark + `}]}]}`
	request := sampleRequest("anthropic", Messages)
	wantBody(t, request, want)
	request.CacheKey = ""
	wantBody(t, request, strings.ReplaceAll(want, mark, ""))
}

func TestBlocksGoBackAsTheyCame(t *testing.T) {
	const call = `{"type":"tool_use","id":"a","name":"f","input":{}}`
	checkReplays(t, Messages, stops("tool_use"), []replayCase{
		{
			"interleaved",
			thinks(0, "Hmm", "SECRET") + writes(1, "So") + uses(2, "a", "") + opens(3, `"type":"redacted_thinking","data":"SECRET2"`) + writes(4, "\n") + thinks(5, "", "SECRET3") + writes(6, "é"),
			`[{"type":"thinking","thinking":"Hmm","signature":"SECRET"},{"type":"text","text":"So"},` + call +
				`,{"type":"redacted_thinking","data":"SECRET2"},{"type":"thinking","thinking":"","signature":"SECRET3"},{"type":"text","text":"é"}]`,
		},
		{"unsigned, by an imitation", thinks(0, "Hmm", "") + uses(1, "a", ""), `[{"type":"thinking","thinking":"Hmm","signature":""},` + call + `]`},
		{"a thought that nothing follows", uses(0, "a", "") + thinks(1, "Hmm", "SECRET"), `[` + call + `]`},
	})
}

func TestAMessageThatWasChanged(t *testing.T) {
	request := helloTo("anthropic", Messages)
	const thought = `{"type":"thinking","thinking":"Hmm","signature":"s"},`
	for _, test := range []struct{ stream, text, thought, want string }{
		{thinks(0, "Hmm", "s"), "(no reply)", "Hmm", thought + `{"type":"text","text":"(no reply)"}`},
		{thinks(0, "Hmm", ""), "(no reply)", "Hmm", `{"type":"text","text":"(no reply)"}`},
		{thinks(0, "Hmm", "s") + writes(1, "a") + writes(2, "b"), "é", "Hmm", thought + `{"type":"text","text":"é"}`},
		{thinks(0, "Hmm", "s") + writes(1, "a"), "a", "Hm", `{"type":"text","text":"a"}`},
	} {
		h := ask(t, start(t, streaming(test.stream+stops("max_tokens"))), request)
		h.text, h.thought = test.text, test.thought
		if got := encoded(t, h.continuing(request)); !strings.HasSuffix(got, `"content":[`+test.want+`]}]}`) {
			t.Errorf("got %s, want it to end with %s", got, test.want)
		}
	}
}

func TestThinkingOfEachGeneration(t *testing.T) {
	const shown = `,"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"xhigh"}`
	budget := func(n int) string { return fmt.Sprintf(`,"thinking":{"type":"enabled","budget_tokens":%d}`, n) }
	for _, test := range []struct {
		model, level string
		limit        int
		want         string
	}{
		{"claude-3-7-sonnet-20250219", "medium", 64000, budget(10000)},
		{"claude-sonnet-4-20250514", "max", 8000, budget(4000)},
		{"claude-sonnet-4-5", "high", 26667, budget(20000)},
		{"claude-sonnet-4-5", "high", 26666, budget(10000)},
		{"claude-sonnet-4-5", "high", 13334, budget(10000)},
		{"claude-sonnet-4-5", "high", 5000, budget(1024)},
		{"us.anthropic.claude-haiku-4-5-20251001-v1:0", "minimal", 8000, budget(1024)},
		{"claude-haiku-4-5", "high", 1200, ""},
		{"claude-haiku-4-5", "none", 8000, ""},
		{"glm-5", "low", 8000, budget(4000)},
		{"anthropic/claude-opus-4.6", "xhigh", 8000, `,"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}`},
		{"claude-opus-4-7", "xhigh", 8000, shown},
		{"claude-fable-5", "xhigh", 8000, shown},
		{"claude-mythos-preview", "xhigh", 8000, shown},
		{"claude-fable-5", "none", 8000, `,"output_config":{"effort":"low"}`},
		{"claude-opus-5-6", "", 8000, `,"thinking":{"type":"adaptive","display":"summarized"}`},
		{"claude-sonnet-4-6", "", 8000, `,"thinking":{"type":"adaptive"}`},
		{"claude-haiku-4-5", "", 8000, ""},
	} {
		request := helloTo("anthropic", Messages)
		request.Route.Model, request.ThoughtLevel, request.MaxOutput = test.model, test.level, test.limit
		if got, want := encoded(t, request), fmt.Sprintf(`"max_tokens":%d%s,"tools"`, test.limit, test.want); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABudgetWaitsOutALoopThatBeganWithoutThought(t *testing.T) {
	request := helloTo("anthropic", Messages)
	request.ThoughtLevel = "low"
	step := func(stream string, want bool) {
		t.Helper()
		request = ask(t, start(t, streaming(stream+stops("end_turn"))), request).continuing(request)
		if request.Messages[len(request.Messages)-1].Role == Assistant {
			request.Messages = append(request.Messages, hello().Messages...)
		}
		if got := encoded(t, request); strings.Contains(got, "budget_tokens") != want {
			t.Errorf("want thinking to be %v in %s", want, got)
		}
	}
	step(uses(0, "a", ""), false)
	step(writes(0, "Done."), true)
	step(thinks(0, "Hmm", "s")+uses(1, "b", ""), true)
	step(uses(0, "c", ""), true)
}
