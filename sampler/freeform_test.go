package sampler

import (
	"strings"
	"testing"
)

func TestFreeformPatchRoundTrip(t *testing.T) {
	const item = `"type":"custom_tool_call","call_id":"a","name":"apply_patch"`
	fragments := added(0, item) + piece(0, "custom_tool_call_input", "*** \"é") + piece(0, "custom_tool_call_input", "\n+x")
	completeItem := item + `,"input":"*** \"é\n+x"`
	request := newPatchRequest("openai", Responses, "gpt-6.2-sol")
	for _, stream := range []string{
		fragments + ended("completed", ""),
		fragments + on(0, "custom_tool_call_input.done", `"input":"*** \"é\n+x"`) + closed(0, completeItem) + ended("completed", ""),
		ended("completed", `"output":[{`+completeItem+`}]`),
	} {
		h := ask(t, start(t, streaming(stream)), request)
		if outline := h.outline(); outline != `tool_calls a:apply_patch{"input":"*** \"é\n+x"}` {
			t.Fatalf("got %s", outline)
		}
		body := encoded(t, h.continuing(request))
		for _, expected := range []string{`{"type":"custom","name":"apply_patch","description":"Patches."}`, completeItem, `{"type":"custom_tool_call_output","call_id":"a","output":"Done."}`} {
			if !strings.Contains(body, expected) {
				t.Errorf("%s is missing in %s", expected, body)
			}
		}
	}
	if h := ask(t, start(t, streaming(fragments+closed(0, completeItem)+ended("incomplete", ""))), request); !h.Calls[0].Cut {
		t.Errorf("a truncated patch is not marked as cut: %+v", h.Calls)
	}
	if body := encoded(t, newPatchRequest("openai", Responses, "gpt-4.1")); strings.Contains(body, "custom") || strings.Contains(body, "verbosity") {
		t.Errorf("GPT-4.1 got %s", body)
	}
}
