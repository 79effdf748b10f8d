package sampler

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strings"
	"testing"

	"acpd/event"
)

// streamCase is a stream, and the [heard.outline] of what comes of it.
type streamCase struct{ name, stream, want string }

func (h heard) outline() string {
	if failure, ok := errors.AsType[*Error](h.err); ok {
		return string(failure.Class) + ": " + failure.Message
	}
	words := []string{string(h.Finish)}
	if h.thought != "" {
		words = append(words, "("+h.thought+")")
	}
	if h.text != "" {
		words = append(words, `"`+h.text+`"`)
	}
	for _, call := range h.Calls {
		word := call.WireID + ":" + call.Name + call.Arguments
		if call.Cut {
			word += "(cut)"
		}
		words = append(words, word)
	}
	if h.Doubtful {
		words = append(words, "doubtful")
	}
	return strings.Join(words, " ")
}

func checkStreams(t *testing.T, dialect string, tests []streamCase) {
	for _, test := range tests {
		for _, size := range []int{1, 1 << 20} {
			if got := firstAttempt(t, canned(http.StatusOK, eventStreamType, test.stream, size), helloTo("", dialect)).outline(); got != test.want {
				t.Errorf("%s, in reads of %d: got %s, want %s", test.name, size, got, test.want)
			}
		}
	}
}

// fuzzDecoder checks that any stream gives a reply or an [*Error], however it
// is split, and that the reply can be sent back.
func fuzzDecoder(f *testing.F, dialect string, seeds []streamCase) {
	for _, seed := range seeds {
		f.Add(seed.stream, uint8(2))
	}
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		request := helloTo("", dialect)
		whole := firstAttempt(t, streaming(stream), request)
		split := firstAttempt(t, canned(http.StatusOK, eventStreamType, stream, int(size)+1), request)
		if whole.outline() != split.outline() || string(whole.Echo) != string(split.Echo) {
			t.Fatalf("whole: %s\nsplit: %s", whole.outline(), split.outline())
		}
		if whole.err != nil {
			_ = whole.failure(t)
			return
		}
		for i := range whole.Calls {
			whole.Calls[i].Arguments = "{}" // as the view mends them
		}
		if body := encoded(t, whole.continuing(request)); !json.Valid([]byte(body)) {
			t.Fatalf("the next request is %s", body)
		}
	})
}

