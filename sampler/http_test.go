package sampler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAuthorize(t *testing.T) {
	for want, route := range map[string]Route{
		"a=1 map[Authorization:[Bearer k]]":                     {Dialect: Responses, APIKey: "k"},
		"a=1 map[Anthropic-Version:[2023-06-01] X-Api-Key:[k]]": {Dialect: Messages, APIKey: "k"},
		"a=1 map[Api-Key:[k]]":                                  {APIKey: "k", KeyHeader: "api-key"},
		"a=1 map[Authorization:[Bearer k] X-Team:[t]]":          {Dialect: Messages, Headers: map[string]string{"authorization": "Bearer k", "x-team": "t", "anthropic-version": ""}},
		"a=2&b=x%26y%3Dz map[]":                                 {Query: map[string]string{"a": "2", "b": "x&y=z"}},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://model.test/?a=1", nil)
		authorize(r, route)
		r.Header.Del("User-Agent")
		if got := fmt.Sprint(r.URL.RawQuery, " ", r.Header); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestHeadersAndQueryAreSecrets(t *testing.T) {
	request := hello()
	request.Route.Headers, request.Route.Query = map[string]string{"X-Proxy": "Bearer hunter2"}, map[string]string{"sig": "top secret"}
	if got := ask(t, start(t, canned(400, "", "hunter2, top secret, top+secret", 64)), request).failure(t); got.Message != "[redacted], [redacted], [redacted]" {
		t.Errorf("got %q", got.Message)
	}
	for _, headers := range []map[string]string{{"X-Proxy": "hunter2\nMore: 1"}, {"X-Proxy: hunter2": "1"}} {
		request.Route.Headers = headers
		if got := ask(t, start(t, streaming(done)), request).failure(t); got.Class != ClassFatal || strings.Contains(got.Error(), "hunter2") {
			t.Errorf("got %v", got)
		}
	}
}

func TestRedirects(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/away/", http.RedirectHandler(other.URL+"/?token=hunter2", http.StatusTemporaryRedirect))
	mux.Handle("/moved/", http.RedirectHandler("/v1/messages", http.StatusPermanentRedirect))
	mux.HandleFunc("/v1/messages", func(w http.ResponseWriter, r *http.Request) {
		send(w, writes(0, r.Header.Get("X-Api-Key"))+stops("end_turn"))
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	request, handle := helloTo("", Messages), start(t, server.Client())
	request.Route.BaseURL = server.URL + "/moved"
	if got := ask(t, handle, request); got.text != testKey {
		t.Errorf("on the same host, got %q, %v", got.text, got.err)
	}
	request.Route.BaseURL = server.URL + "/away"
	if got := ask(t, handle, request).failure(t); strayed.Load() || got.Class != ClassFatal || got.Message != "the provider redirects to "+other.URL {
		t.Errorf("got %v; the other host was asked: %v", got, strayed.Load())
	}
}

// wantsKey quotes the keys that it has seen, until it gets the right one.
func wantsKey(key, answer string, seen *[]string) *http.Client {
	return &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		*seen = append(*seen, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if slices.Contains(*seen, key) {
			return streaming(answer).Transport.RoundTrip(r)
		}
		return canned(http.StatusUnauthorized, "", strings.Join(*seen, " "), 64).Transport.RoundTrip(r)
	})}
}

func TestRenewingAKey(t *testing.T) {
	for _, test := range []struct {
		renewed  string
		err      error
		requests int
		want     string
	}{
		{"good\n", nil, 2, "<nil>"},
		{"also-bad", nil, 2, "[redacted] [redacted]; check the key"},
		{testKey, nil, 1, "check the key"},
		{"", errors.New("not signed in"), 1, "renewing the key failed: not signed in"},
	} {
		for name, try := range map[string]func(Request) error{
			"Sample": func(r Request) error { return ask(t, start(t, r.Route.Client), r).err },
			"Get":    func(r Request) error { _, err := Get(t.Context(), r.Route, "http://model.test/v1/models"); return err },
		} {
			var seen []string
			request, renewals := hello(), 0
			request.Route.Client = wantsKey("good", done, &seen)
			request.Route.RenewKey = func(context.Context) (string, error) { renewals++; return test.renewed, test.err }
			if got := fmt.Sprint(try(request)); !strings.Contains(got, test.want) || len(seen) != test.requests || renewals != 1 {
				t.Errorf("%s, renewed to %q: got %s after %d requests and %d renewals", name, test.renewed, got, len(seen), renewals)
			}
		}
	}
}

func TestRenewingVoidsWhatWasSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		request := hello()
		request.Route.RenewKey = func(context.Context) (string, error) { return "new", nil }
		p := serve(t, sends(says("The ")+data(`{"error":{"message":"Expired","code":401}}`)), sends(says("Yes.")+done))
		if got := ask(t, p.wired, request); got.text != "Yes." || len(got.retries) != 1 || got.retries[0].Wait != 0 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestGet(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{200, `{"data":[]}`, `{"data":[]}<nil>`},
		{404, `{"error":"No ` + testKey + `"}`, `connection "work": the provider answered 404 Not Found: No [redacted]; check`},
		{200, strings.Repeat("x", 33<<20), `connection "work": the answer is larger than 32 MiB`},
	} {
		route := hello().Route
		route.Client = canned(test.status, "", test.body, 1<<20)
		body, err := Get(t.Context(), route, "http://model.test/v1/models")
		if got := string(body) + fmt.Sprint(err); !strings.HasPrefix(got, test.want) {
			t.Errorf("got %.200s, want %s", got, test.want)
		}
	}
}

func TestSilenceBeforeAndAfterTheFirstToken(t *testing.T) {
	const before, after = "silent for 1h0m0s; gave up after 3 attempts; check the server, or raise the connection's first_token_timeout_seconds", "silent for 1m0s; gave up after 3 attempts; check the server, or raise the connection's stall_timeout_seconds"
	for _, test := range []struct{ dialect, stream, want string }{
		{Chat, delta(`{"role":"assistant","content":""}`), before},
		{Chat, says("<"), after},
		{Chat, calls(`{"id":"a"}`), after},
		{Responses, ended("created", "") + added(0, `"type":"reasoning"`), before},
		{Responses, added(0, `"type":"message","phase":"commentary"`), before},
		{Responses, piece(0, "output_text", "a"), after},
		{Messages, data(`{"type":"message_start"}`) + writes(0, ""), before},
		{Messages, uses(0, "a", "{"), after},
	} {
		synctest.Test(t, func(t *testing.T) {
			request := helloTo("", test.dialect)
			request.Route.FirstTokenTimeout, request.Route.StallTimeout = time.Hour, time.Minute
			if got := ask(t, serve(t, holds(test.stream)).wired, request).failure(t); !strings.HasSuffix(got.Error(), test.want) {
				t.Errorf("%s: got %v", test.stream, got)
			}
		})
	}
}

func TestStatedWindow(t *testing.T) {
	for body, want := range map[string]int{
		`{"error":{"message":"No","type":"exceed_context_size_error","n_ctx":512}}`:           512,
		"request (2009 tokens) exceeds the available context size (512 tokens)":               512,
		"This model's maximum context length is 8,192 tokens. However, you requested 9000":    8192,
		"prompt is too long: 3333404 tokens > 200000 maximum":                                 200000,
		"input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000":         200000,
		"This model's maximum prompt length is 131072 but the request contains 140000 tokens": 131072,
		"The input token count (9) exceeds the maximum number of tokens allowed (1048576).":   1048576,
		"Prompt contains 40000 tokens, too large for model with 32768 maximum context length": 32768,
		"tokens to keep is greater than the context length (n_keep: 5000 >= n_ctx: 4096)":     4096,
		"The decoder prompt (length 5000) is longer than the maximum model length of 4096":    4096,
		"prompt too long; exceeded max context length by 1119046 tokens":                      0,
	} {
		if got := rejection(http.StatusBadRequest, []byte(body)); got.Class != ClassOverflow || got.Window != want {
			t.Errorf("%s: got %s and %d", body, got.Class, got.Window)
		}
	}
}

// objects rejects with a message each request that holds some text, and records them all.
func objects(to, message, answer string, bodies *[]string) *http.Client {
	return &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		if *bodies = append(*bodies, string(body)); strings.Contains(string(body), to) {
			return canned(http.StatusBadRequest, "", message, 64).Transport.RoundTrip(r)
		}
		return streaming(answer).Transport.RoundTrip(r)
	})}
}

