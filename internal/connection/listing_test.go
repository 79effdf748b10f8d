package connection

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"acpd/sampler"
)

// formatList returns a server's answer to /models that holds ids.
func formatList(ids ...string) string {
	return `{"data":[{"id":"` + strings.Join(ids, `"},{"id":"`) + `"}]}`
}

// restart replaces the rig's manager with a new one that has the same home directory.
func (r *rig) restart() {
	r.Close()
	r.Manager = New(r.t.Context(), r.options)
	r.t.Cleanup(r.Close)
}

func TestCachedListOverrulesCatalogueAfterRestart(t *testing.T) {
	r := newRig(t, "", "ANTHROPIC_API_KEY=secret-key")
	r.serve("/anthropic/v1/models?limit=1000", `{"has_more":true,"last_id":"claude-haiku-4-5-20251001","data":[
		{"id":"claude-haiku-4-5-20251001","capabilities":{"thinking":{"supported":true,"types":{"enabled":{"supported":true}}}}}]}`)
	r.serve("/anthropic/v1/models?after_id=claude-haiku-4-5-20251001&limit=1000", `{"data":[{"id":"claude-sonnet-5-6","lifecycle":"retired"},
		{"id":"claude-sonnet-6","max_input_tokens":2000000,"max_tokens":100000,"capabilities":{"image_input":{"supported":false},
		"effort":{"supported":true,"low":{"supported":true},"xhigh":{"supported":true},"max":null},
		"thinking":{"supported":true,"types":{"adaptive":{"supported":true}}}}}]}`)
	r.Discover(t.Context())
	r.change(func() { r.hang = true })
	r.restart()

	r.want(r.KnownDefault(), "{anthropic/claude-sonnet-6 ANTHROPIC_API_KEY is set anthropic/claude-sonnet-5-6}")
	r.want(r.Offer(""), "[anthropic/claude-sonnet-6 anthropic/claude-haiku-4-5-20251001]")
	r.want(describe(r.route("")), "window=2000000 in=0 out=100000 textOnly=true patches=false price=3/15/0.3/3.75 levels=[low xhigh].")
	r.want(fmt.Sprintln(r.route("").ThinkingForm, r.route("anthropic/claude-haiku-4-5").ThinkingForm), "adaptive budget")
	r.want(r.ListAdvice(t.Context(), "anthropic/claude-sonnet-6"), "estimated at the rates of claude-sonnet-4-6")
	if availability := r.GetAvailability("anthropic/claude-haiku-4-5"); availability != Listed {
		t.Errorf("the alias of a listed snapshot has availability %v", availability)
	}

	path := filepath.Join(r.options.Home, "cache", "models", "anthropic.json")
	cached, err := os.ReadFile(path)
	if err != nil || strings.Contains(string(cached), "secret-key") {
		t.Fatalf("the cache is unreadable or holds the key: %v", err)
	}
	r.check(os.WriteFile(path, cached[:len(cached)/2], 0o600))
	r.restart()
	r.want(r.KnownDefault().Model, "claude-sonnet-5-6")

	r.check(os.WriteFile(path, cached, 0o600))
	t.Setenv("ANTHROPIC_BASE_URL", r.url+"/other")
	r.restart()
	r.want(r.KnownDefault().Model, "claude-sonnet-5-6")
}

func TestReplaceIfRetiredPrefersSuccessorThenCatalogueOrder(t *testing.T) {
	tomorrow := time.Now().AddDate(0, 0, 1).Format(time.DateOnly)
	for list, expected := range map[string]string{
		formatList("gpt-6.2-sol", "gpt-7-sol"):                                                "",
		formatList("gpt-8-astra", "gpt-6.1-sol", "gpt-7-sol"):                                 "openai/gpt-7-sol",
		formatList("gpt-5.5-pro", "gpt-4o", "gpt-6.1-terra"):                                  "openai/gpt-6.1-terra",
		formatList("text-embedding-9", "davinci-002", "gpt-8-new"):                            "openai/gpt-8-new",
		formatList("text-embedding-9"):                                                        "",
		`{"data":[{"id":"gpt-6.2-sol","shutdown_date":"2020-01-01"},{"id":"gpt-6.1-terra"}]}`: "openai/gpt-6.1-terra",
		`{"data":[{"id":"gpt-6.2-sol","shutdown_date":"` + tomorrow + `"},{"id":"gpt-4o"}]}`:  "",
		`{"data":[{"id":"gpt-4o"}],"has_more":true,"last_id":"gpt-4o"}`:                       "", // the second page fails
		`{"data":[]}`: "",
		``:            "",
	} {
		r := newRig(t, "", "OPENAI_API_KEY=k")
		r.serve("/openai/v1/models", list)
		if replacement := r.ReplaceIfRetired(t.Context(), "openai/gpt-6.2-sol"); replacement != expected {
			t.Errorf("list %s: got %q, expected %q", list, replacement, expected)
		}
	}
}

