package sampler

import (
	"fmt"
	"strings"
	"testing"

	"acpd/event"
)

// on writes a Responses event about the item at an index, which is left out if below 0.
func on(index int, kind, fields string) string {
	if index >= 0 {
		fields += fmt.Sprintf(`,"output_index":%d`, index)
	}
	return data(`{"type":"response.` + kind + `",` + fields + `}`)
}

func added(index int, item string) string  { return on(index, "output_item.added", `"item":{`+item+`}`) }
func closed(index int, item string) string { return on(index, "output_item.done", `"item":{`+item+`}`) }
func piece(index int, kind, text string) string {
	return on(index, kind+".delta", `"delta":`+string(raw(text)))
}
func ended(kind, response string) string { return on(-1, kind, `"response":{`+response+`}`) }

func callItem(id, arguments string) string {
	return fmt.Sprintf(`"type":"function_call","call_id":%q,"name":"f","arguments":%q`, id, arguments)
}

func responsesStreams() []streamCase {
	completed := ended("completed", "")
	const hello, thought = `"type":"message","content":[{"type":"output_text","text":"Hi"}]`, `"type":"reasoning","summary":[{"text":"Hmm"}]`
	return []streamCase{
		{"empty", completed, "stop"},
		{"text thrice", added(0, `"type":"message"`) + piece(0, "output_text", "Hi") + closed(0, hello) + ended("completed", `"output":[{`+hello+`}]`), `stop "Hi"`},
		{"only done items", closed(0, thought) + closed(1, hello) + closed(2, callItem("a", "")) + completed, `tool_calls (Hmm) "Hi" a:f{}`},
		{"only the last event", ended("completed", `"output":[{`+thought+`},{`+hello+`},{`+callItem("a", "{ }")+`}]`), `tool_calls (Hmm) "Hi" a:f{ }`},
		{"arguments only in the last event", added(0, callItem("a", "")) + ended("completed", `"output":[{`+callItem("a", `{"n":1}`)+`}]`), `tool_calls a:f{"n":1}`},
		{
			"interleaved calls",
			added(0, callItem("a", "")) + added(1, callItem("b", "")) + piece(0, "function_call_arguments", `{"n":1}`) + piece(1, "function_call_arguments", `{"n":2}`) + completed,
			`tool_calls a:f{"n":1} b:f{"n":2}`,
		},
		{
			"calls with no index or item id",
			added(-1, callItem("a", "")) + added(-1, callItem("b", "")) + closed(-1, callItem("a", `{"n":1}`)) + closed(-1, callItem("b", `{"n":2}`)) + closed(-1, callItem("c", "")) + completed,
			`tool_calls a:f{"n":1} b:f{"n":2} c:f{}`,
		},
		{"a new id in each event", added(0, `"type":"message","id":"1"`) + on(0, "output_text.delta", `"item_id":"2","delta":"Hi"`) + closed(0, hello+`,"id":"3"`) + completed, `stop "Hi"`},
		{"type only as the event's name", "event: response.output_text.delta\n" + data(`{"delta":"Hi"}`) + completed, `stop "Hi"`},
		{"noise", data("ping") + data(`{"type":"gateway","response":1}`) + closed(0, `"type":"web_search_call","content":7`) + on(1, "new.delta", `"delta":{}`) + completed, "stop"},
		{"refusal", piece(0, "refusal", "No.") + completed, `refusal "No."`},
		{"filtered", ended("incomplete", `"incomplete_details":{"reason":"content_filter"}`), "refusal"},
		{"cut", closed(0, callItem("a", "{}")) + added(1, callItem("b", "")) + ended("incomplete", ""), "length a:f{} b:f(cut)"},
		{"cut, by its status", ended("completed", `"status":"incomplete"`), "length"},
		{"flat error", data(`{"type":"error","code":"context_length_exceeded","message":"Long"}`), "overflow: Long"},
		{"bare error", data(`{"error":{"code":500,"message":"Oops"}}`), "retry: Oops"},
		{"failed", piece(0, "output_text", "Hi") + ended("failed", `"error":{"code":"server_error","message":"Oops"}`), "retry: Oops"},
		{"failed for good", ended("failed", `"error":{"code":"invalid_prompt","message":"No"}`), "fatal: No"},
		{"rate limit", ended("failed", `"error":{"code":"rate_limit_exceeded","message":"Reduce the length of the messages"}`), "retry: Reduce the length of the messages"},
		{"failed in silence", ended("failed", `"error":null`), "retry: it stopped without finishing the reply"},
		{"broken off", closed(0, callItem("a", "{}")) + done, "retry: "},
		{"garbled", `data: {"type":"response.output_text.delta","del` + "\n\n" + completed, "retry: unexpected end of JSON input"},
	}
}