func TestRejectedReasoningIsDropped(t *testing.T) {
	const refusal = "messages.1.content.0: Invalid `signature` in `thinking` block"
	request := helloTo("anthropic", Messages)
	request = ask(t, start(t, streaming(thinks(0, "Hmm", "STALE")+uses(1, "a", "")+stops("tool_use"))), request).continuing(request)

	var bodies []string
	handle := start(t, objects("STALE", refusal, thinks(0, "So", "FRESH")+uses(1, "b", "")+stops("tool_use"), &bodies))
	second := ask(t, handle, request)
	if second.err != nil || !second.DroppedReasoning || len(bodies) != 2 {
		t.Errorf("got %+v after\n%s", second, strings.Join(bodies, "\n"))
	}

	bodies = nil
	if got := ask(t, start(t, objects("", refusal, "", &bodies)), request).failure(t); got.Class != ClassFatal || len(bodies) != 2 {
		t.Errorf("a provider that still objects gave %v after %d requests", got, len(bodies))
	}
}

func TestRefusedSummariesAreNotAskedForAgain(t *testing.T) {
	var bodies []string
	handle := start(t, objects(`"summary"`, "Your organization must be verified to generate reasoning summaries.", ended("completed", ""), &bodies))
	for range 2 {
		if got := ask(t, handle, sampleRequest("openai", Responses)); got.err != nil {
			t.Error(got.err)
		}
	}
	if len(bodies) != 3 {
		t.Errorf("made %d requests, want 3", len(bodies))
	}
}
