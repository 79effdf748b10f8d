package sampler

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func respondWith(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		send(w, body)
	}
}

func TestClassifyTerminalErrors(t *testing.T) {
	failed := func(code string) http.HandlerFunc {
		return sends(ended("failed", `"error":{"code":"`+code+`","message":"No."}`))
	}
	limited := func(fields string) http.HandlerFunc { return respondWith(429, `{"error":{`+fields+`}}`) }
	const safety, credit, access = "reword the request", "add credit", "access to the model"
	for name, test := range map[string]struct {
		response http.HandlerFunc
		remedy   string
	}{
		"misalignment":     {failed("misalignment_policy_violation"), safety},
		"bio":              {failed("bio_policy"), safety},
		"cyber with a 500": {respondWith(500, `{"error":{"code":"cyber_policy","message":"No."}}`), safety},
		"credit in stream": {failed("credit_balance_exhausted"), credit},
		"credit":           {limited(`"code":"credit_balance_exhausted","message":"No."`), credit},
		"spend limit":      {limited(`"code":"project_spend_limit_exceeded","message":"No."`), credit},
		"spend cap":        {limited(`"type":"rate_limit_error","message":"No.","details":{"error_code":"enforced_spend_limit_reached"}`), credit},
		"no free quota":    {limited(`"message":"Quota exceeded for metric: requests, limit: 0, model: gemini-3.1-pro\nPlease retry in 3s."`), "gemini-flash-latest"},
		"daily quota":      {limited(`"message":"No.","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]},{"retryDelay":"9s"}]`), "daily quota"},
		"above TPM":        {limited(`"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 50000."`), "tokens per minute"},
		"above TPM as 413": {respondWith(413, `{"error":{"message":"Request too large for model m on tokens per minute (TPM): Limit 8000, Requested 9000"}}`), "tokens per minute"},
		"header":           {respondWith(529, `{"error":{"message":"No."}}`, "X-Should-Retry", "false"), "try again later"},
		"permission":       {respondWith(403, `{"error":{"type":"permission_error","message":"Verify your identity."}}`), access},
		"region":           {respondWith(403, `{"error":{"code":"unsupported_country_region_territory","message":"No."}}`), access},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := serve(t, test.response)
				failure := ask(t, p.wired, helloTo("openai", Responses)).failure(t)
				isSafetyBlock := test.remedy == safety
				if failure.Class != ClassFatal || p.requests.Load() != 1 || !strings.Contains(failure.remedy, test.remedy) ||
					failure.IsSafetyBlock != isSafetyBlock || failure.BlamesInput() != isSafetyBlock {
					t.Errorf("got %#v after %d requests", failure, p.requests.Load())
				}
			})
		})
	}
}

func TestTransientErrorsWithFinalSoundingWordsAreRetried(t *testing.T) {
	for _, test := range []struct {
		status int
		fault  fault
	}{
		{0, fault{message: "overloaded in this region", labels: "overloaded_error"}},
		{500, fault{message: "unavailable", labels: "content_filter_error"}},
	} {
		if failure := test.fault.classify(test.status); failure.Class != ClassRetry {
			t.Errorf("%+v: got %#v", test, failure)
		}
	}
}

func TestRetryWaitsAsTheBodyStates(t *testing.T) {
	for body, expected := range map[string]time.Duration{
		`"message":"Rate limit reached. Please try again in 11.054s."`:           11054 * time.Millisecond,
		`"message":"Please try again in 1m2.5s. Need more tokens?"`:              62500 * time.Millisecond,
		`"message":"Try again in 35 seconds."`:                                   35 * time.Second,
		`"message":"Try again in 20ms"`:                                          20 * time.Millisecond,
		`"message":"Quota exceeded, limit: 10","details":[{"retryDelay":"17s"}]`: 17 * time.Second,
	} {
		for _, response := range []http.HandlerFunc{respondWith(429, `{"error":{`+body+`}}`), sends(data(`{"error":{"code":"rate_limit_exceeded",` + body + `}}`))} {
			synctest.Test(t, func(t *testing.T) {
				h := ask(t, serve(t, response, sends(says("Hi")+done)).wired, hello())
				if h.err != nil || len(h.retries) != 1 || h.retries[0].Wait < expected || h.retries[0].Wait > expected*11/10 {
					t.Errorf("%s: got %+v (%v), expected a wait of %v", body, h.retries, h.err, expected)
				}
			})
		}
	}
}

func TestClassifyOllamaOverflow(t *testing.T) {
	const body = `{"error":{"type":"invalid_request_error","message":"the prompt is longer than the context length currently available to the model"}}`
	if failure := ask(t, start(t, canned(400, "", body, 64)), hello()).failure(t); failure.Class != ClassOverflow {
		t.Errorf("got %#v", failure)
	}
}

func TestClassifyFinishReasons(t *testing.T) {
	checkStreams(t, Chat, []streamCase{
		{"malformed call", finish("function_call_filter: MALFORMED_FUNCTION_CALL") + done, "retry: it stopped with the finish reason function_call_filter: malformed_function_call"},
		{"malformed upstream", data(`{"choices":[{"finish_reason":"stop","native_finish_reason":"MALFORMED_RESPONSE"}]}`) + done, "retry: it stopped with the finish reason stop malformed_response"},
		{"blocked upstream", data(`{"choices":[{"finish_reason":"error","native_finish_reason":"PROHIBITED_CONTENT"}]}`) + done, "refusal"},
	})
}

func TestRefusalKeepsItsReason(t *testing.T) {
	stream := data(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"type":"refusal","category":"cyber","explanation":"It asks for malware."}}}`)
	if h := ask(t, start(t, streaming(stream)), helloTo("anthropic", Messages)); h.RefusalReason != "It asks for malware. (category: cyber)" {
		t.Errorf("got %+v", h)
	}
}
