package sampler

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestErrorBodies(t *testing.T) {
	tests := []struct {
		name          string
		status        int
		body, message string
		class         Class
	}{
		{"string", 400, `{"code":"bad","error":"Incorrect API key provided."}`, "Incorrect API key provided.", ClassAuth},
		{"array", 400, `[{"error":{"code":400,"message":"Input exceeds the maximum number of tokens"}}]`, "Input exceeds the maximum number of tokens", ClassOverflow},
		{"nested message", 422, `{"message":{"detail":[{"type":"extra","msg":"Extra inputs"}]},"code":null}`, "Extra inputs", ClassFatal},
		{"status name beside the message", 404, `{"error":"Not Found","message":"No such model"}`, "No such model", ClassFatal},
		{"router", 400, `{"error":{"message":"Provider error","metadata":{"raw":"prompt is too long"}}}`, "Provider error: prompt is too long", ClassOverflow},
		{"code only", 400, `{"error":{"message":"No.","code":"context_length_exceeded"}}`, "No.", ClassOverflow},
		{"too large", 413, ``, "", ClassOverflow},
		{"quota", 429, `{"error":{"message":"Pay.","type":"insufficient_quota"}}`, "Pay.", ClassFatal},
		{"tokens per minute", 429, `{"error":"Please reduce the length of the messages"}`, "Please reduce the length of the messages", ClassRetry},
		{"forbidden", 403, `{"detail":"No access"}`, "No access", ClassAuth},
		{"moderated", 403, `{"error":{"message":"Your input was flagged"}}`, "Your input was flagged", ClassFatal},
		{"page", 502, "<html><head><title>Bad\n Gateway</title></head><body>…</body></html>", "Bad Gateway", ClassRetry},
		{"plain text", 408, "too\x1b\r\nslow\n", "too slow", ClassRetry},
		{"long", 400, strings.Repeat("é", 1<<20), strings.Repeat("é", maxMessage) + "…", ClassFatal},
		{"JSON in place of a stream", 200, `{"error":{"message":"Invalid API key"}}`, "Invalid API key", ClassAuth},
		{"chunk", 200, data(`{"error":{"message":"Busy","type":"overloaded_error"}}`), "Busy", ClassRetry},
		{"chunk with a status", 200, data(`{"error":{"message":"No","code":400}}`), "No", ClassFatal},
		{"chunk that is the error", 200, data(`{"object":"error","message":"No","code":400}`), "No", ClassFatal},
		{"choice", 200, data(`{"choices":[{"error":{"message":"No","code":402}}]}`), "No", ClassFatal},
		{"event", 200, "event: error\ndata: it broke\n\n", "it broke", ClassRetry},
		{"field", 200, says("a") + `error: {"message":"No","type":"exceed_context_size_error"}`, "No", ClassOverflow},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got := ask(t, start(t, canned(test.status, eventStreamType, test.body, 7)), hello()).failure(t)
				if got.Class != test.class || got.Message != test.message || got.Status != test.status || got.Connection != "work" || got.remedy == "" {
					t.Errorf("got %#v, want %s %q", got, test.class, test.message)
				}
			})
		})
	}
}

func TestAnswerThatIsNotAStream(t *testing.T) {
	for contentType, body := range map[string]string{
		"text/html":        "<!doctype html><title>Chat</title>",
		"application/json": `{"choices":[{"message":{"content":"hi"}}]}`,
		"text/plain":       "It works",
		eventStreamType:    "\n{}",
		"":                 "",
	} {
		got := ask(t, start(t, canned(http.StatusOK, contentType, body, 64)), hello()).failure(t)
		if got.Class != ClassFatal || !strings.Contains(got.Error(), "not an event stream") || !strings.Contains(got.Error(), "base URL") {
			t.Errorf("%q: got %v", contentType, got)
		}
	}
	if got := ask(t, start(t, canned(http.StatusOK, "text/plain", "\n"+says("hi")+done, 1)), hello()); got.text != "hi" {
		t.Errorf("a mislabelled stream got %q, %v", got.text, got.err)
	}
}

func TestBadRoute(t *testing.T) {
	for want, spoil := range map[string]func(*Route){
		`the dialect "gemini" is not supported`: func(r *Route) { r.Dialect = "gemini" },
		`the dialect "" is not supported`:       func(r *Route) { r.Dialect = "" },
		"the base URL is not valid":             func(r *Route) { r.BaseURL = "model.test:8080/v1" },
		"in the form https://":                  func(r *Route) { r.BaseURL = "http://me:hunter2@model.test:port" },
		"the key holds a line break":            func(r *Route) { r.APIKey = "hunter2\nmore" },
	} {
		request := hello()
		spoil(&request.Route)
		got := ask(t, start(t, streaming(done)), request).failure(t).Error()
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	padding := strings.Repeat(".", maxMessage-10)
	tests := []struct{ key, baseURL, said, want string }{
		{testKey + "\n", "http://model.test", "Bad key: " + testKey + "!", "Bad key: [redacted]!"},
		{testKey, "http://model.test", padding + testKey, padding + "[redacted]"},
		{"x", "http://model.test", "Key x has expired", "Key [redacted] has expired"},
		{"", "http://me:hunter2@model.test", "hunter2, or Basic bWU6aHVudGVyMg==", "[redacted], or Basic [redacted]"},
		{"", "http://model.test?key=top%2Bsecret", "top+secret in /?key=top%2Bsecret", "[redacted] in /?[redacted]"},
	}
	for _, test := range tests {
		request := hello()
		request.Route.APIKey, request.Route.BaseURL = test.key, test.baseURL
		if got := ask(t, start(t, canned(401, "text/plain", test.said, 64)), request).failure(t); got.Message != test.want {
			t.Errorf("got %q, want %q", got.Message, test.want)
		}
	}
}

func TestUnreachableServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("connection refused")
		}}}
		request := hello()
		request.Route.BaseURL = "http://me:hunter2@model.test/secret/v1?key=hunter3"
		began := time.Now()
		got := ask(t, start(t, client), request).failure(t).Error()
		const want = `connection "work": cannot reach model.test: connection refused; gave up after 3 attempts; check the base URL, and that the server is running`
		if got != want || time.Since(began) > 2*time.Second {
			t.Errorf("after %v, got %s", time.Since(began), got)
		}
	})
}

func TestTLSMistakesAreNotRetried(t *testing.T) {
	for want, listen := range map[string]func(*httptest.Server){
		"is not trusted":       (*httptest.Server).StartTLS,
		"does not speak HTTPS": (*httptest.Server).Start,
	} {
		server := httptest.NewUnstartedServer(sends(done))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		listen(server)
		t.Cleanup(server.Close)
		request := hello()
		request.Route.BaseURL = "https://" + server.Listener.Addr().String()
		if got := ask(t, start(t, NewClient()), request).failure(t); got.Class != ClassFatal || !strings.Contains(got.Error(), want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}
