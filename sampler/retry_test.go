package sampler

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetry(t *testing.T) {
	const never = -1
	silence := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	tests := []struct {
		name  string
		first http.HandlerFunc
		cause string
		// asked is the wait that the provider asks for; 0 leaves it to the backoff.
		asked time.Duration
	}{
		{"overloaded", rejects(529), "answered 529: Not now", 0},
		{"seconds", rejects(429, "Retry-After", "7"), "429 Too Many Requests", 7 * time.Second},
		{"milliseconds", rejects(429, "Retry-After-Ms", "20", "Retry-After", "1"), "429", 20 * time.Millisecond},
		{"zero milliseconds", rejects(429, "Retry-After-Ms", "0", "Retry-After", "1"), "429", time.Second},
		{"date", rejects(503, "Retry-After", "Sat, 01 Jan 2000 00:00:30 GMT"), "503", 30 * time.Second},
		{"past date", rejects(503, "Retry-After", "Fri, 01 Jan 1999 00:00:00 GMT"), "503", 0},
		{"nonsense", rejects(503, "Retry-After", "NaN"), "503", 0},
		{"too long a wait", rejects(429, "Retry-After", "3600"), "a wait of 1h0m0s", never},
		{"an endless wait", rejects(429, "Retry-After", "1e300"), "a wait of 8760h", never},
		{"bad request", rejects(400), "400", never},
		{"bad key", rejects(401), "check the key in WORK_KEY", never},
		{"no answer", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "broke off", 0},
		{"dropped", drops(says("The answer ")), "broke off", 0},
		{"ended early", sends(says("The answer ")), "broke off", 0},
		{"ended inside a call", sends(calls(`{"id":"a","function":{"name":"f","arguments":"{}"}}`)), "broke off", 0},
		{"ended inside a chunk", sends(says("The ") + `data: {"choi`), "unreadable", 0},
		{"ended inside DONE", sends(says("The ") + `data: [DO`), "broke off", 0},
		{"empty", sends(""), "broke off", 0},
		{"garbled", sends(says("The ") + data(`{"choices":7}`) + done), "unreadable", 0},
		{"error after the finish", sends(says("The ") + finish("stop") + data(`{"error":{"code":502,"message":"Upstream died"}}`)), "Upstream died", 0},
		{"error as the finish", sends(says("The ") + finish("error") + done), "finish reason error", 0},
		{"no headers", silence, "silent for 10m0s", 0},
		{"no body", holds(""), "silent for 10m0s", 0},
		{"stalled", holds(says("The ")), "silent for 10m0s", 0},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := serve(t, test.first, sends(says("Forty-two.")+finish("stop")+done))
				began := time.Now()
				got := ask(t, p.wired, hello())
				if test.asked == never {
					if len(got.retries) > 0 || !strings.Contains(got.failure(t).Error(), test.cause) {
						t.Errorf("got %v after %d retries, want %q at once", got.err, len(got.retries), test.cause)
					}
					return
				}
				if got.err != nil || got.text != "Forty-two." || len(got.Calls) > 0 || len(got.retries) != 1 {
					t.Fatalf("got %+v", got)
				}
				retry := got.retries[0]
				if retry.Attempt != 2 || !strings.Contains(retry.Cause.Error(), test.cause) {
					t.Errorf("got %+v, want attempt 2 because of %q", retry, test.cause)
				}
				least, most := test.asked, test.asked*11/10
				if test.asked == 0 {
					least, most = firstBackoff*3/4, firstBackoff
				}
				if retry.Wait < least || retry.Wait > most || time.Since(began) < retry.Wait {
					t.Errorf("announced %v and took %v, want %v to %v", retry.Wait, time.Since(began), least, most)
				}
			})
		})
	}
}

func TestRetriesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t, rejects(http.StatusServiceUnavailable))
		got := ask(t, p.wired, hello())
		const want = `connection "work": the provider answered 503 Service Unavailable: Not now; gave up after 8 attempts; try again later, or pick another model`
		if got.failure(t).Error() != want || p.requests.Load() != manyAttempts || p.dials.Load() != 1 {
			t.Errorf("got %v after %d requests on %d connections", got.err, p.requests.Load(), p.dials.Load())
		}
		var previous time.Duration
		for i, retry := range got.retries {
			if retry.Attempt != i+2 || retry.Attempts != manyAttempts || retry.Wait <= previous || retry.Wait > maxBackoff {
				t.Errorf("retry %d is %+v", i, retry)
			}
			previous = retry.Wait
		}
	})
}

func TestAFinishReasonMakesAReplyWhole(t *testing.T) {
	stream := says("Whole.") + finish("stop")
	for name, script := range map[string]http.HandlerFunc{"ended": sends(stream), "dropped": drops(stream), "held": holds(stream)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				got := ask(t, serve(t, script).wired, hello())
				if got.err != nil || got.text != "Whole." || len(got.retries) > 0 || time.Since(began) > tailTimeout {
					t.Errorf("got %+v after %v", got, time.Since(began))
				}
			})
		})
	}
}

func TestSlownessIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		words := strings.Repeat(says("word "), 8*backlog)
		p := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for range 5 {
				<-time.After(900 * time.Millisecond)
				send(w, ": working\n\n")
			}
			send(w, words+done)
		})
		request := hello()
		request.Route.StallTimeout = time.Second
		var got heard
		_, err := p.Sample(t.Context(), request, func(progress Progress) error {
			<-time.After(time.Minute)
			return got.report(progress)
		})
		if err != nil || len(got.retries) > 0 || got.text != strings.Repeat("word ", 8*backlog) {
			t.Errorf("got %d bytes, %d retries and %v", len(got.text), len(got.retries), err)
		}
	})
}