func FuzzChat(f *testing.F) {
	fuzzDecoder(f, Chat, []streamCase{
		{stream: says("<think>a</think>", "b", "c") + finish("stop") + data(`{"usage":{"prompt_tokens":9,"cost":1}}`) + done},
		{stream: delta(`{"reasoning_details":[{"type":"reasoning.text","text":"a","signature":"s"}]}`) + calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`) + finish("length")},
		{stream: delta(`{"content":[{"type":"thinking","thinking":[{"text":"a"}]}]}`) + `error: {"message":"No"}`},
	})
}

// replayCase is a stream, and what the next request must hold.
type replayCase struct{ name, stream, want string }

// checkReplays also checks that no other model or dialect sees the thought "Hmm" or the seal "SECRET".
func checkReplays(t *testing.T, dialect, ending string, tests []replayCase) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			request := helloTo("", dialect)
			h := ask(t, start(t, streaming(test.stream+ending)), request)
			h.Echo = stored(t, event.Replied{Echo: h.Echo}).Echo
			next := h.continuing(request)
			if got := encoded(t, next); !strings.Contains(got, test.want) || strings.Contains(string(h.Echo), "Hmm") {
				t.Errorf("got  %s\nwant %s\necho %s", got, test.want, h.Echo)
			}
			for _, other := range []string{Chat, Responses, Messages} {
				elsewhere := next
				if elsewhere.Route.Dialect = other; other == dialect {
					elsewhere.Route.Model = "other"
				}
				if got := encoded(t, elsewhere); strings.Contains(got, "Hmm") || strings.Contains(got, "SECRET") {
					t.Errorf("%s got %s", other, got)
				}
			}
		})
	}
}

// sampleRequest has one of everything.
func sampleRequest(provider, dialect string) Request {
	image := event.Image("image/png", []byte("\x89PNG"))
	request := helloTo(provider, dialect)
	request.System, request.ThoughtLevel, request.MaxOutput, request.CacheKey = "Be brief.", "low", 9000, "s1"
	request.Messages = append(request.Messages,
		Message{Role: Assistant, Content: texts("Well."), Calls: []event.Call{{WireID: "a", Name: "f", Arguments: `{"n": 1}`}, {WireID: "b", Name: "f", Arguments: "{}"}}},
		Message{Role: Tool, Answers: "a", Content: []event.Content{image}},
		Message{Role: Tool, Answers: "b", Content: texts("No."), Failed: true},
		Message{Role: User, Content: append(texts("", "See:"), image)})
	return request
}

func wantBody(t *testing.T, request Request, want string) {
	t.Helper()
	if got, want := encoded(t, request), strings.NewReplacer("\n", "", "\t", "").Replace(want); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestBlockRepliesAreBounded(t *testing.T) {
	quarter := strings.Repeat("x", maxReply/4)
	for _, test := range []struct{ dialect, stream string }{
		{Responses, strings.Repeat(piece(0, "output_text", quarter), 5)},
		{Responses, strings.Repeat(added(0, `"type":"reasoning"`), maxReply/itemSize+1)},
		{Messages, strings.Repeat(thinks(0, "", quarter), 5)},
		{Messages, uses(0, "a", "") + strings.Repeat(extends(0, "partial_json", quarter), 5)},
	} {
		if got := ask(t, start(t, streaming(test.stream)), helloTo("", test.dialect)).failure(t); !strings.Contains(got.Error(), "larger than 8 MiB") {
			t.Errorf("%.60s: got %v", test.stream, got)
		}
	}
}

func TestUsageAndCost(t *testing.T) {
	chat := func(usage string) string {
		return data(`{"usage":{"prompt_tokens":100,"completion_tokens":10,`+usage+`}}`) + done
	}
	messages := func(last string) string {
		return data(`{"type":"message_start","message":{"usage":{"input_tokens":50,"cache_read_input_tokens":30,"cache_creation_input_tokens":20,"output_tokens":1}}}`) +
			data(`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":10`+last+`}}`)
	}
	const details = `_tokens_details":{"cached_tokens":30,"cache_write_tokens":20}`
	plain, cached := event.Usage{Input: 100, Output: 10}, event.Usage{Input: 100, Cached: 30, CacheWritten: 20, Output: 10}
	for _, test := range []struct {
		name, dialect, stream string
		usage                 event.Usage
		cost                  float64
	}{
		{"xAI's own figure", Chat, chat(`"cost_in_usd_ticks":37756000`), plain, 0.0037756},
		{"thought in the output", Chat, chat(`"total_tokens":110,"completion_tokens_details":{"reasoning_tokens":5}`), plain, 200},
		{"thought beside the output", Chat, chat(`"total_tokens":115,"completion_tokens_details":{"reasoning_tokens":5}`), plain, 250},
		{"cache", Chat, chat(`"prompt` + details), cached, 193},
		{"the router's figure", Chat, chat(`"cost":0.5,"cost_details":{"upstream_inference_cost":0.5}`), plain, 0.5},
		{"a free model", Chat, chat(`"cost":0`), plain, 0},
		{"the user's own key", Chat, chat(`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}`), plain, 0.75},
		{"only the router's fee", Chat, chat(`"cost":0,"is_byok":true,"cost_details":{"upstream_inference_cost":null}`), plain, 200},
		{"free in Responses", Responses, ended("completed", `"usage":{"input_tokens":100,"output_tokens":10,"cost":0}`), plain, 0},
		{"free in Messages", Messages, messages(`,"cost":0`), cached, 0},
		{"a cost in another form", Chat, chat(`"cost":{"total_cost":1}`), plain, 200},
		{"Responses", Responses, ended("completed", `"usage":{"input_tokens":100,"output_tokens":10,"input`+details+`}`), cached, 193},
		{"figures left out", Messages, messages(`,"input_tokens":null`), cached, 193},
		{"figures zeroed", Messages, messages(`,"input_tokens":0,"cache_read_input_tokens":0,"cache_creation_input_tokens":0`), cached, 193},
		{"figures replaced", Messages, messages(`,"input_tokens":100,"cache_read_input_tokens":0,"cache_creation_input_tokens":0`), plain, 200},
	} {
		request := helloTo("", test.dialect)
		request.Route.Price = &Price{Input: 1e6, Output: 10e6, CacheRead: 0.1e6, CacheWrite: 2e6}
		if got := ask(t, start(t, streaming(test.stream)), request); got.Usage != test.usage || math.Abs(got.Cost-test.cost) > 1e-9 {
			t.Errorf("%s: got %+v for %v, %v", test.name, got.Usage, got.Cost, got.err)
		}
	}
}
