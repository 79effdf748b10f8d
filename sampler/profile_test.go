package sampler

import (
	"encoding/json"
	"strings"
	"testing"

	"acpd/event"
)

// options returns what a request holds between its model and its tools.
func options(t *testing.T, request Request) string {
	t.Helper()
	_, rest, _ := strings.Cut(encoded(t, request), `"stream":true,`)
	rest, _, _ = strings.Cut(rest, `"tools"`)
	return strings.TrimSuffix(strings.Replace(rest, `"stream_options":{"include_usage":true}`, "usage", 1), ",")
}

func TestChatOptionsOfEachProvider(t *testing.T) {
	const effort = `"reasoning_effort":"low"`
	const plain, usual, newer = `usage,` + effort, `usage,"max_tokens":9000,` + effort, `usage,"max_completion_tokens":9000,` + effort
	want := map[string]string{
		"unknown": plain, "openai": plain, "vllm": plain, "azure": newer, "groq": newer,
		"anthropic": usual, "xai": usual, "ollama": usual, "llamacpp": usual, "lmstudio": usual,
		"gemini":     `usage,"max_tokens":9000,"extra_body":{"google":{"thinking_config":{"include_thoughts":true,"thinking_level":"low"}}}`,
		"deepseek":   usual + `,"thinking":{"type":"enabled"}`,
		"openrouter": `usage,"max_tokens":9000,"reasoning":{"effort":"low"}`,
		"mistral":    `"max_tokens":9000,"reasoning_effort":"high","prompt_cache_key":"s1"`,
	}
	for _, provider := range append(Providers(), "unknown") {
		if got := options(t, sampleRequest(provider, Chat)); got != want[provider] {
			t.Errorf("%s: got %s, want %s", provider, got, want[provider])
		}
	}
	request := sampleRequest("openai", Chat)
	request.Route.BaseURL = "https://api.openai.com/v1" // only encoded, never sent
	if got := options(t, request); got != newer+`,"prompt_cache_key":"s1"` {
		t.Errorf("OpenAI itself got %s", got)
	}
}

func TestEffort(t *testing.T) {
	for _, test := range []struct {
		provider, dialect, level string
		levels                   []string
		want                     string
	}{
		{"", Chat, "max", nil, `usage,"reasoning_effort":"max"`},
		{"", Chat, "max", []string{"low", "high"}, `usage,"reasoning_effort":"high"`},
		{"", Chat, "medium", []string{"low", "high"}, `usage,"reasoning_effort":"high"`},
		{"", Chat, "none", []string{"high", "low"}, `usage,"reasoning_effort":"low"`},
		{"", Chat, "high", []string{}, `usage`},
		{"", Chat, "", []string{"low"}, `usage`},
		{"deepseek", Chat, "none", []string{"low", "high"}, `usage,"thinking":{"type":"disabled"}`},
		{"openai", Responses, "high", []string{}, `"store":false`},
		{"openai", Responses, "", nil, `"store":false,"include":["reasoning.encrypted_content"]`},
		{"openai", Responses, "", []string{"low"}, `"store":false,"include":["reasoning.encrypted_content"],"reasoning":{"summary":"auto"}`},
		{"openai", Responses, "none", nil, `"store":false,"include":["reasoning.encrypted_content"],"reasoning":{"effort":"none"}`},
		{"anthropic", Messages, "high", []string{}, `"max_tokens":8192`},
	} {
		request := helloTo(test.provider, test.dialect)
		request.ThoughtLevel, request.Route.ThoughtLevels = test.level, test.levels
		if got := options(t, request); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestOutputLimit(t *testing.T) {
	for _, test := range []struct{ asked, models, window, want int }{
		{0, 0, 0, 8192}, {0, 4096, 0, 4096}, {0, 128000, 1e6, 32000}, {0, 0, 4096, 1024}, {50000, 0, 0, 50000}, {50000, 4096, 0, 4096},
	} {
		request := helloTo("", Messages)
		request.MaxOutput, request.Route.MaxOutput, request.Route.Window = test.asked, test.models, test.window
		if got := parse[map[string]any](t, encoded(t, request))["max_tokens"]; got != float64(test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestOpenRouterMarksOnlyClaude(t *testing.T) {
	for model, want := range map[string]int{"anthropic/claude-sonnet-5": 3, "~anthropic/claude-opus-latest": 3, "openai/gpt-5": 0} {
		request := sampleRequest("openrouter", Chat)
		request.Route.Model = model
		if got := encoded(t, request); strings.Count(got, "cache_control") != want {
			t.Errorf("want %d marks in %s", want, got)
		}
	}
}

func TestSchemas(t *testing.T) {
	property := func(schema string) string { return `{"type":"object","properties":{"p":` + schema + `}}` }
	const rich = `{"properties":{"z":{"$ref":"#/$defs/a"},"a":true},"type":"object","$defs":{"a":{"const":1}}}`
	for _, test := range []struct{ provider, schema, want string }{
		{"", rich, rich},
		{"", ``, `{"type":"object","properties":{}}`},
		{"", `{"oneOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}}}]}`, `{"properties":{"a":{},"b":{}},"type":"object"}`},
		{"", `{"required":["b"],"allOf":[{"properties":{"a":{}},"required":["a"]}]}`, `{"required":["a","b"],"properties":{"a":{}},"type":"object"}`},
		{"", `{"$ref":"#"}`, `{"type":"object","properties":{}}`},
		{"gemini", `{"$schema":"x","properties":{"p":{"$ref":"#/$defs/a"}},"required":["gone"],"additionalProperties":false,"$defs":{"a":{"const":"x"}}}`, property(`{"type":"string","enum":["x"]}`)},
		{"gemini", property(`{"type":"array"}`), property(`{"type":"array","items":{"type":"string"}}`)},
		{"gemini", property(`{"items":{"type":["null","integer"],"enum":[1]}}`), property(`{"type":"array","items":{"type":"integer"}}`)},
		{"gemini", property(`{"type":"string","format":"uri","properties":{}}`), property(`{"type":"string"}`)},
		{"gemini", property(`{"description":"d","anyOf":[{"type":"null"},{"type":"number","minimum":1}]}`), property(`{"type":"number","description":"d","minimum":1}`)},
	} {
		got := functionOf(event.ToolSpec{Schema: json.RawMessage(test.schema)}, profileOf(Route{Provider: test.provider})).Parameters
		if string(got) != test.want {
			t.Errorf("%s\ngot  %s\nwant %s", test.schema, got, test.want)
		}
	}
	tree := `{"properties":{` + strings.Repeat(`"a":{"$ref":"#"},`, 9) + `"b":{"$ref":"#"}}}`
	if got := functionOf(event.ToolSpec{Schema: json.RawMessage(tree)}, profile{simpleSchemas: true}).Parameters; len(got) > 1<<16 || strings.Contains(string(got), "$ref") {
		t.Errorf("a schema that holds itself became %d bytes: %.200s", len(got), got)
	}
}

func TestExtraBody(t *testing.T) {
	request := hello()
	request.Route.ExtraBody = parse[map[string]json.RawMessage](t, `{"top_k": 4, "stream": null, "absent": null, "model": "n", "stream_options": {"more": [1, null], "less": null}}`)
	wantBody(t, request, `{"top_k":4,"model":"n","stream_options":{"more":[1,null],"include_usage":true},"messages":[{"role":"user","content":"Hello."}]}`)
}
