package connection

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTraitsComeFromTheFileThenTheCatalogue(t *testing.T) {
	r := newRig(t, `
[connections.openai.models.gpt-5-mini]
context_window = 32000
apply_patch = false
price = { input = 1, output = 2, cache_read = 0 }
[connections.work]
base_url = "$URL"
images = false
models."a/b" = { max_output_tokens = 99, images = true }`)
	for model, want := range map[string]string{
		"openai/gpt-5":             "window=400000 in=272000 out=64000 textOnly=false patches=true price=1.25/10/0.125/1.25 levels=[minimal low medium high].",
		"openai/gpt-5-mini":        "window=32000 in=0 out=16000 textOnly=false patches=false price=1/2/0/1",
		"openai/unheard-of":        "window=0 in=0 out=0 textOnly=false patches=false price=unknown levels=[].",
		"deepseek/deepseek-v4-pro": "window=1000000 in=0 out=64000 textOnly=true",
		"work/openai/gpt-5":        "window=400000 in=272000 out=64000 textOnly=true patches=true price=unknown",
		"work/a/b":                 "out=99 textOnly=false",
		"vllm/any":                 "price=0/0/0/0",
	} {
		r.want(describe(r.route(model)), want)
	}
	if plain, unknown := r.ThoughtLevels("openai/gpt-4o"), r.ThoughtLevels("work/any"); plain == nil || len(plain) > 0 || unknown != nil {
		t.Errorf("no levels are %#v, and unknown ones %#v", plain, unknown)
	}
	r.want(r.route("vllm/any").FirstTokenTimeout, localFirstTokenTimeout.String())
}

func TestOnlyAChangedConnectionGetsANewClientAndRevision(t *testing.T) {
	r := newRig(t, "")
	xai, groq := r.route("xai/m"), r.route("groq/m")
	r.write("[connections.xai]\nstall_timeout_seconds = 7\none_hour_cache = true")
	_, err := r.Login(t.Context(), "groq", []byte("new-key"))
	r.check(err)
	if now := r.route("xai/m"); now.Client == xai.Client || now.Revision == xai.Revision || now.StallTimeout != 7*time.Second || !now.OneHourCache {
		t.Errorf("xai did not change: %+v", now)
	}
	if now := r.route("groq/m"); now.Client != groq.Client || now.Revision != groq.Revision || now.APIKey != "new-key" {
		t.Errorf("more than the key of groq changed: %+v", now)
	}
}

func TestServersTellTheirWindows(t *testing.T) {
	r := newRig(t, "[connections.vllm.models.narrowed]\ncontext_window = 1000")
	r.serve("/llamacpp/v1/models", `{"models":[{"name":"a.gguf"}],"data":[{"id":"a.gguf","meta":{"n_ctx_train":131072}},{"id":"b c","status":{"value":"loaded"}}]}`)
	r.serve("/llamacpp/props", `{"default_generation_settings":{"n_ctx":4096},"modalities":{"vision":false}}`)
	r.serve("/llamacpp/props?autoload=false&model=b+c", `{"default_generation_settings":{"n_ctx":2048}}`)
	r.serve("/vllm/v1/models", `{"data":[{"id":"odd","max_model_len":"many"},{"id":"m","max_model_len":32768},{"id":"narrowed","max_model_len":32768}]}`)
	r.serve("/lmstudio/api/v0/models", `{"data":[{"id":"m","type":"llm","max_context_length":131072,"loaded_context_length":8192},{"id":"idle","type":"vlm","max_context_length":131072}]}`)
	r.serve("/mistral/v1/models", `{"data":[{"id":"codestral-2508","aliases":["codestral-latest"],"max_context_length":256000,"capabilities":{"vision":false}}]}`)
	r.serve("/anthropic/v1/models?limit=1000", `{"data":[{"id":"claude-sonnet-4-6","max_input_tokens":1000000,"max_tokens":64000}]}`)
	r.serve("/openrouter/v1/models", `{"data":[{"id":"a/b","context_length":9000,"architecture":{"input_modalities":["text"]},"pricing":{"prompt":"0.000002","completion":"0.000008"}},
		{"id":"a/auto","pricing":{"prompt":"-1","completion":"-1"}}]}`)
	r.serve("/groq/v1/models", `<html>`)
	for model, want := range map[string]string{
		"llamacpp/any-name":           "window=4096 in=0 out=0 textOnly=true",
		"llamacpp/b c":                "window=2048 ",
		"vllm/m":                      "window=32768 ",
		"vllm/narrowed":               "window=1000 ",
		"lmstudio/m":                  "window=8192 in=0 out=0 textOnly=true",
		"lmstudio/idle":               "window=0 in=0 out=0 textOnly=false",
		"mistral/codestral-latest":    "window=256000 in=0 out=4096 textOnly=true",
		"anthropic/claude-sonnet-4-6": "window=1000000 in=0 out=64000 textOnly=false patches=false price=3/15/0.3/3.75",
		"openrouter/a/b":              "window=9000 in=0 out=0 textOnly=true patches=false price=2/8/2/2",
		"openrouter/a/auto":           "price=unknown",
		"groq/any":                    "window=0 ",
	} {
		r.route(model)
		r.background.Wait()
		r.want(describe(r.route(model)), want)
	}
}