func TestResponsesStream(t *testing.T) { checkStreams(t, Responses, responsesStreams()) }

func FuzzResponses(f *testing.F) { fuzzDecoder(f, Responses, responsesStreams()) }

func TestResponsesRequest(t *testing.T) {
	request := sampleRequest("openai", Responses)
	const picture = `{"type":"input_image","image_url":"data:image/png;base64,iVBORw==","detail":"auto"}`
	wantBody(t, request, `
		{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],"max_output_tokens":9000,
		"reasoning":{"effort":"low","summary":"auto"},"prompt_cache_key":"s1","instructions":"Be brief.",
		"tools":[{"type":"function","name":"f","description":"Does it.","parameters":{"type":"object","properties":{}},"strict":false}],
		"input":[
			{"type":"message","role":"user","content":"Hello."},
			{"type":"message","role":"assistant","content":"Well."},
			{"type":"function_call","call_id":"a","name":"f","arguments":"{\"n\": 1}"},
			{"type":"function_call","call_id":"b","name":"f","arguments":"{}"},
			{"type":"function_call_output","call_id":"a","output":[`+picture+`]},
			{"type":"function_call_output","call_id":"b","output":"No."},
			{"type":"message","role":"user","content":[{"type":"input_text","text":"See:"},`+picture+`]}]}`)

	request.Route.Provider = ""
	if got := encoded(t, request); !strings.Contains(got, `"output":"The result is an image, which follows."`) || strings.Count(got, picture) != 2 {
		t.Errorf("an unknown server got %s", got)
	}
}

func TestResponsesItemsGoBackAsTheyCame(t *testing.T) {
	summary := func(part int, text string) string {
		return on(0, "reasoning_summary_text.delta", fmt.Sprintf(`"summary_index":%d,"delta":%q`, part, text))
	}
	const call = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
	checkReplays(t, Responses, closed(9, callItem("a", "{}"))+ended("completed", ""), []replayCase{
		{
			"encrypted, with a summary in parts",
			added(0, `"type":"reasoning","id":"rs_1","encrypted_content":"early"`) + summary(0, "H") + summary(0, "mm") + summary(1, "é") + closed(0, `"type":"reasoning","encrypted_content":"SECRET"`),
			`{"type":"reasoning","summary":[{"type":"summary_text","text":"Hmm"},{"type":"summary_text","text":"é"}],"encrypted_content":"SECRET"},` + call,
		},
		{"in the open", piece(0, "reasoning_text", "Hmm"), `{"type":"reasoning","content":[{"type":"reasoning_text","text":"Hmm"}],"summary":[]},` + call},
		{"only a summary", summary(0, "Hmm"), `[{"type":"message","role":"user","content":"Hello."},` + call},
		{
			"phases",
			piece(0, "output_text", "So") + closed(0, `"type":"message","phase":"commentary"`) + closed(1, `"type":"reasoning","encrypted_content":"SECRET"`) +
				added(2, `"type":"message","phase":"final_answer"`) + piece(2, "output_text", "Yes"),
			`{"type":"message","role":"assistant","phase":"commentary","content":"So"},{"type":"reasoning","summary":[],"encrypted_content":"SECRET"},` +
				`{"type":"message","role":"assistant","phase":"final_answer","content":"Yes"},` + call,
		},
	})
}

func TestALimitThatTheServerHides(t *testing.T) {
	for _, arguments := range []string{`{"n"`, ""} {
		stream := closed(0, callItem("a", arguments)) + ended("completed", `"usage":{"input_tokens":5,"output_tokens":20}`)
		for limit, want := range map[int]event.Finish{20: event.FinishLength, 21: event.FinishCalls, 0: event.FinishCalls} {
			request := helloTo("llamacpp", Responses)
			request.MaxOutput = limit
			if got := ask(t, start(t, streaming(stream)), request); got.Finish != want || got.Calls[0].Cut != (want == event.FinishLength) {
				t.Errorf("with a limit of %d, got %+v", limit, got.Reply)
			}
		}
	}
}
