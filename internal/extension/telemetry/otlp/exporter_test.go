package otlp

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"acpd/internal/pipenet"
)

// rig is an exporter with a collector, for a synctest bubble.
type rig struct {
	*Exporter
	began time.Time

	mu       sync.Mutex
	log      strings.Builder
	requests []string // each as "when:how many spans"
}

func newRig(t *testing.T, answer http.HandlerFunc, variables ...string) *rig {
	r, network := &rig{began: time.Now()}, pipenet.Listen()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.requests = append(r.requests, fmt.Sprintf("%v:%d", time.Since(r.began), strings.Count(string(body), "some work")))
		r.mu.Unlock()
		answer(w, request)
	})}
	go func() { _ = server.Serve(network) }()
	t.Cleanup(func() { server.Close() })
	settings := settingsOf(append(variables, "_ENDPOINT=http://"+network.Addr().String())...)
	settings.dial = network.Dial
	r.Exporter = Start(zerolog.New(r).Level(zerolog.WarnLevel).WithContext(context.Background()), settings)
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) end(spans int) {
	for range spans {
		r.End(Begin(Context{}, "some work", time.Now()), time.Now())
	}
}

func (r *rig) want(t *testing.T, requests string, warnings ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.requests, " "); got != requests {
		t.Errorf("the requests are %q, want %q", got, requests)
	}
	lines := strings.Split(r.log.String(), "\n")
	if len(lines)-1 != len(warnings) {
		t.Fatalf("the log holds %q, want %q", lines, warnings)
	}
	for i, warning := range warnings {
		if !strings.Contains(lines[i], warning) {
			t.Errorf("%s lacks %q", lines[i], warning)
		}
	}
}

func accept(http.ResponseWriter, *http.Request)   {}
func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestABatchGoesWhenFullOrDueOrAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, accept)
		r.end(batchSize + 2)
		time.Sleep(time.Minute)
		r.end(3)
		r.Close()
		r.want(t, "0s:128 5s:2 1m0s:3")
	})
}

func TestABusyCollectorIsTriedAgainWhenItSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		free := time.Now().Add(15 * time.Second)
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			if time.Now().Before(free) {
				w.Header().Set("Retry-After", "7")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		r.end(1)
		time.Sleep(time.Minute)
		r.Close()
		r.want(t, "5s:1 12s:1 19s:1")
	})
}

func TestASilentCollectorHoldsUpNoWorkAndAnExitOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, hang)
		r.end(batchSize)
		synctest.Wait()
		r.end(2 * queueSize)
		if waited := time.Since(r.began); waited != 0 {
			t.Errorf("ending spans took %v", waited)
		}
		r.Close()
		if waited := time.Since(r.began); waited != atClose {
			t.Errorf("closing took %v", waited)
		}
		r.want(t, "0s:128", "spans come faster than it takes them")
	})
}

func TestEachOutageWarnsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		statuses := make(chan int, 1)
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-statuses) }, "OTEL_BSP_SCHEDULE_DELAY=0")
		for _, status := range []int{500, 400, 200, 404} {
			statuses <- status
			r.end(1)
			time.Sleep(time.Minute)
		}
		r.Close()
		r.want(t, "0s:1 1m0s:1 2m0s:1 3m0s:1", "HTTP 500", "HTTP 404")
	})
}

func TestAnswersThatAreNotTriedAgain(t *testing.T) {
	const protobuf = "application/x-protobuf"
	for _, test := range []struct {
		status     int
		kind, body string
		want       []string
	}{
		{200, protobuf, "\x0a\x07\x08\x01\x12\x03old", []string{"it rejected 1 of the spans: old"}},
		{200, protobuf, "\x0a\x00", nil},
		{200, protobuf, "\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", nil},
		{200, "application/json", `{"partialSuccess":{"rejectedSpans":"1","errorMessage":"old"}}`, []string{"it rejected 1 of the spans: old"}},
		{200, "text/html", "<p>Welcome", []string{"it answers with a web page"}},
		{400, protobuf, "\x08\x03\x12\x07bad\x1b\nid", []string{"HTTP 400 Bad Request: bad id;"}},
		{307, "", "", []string{"HTTP 307"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", test.kind)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(test.status)
				fmt.Fprint(w, test.body)
			})
			r.end(1)
			time.Sleep(time.Minute)
			r.Close()
			r.want(t, "5s:1", test.want...)
		})
	}
}

func TestSamplingTakesOrLeavesWholeTraces(t *testing.T) {
	for sampler, want := range map[string]int{"always_on": 256, "parentbased_always_off": 0, "traceidratio": 64} {
		e := &Exporter{Settings: settingsOf(on, "OTEL_TRACES_SAMPLER="+sampler, "OTEL_TRACES_SAMPLER_ARG=0.25"), queue: make(chan *Span, 512)}
		for i := range 256 {
			parent := Context{Trace: traceID{0: 1, 9: byte(i)}}
			e.End(Begin(parent, "one", time.Now()), time.Now())
			e.End(Begin(parent, "two", time.Now()), time.Now())
		}
		if len(e.queue) != 2*want {
			t.Errorf("%s takes %d spans, want %d", sampler, len(e.queue), 2*want)
		}
	}
}

func TestAPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(accept))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string]string{
		"_CERTIFICATE=" + file:        "<nil>",
		"_CERTIFICATE=":               "name its authority in OTEL_EXPORTER_OTLP_CERTIFICATE",
		"_CERTIFICATE=" + file + "x":  "names no file with a certificate",
		"_CLIENT_CERTIFICATE=" + file: "makes no pair with OTEL_EXPORTER_OTLP_CLIENT_KEY",
	} {
		if got := fmt.Sprint(settingsOf("_ENDPOINT="+server.URL, variable).Probe(t.Context())); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", variable, got, want)
		}
	}
}