func TestOllamaTellsItsWindowOnceTheModelIsLoaded(t *testing.T) {
	r := newRig(t, "")
	r.serve("/ollama/api/tags", `{"models":[{"name":"qwen:latest","context_length":262144}]}`)
	loaded := func(models string) int {
		r.serve("/ollama/api/ps", `{"models":[`+models+`]}`)
		r.age("ollama")
		return r.route("ollama/qwen").Window
	}
	r.want(fmt.Sprint(loaded(""), loaded(`{"name":"qwen:latest","context_length":4096}`), loaded("")), "0 4096 4096")
	r.want(r.ListAdvice(t.Context(), "ollama/qwen"), "OLLAMA_CONTEXT_LENGTH=64000")
	r.want(loaded(`{"name":"qwen:latest","context_length":65536}`), "65536")
	if advice := r.ListAdvice(t.Context(), "ollama/qwen"); len(advice) > 0 {
		t.Error(advice)
	}
}

func TestAServerThatHangsIsWaitedForOnceAtMost(t *testing.T) {
	r := newRig(t, "")
	r.change(func() { r.hang = true })
	for _, name := range []string{"mistral", "vllm"} {
		r.route(name + "/m")
		l, _ := r.named(name)
		if p := l.lastProbe(); p.running == nil || p.slow != l.Local {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestTheDefaultIsAKeysProviderOrElseARunningServer(t *testing.T) {
	r := newRig(t, "[connections.cloud]\nprovider = 'anthropic'\nbase_url = '$URL'\napi_key_env = 'CLOUD_KEY'", "CLOUD_KEY=k")
	r.serve("/vllm/v1/models", `{"status":"some other program"}`)
	r.serve("/ollama/api/tags", `{"models":[{"name":"nomic-embed-text"},{"name":"e5","details":{"family":"bert"}}]}`)
	_, err := r.Route(t.Context(), "")
	if _, ok := errors.AsType[*LoginNeeded](err); !ok {
		t.Errorf("got %v", err)
	}
	r.serve("/lmstudio/api/v0/models", `{"data":[{"id":"idle"},{"id":"e5","type":"embeddings","state":"loaded"},{"id":"warm","state":"loaded"}]}`)
	r.want(r.route("").Name(), "lmstudio/warm")
	r.want(r.Offer("xai/mine"), "[xai/mine lmstudio/idle lmstudio/warm]")
	t.Setenv("MISTRAL_API_KEY", "k")
	r.want(r.KnownDefault(), "mistral/mistral-medium-latest MISTRAL_API_KEY is set")
	r.write(`model = "xai/mine"`)
	r.want(r.KnownDefault(), "{xai/mine  }")
}

func TestThePickerIsShort(t *testing.T) {
	r := newRig(t, `connections.openrouter.models."my/favourite" = {}`, "OPENROUTER_API_KEY=k", "OPENAI_API_KEY=k", "ACPD_MODEL=openai/own")
	offer := r.Offer("")
	if len(offer) < 10 || len(offer) > 30 || !slices.Contains(offer, "openrouter/my/favourite") || !slices.Contains(offer, "openrouter/anthropic/claude-sonnet-5.6") ||
		slices.Contains(offer, "openai/gpt-5") { // whose base URL leads to something else, judging by the default
		t.Errorf("got %d: %v", len(offer), offer)
	}
}

func TestTheFastModelStaysWithItsProvider(t *testing.T) {
	r := newRig(t, "")
	fast := func(model string) string {
		route, _, err := r.FastRoute(t.Context(), model)
		r.check(err)
		return strings.Trim(route.Name(), "/")
	}
	for model, want := range map[string]string{
		"anthropic/claude-opus-5":            "anthropic/claude-haiku-5-5",
		"openai/gpt-5-nano":                  "openai/gpt-5-nano",
		"openrouter/anthropic/claude-opus-5": "openrouter/anthropic/claude-haiku-5.5",
		"mistral/mistral-large-latest":       "mistral/mistral-small-latest",
		"openrouter/qwen/qwen3-coder":        "",
		"anthropic/anthropic.claude-opus-5":  "",
		"openai/own":                         "",
		"ollama/qwen":                        "",
	} {
		if got := fast(model); got != want {
			t.Errorf("%s: got %q", model, got)
		}
	}
	r.write("fast_model = 'groq/small'\nconnections.ollama.fast_model = 'org/tiny'")
	r.want(fast("openai/gpt-5")+" "+fast("ollama/qwen"), "groq/small ollama/org/tiny")
}

func TestASpendingLimitWaitsForAPriceThatOnlyTheServerHas(t *testing.T) {
	for file, flag := range map[string]float64{"max_cost = 1": 0, "": 1} {
		r := newRig(t, file)
		r.options.MaxCost = flag
		r.serve("/openrouter/v1/models", `{"data":[{"id":"acme/new","pricing":{"prompt":"0.000002","completion":"0.000008"}}]}`)
		r.want(formatPrice(r.route("openrouter/acme/new").Price), "2/8/2/2")
	}
}

func TestNothingElseWaitsForAPrice(t *testing.T) {
	for _, c := range []struct{ file, model string }{
		{"", "openrouter/acme/new"},
		{"max_cost = 1", "openrouter/anthropic/claude-opus-5"},
		{"max_cost = 1", "groq/new"},
	} {
		r := newRig(t, c.file)
		r.change(func() { r.hang = true })
		if l, _ := r.named(r.route(c.model).Connection); l.lastProbe().running == nil {
			t.Errorf("%+v waited", c)
		}
	}
}

func TestATableWithoutAURLLacksThatAndNoKey(t *testing.T) {
	r := newRig(t, "connections.work.models.m = {}\nconnections.azure = {}")
	reports, err := r.Survey(t.Context())
	r.check(err)
	for _, report := range reports[len(reports)-2:] {
		r.want(fmt.Sprintln(report.Key, report.Models, report.Err), `none [] connection "`+report.Name+`": it has no http`)
	}
	r.want(r.login("work", ""), "set its base_url")
	if offer := r.Offer(""); len(offer) > 0 {
		t.Errorf("the picker has %v", offer)
	}
}
