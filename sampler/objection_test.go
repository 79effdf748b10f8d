package sampler

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"acpd/event"
)

func newPatchRequest(provider, dialect, model string) Request {
	request := helloTo(provider, dialect)
	request.Route.Model, request.CacheKey, request.MaxOutput = model, "s1", 64000
	request.Tools = append(request.Tools, event.ToolSpec{Name: patchTool, Description: "Patches.", Schema: json.RawMessage(`{"properties":{"input":{"type":"string"}}}`)})
	return request
}

func TestRejectedFieldIsOmitted(t *testing.T) {
	gpt, claude := newPatchRequest("openai", Responses, "gpt-6.2-sol"), newPatchRequest("anthropic", Messages, "claude-opus-5-6")
	claude.Route.OneHourCache = true
	mistral := newPatchRequest("mistral", Chat, "mistral-large-4")
	mistral.ThoughtLevel = "none"
	answers := map[string]string{Chat: says("Hi") + done, Responses: ended("completed", ""), Messages: stops("end_turn")}
	for _, test := range []struct {
		request              Request
		field, message, kept string
		requestCount         int // for two samples
	}{
		{gpt, `"verbosity":"low"`, `{"error":{"message":"Unsupported value: 'low'. Supported values are: 'medium'.","param":"text.verbosity"}}`, `"effort":"medium"`, 3},
		{gpt, `"type":"custom"`, `Invalid value: 'custom'. Supported values are: 'function'.`, `"name":"apply_patch"`, 3},
		{gpt, `"effort":"medium"`, `Unsupported parameter: 'reasoning.effort' is not supported with this model.`, `"verbosity"`, 3},
		{gpt, `"prompt_cache_key":"s1"`, `Unknown parameter: 'prompt_cache_key'.`, `"custom"`, 3},
		{claude, `"eager_input_streaming":true`, `tools.0.custom.eager_input_streaming: Extra inputs are not permitted`, `"summarized"`, 3},
		{claude, `"ttl":"1h"`, `system.0.cache_control.ephemeral.ttl: Extra inputs are not permitted`, `"ephemeral"`, 3},
		{claude, `"display"`, `thinking.adaptive.display: Extra inputs are not permitted`, `"adaptive"`, 3},
		{claude, `"adaptive"`, `thinking: Input tag 'adaptive' does not match any of the expected tags`, `"eager_input_streaming"`, 3},
		{newPatchRequest("gemini", Chat, "gemini-4-argon"), `"include_thoughts":true`, "Expected one of either `reasoning_effort` or custom `thinking_config`; found both.", `"tools"`, 3},
		{mistral, `"reasoning_effort":"none"`, `reasoning_effort none is not supported for this model, supported values: [high, low, medium]`, `"reasoning_effort":"low"`, 3},
		// A lower output limit is not remembered: the account may get more credit.
		{newPatchRequest("openrouter", Chat, "m"), `64000`, `{"error":{"code":402,"message":"Add credits. You requested up to 64000 tokens, but can only afford 3920."}}`, `"max_tokens":3920`, 4},
		{newPatchRequest("groq", Chat, "m"), `64000`, `Request too large for m on tokens per minute (TPM): Limit 8000, Requested 68000`, `_tokens":4000`, 4},
	} {
		var bodies []string
		client := objects(test.field, test.message, answers[test.request.Route.Dialect], &bodies)
		if strings.Contains(test.message, `"code":402`) {
			client = replaceStatus(client, http.StatusBadRequest, http.StatusPaymentRequired)
		}
		handle := start(t, client)
		first, second := ask(t, handle, test.request), ask(t, handle, test.request)
		if first.err != nil || second.err != nil || len(bodies) != test.requestCount || !strings.Contains(bodies[1], test.kept) || bodies[len(bodies)-1] != bodies[1] {
			t.Errorf("%s: got %v and %v after\n%s", test.field, first.err, second.err, strings.Join(bodies, "\n"))
		}
	}
}

func replaceStatus(client *http.Client, oldStatus, newStatus int) *http.Client {
	return &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		response, err := client.Transport.RoundTrip(r)
		if err == nil && response.StatusCode == oldStatus {
			response.StatusCode = newStatus
		}
		return response, err
	})}
}

func TestCacheKeyIsSent(t *testing.T) {
	for _, test := range []struct{ provider, dialect, header, field string }{
		{"xai", Chat, "X-Grok-Conv-Id", ""},
		{"xai", Responses, "", `"prompt_cache_key":"s1"`},
		{"openrouter", Chat, "X-Session-Id", ""},
		{"openrouter", Responses, "X-Session-Id", ""},
	} {
		client := &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			if test.header != "" && r.Header.Get(test.header) != "s1" || !strings.Contains(string(body), test.field) {
				t.Errorf("%+v: sent %v and %s", test, r.Header, body)
			}
			return canned(http.StatusBadRequest, "", "No.", 64).Transport.RoundTrip(r)
		})}
		if failure := ask(t, start(t, client), sampleRequest(test.provider, test.dialect)).failure(t); failure.Status != http.StatusBadRequest {
			t.Errorf("%+v: got %v", test, failure)
		}
	}
}