func TestFastModelFollowsServerList(t *testing.T) {
	for list, expected := range map[string]string{formatList("gpt-6.2-sol", "gpt-7-luna"): "gpt-7-luna", formatList("gpt-6.2-sol"): ""} {
		r := newRig(t, "", "OPENAI_API_KEY=k")
		r.serve("/openai/v1/models", list)
		r.Discover(t.Context())
		if route, _, err := r.FastRoute(t.Context(), "openai/gpt-6.2-sol"); route.Model != expected || err != nil {
			t.Errorf("list %s: got %q (%v), expected %q", list, route.Model, err, expected)
		}
	}
}

func TestOpenRouterListGivesTiersEffortsAndToolSupport(t *testing.T) {
	r := newRig(t, "", "OPENROUTER_API_KEY=k")
	r.serve("/openrouter/v1/models", `{"data":[{"id":"google/no-tools","supported_parameters":["seed"]},{"id":"x-ai/grok-5:batch"},
		{"id":"x-ai/grok-5","context_length":900000,"top_provider":{"max_completion_tokens":9000},"supported_parameters":["tools"],
		"reasoning":{"supported_efforts":["max","low",null]},"pricing":{"prompt":"0.000002","completion":"0.000008","overrides":[
		{"min_prompt_tokens":500000,"prompt":"0.000006"},{"utc_start":100,"prompt":"0"},{"min_prompt_tokens":200000,"prompt":"0.000004","completion":"0.000016"}]}}]}`)
	r.Discover(t.Context())
	r.restart()
	r.want(r.Offer(""), "[openrouter/x-ai/grok-5]")
	r.want(describe(r.route("")), "window=900000 in=0 out=9000 textOnly=false patches=false price=2/8/2/2,>200000:4/16/4/4,>500000:6/8/6/6 levels=[low max].")
}

func TestOllamaDefaultIsLocalAndSupportsTools(t *testing.T) {
	r := newRig(t, "")
	r.serve("/ollama/v1/models", formatList("gemma3:latest", "big:latest", "qwen:latest"))
	r.serve("/ollama/api/tags", `{"models":[{"name":"gemma3:latest","capabilities":["completion","vision"]},
		{"name":"big:latest","remote_host":"https://hosted.invalid","details":{"context_length":262144},"capabilities":["completion","tools","vision","thinking"]},
		{"name":"qwen:latest","details":{"context_length":262144},"capabilities":["completion","tools"]}]}`)
	r.want(r.route("").Name(), "ollama/qwen:latest")
	r.want(describe(r.route("")), "window=0 in=0 out=0 textOnly=true patches=false price=0/0/0/0")
	r.want(describe(r.route("ollama/big")), "window=262144 in=0 out=0 textOnly=false patches=false price=unknown")
	r.want(r.ListAdvice(t.Context(), "ollama/gemma3"), "gemma3 does not support tools")
	if offer := r.Offer(""); slices.Contains(offer, "ollama/gemma3:latest") || !slices.Contains(offer, "ollama/big:latest") {
		t.Errorf("the picker has %v", offer)
	}
}

func TestGPTWindowStopsAtSurchargeUnlessConfigured(t *testing.T) {
	r := newRig(t, "[connections.openai.models]\ngpt-6-sol.context_window = 1050000\ngpt-6-luna.max_input_tokens = 500000")
	r.want(describe(r.route("openai/gpt-5.6-sol")), "window=1050000 in=272000 out=64000 textOnly=false patches=true price=4/20/0.4/5,>272000:8/30/0.8/10 ")
	r.want(describe(r.route("openai/gpt-6-sol")), "in=922000 ")
	r.want(describe(r.route("openai/gpt-6-luna")), "in=500000 ")
}

func TestXAIUsesResponsesAndLongTimeouts(t *testing.T) {
	r := newRig(t, "")
	r.serve("/xai/v1/responses", "{}")
	if route := r.route("xai/grok-4.7"); route.Dialect != sampler.Responses || route.FirstTokenTimeout != xaiTimeout || route.StallTimeout != xaiTimeout {
		t.Errorf("got %+v", route)
	}
}
