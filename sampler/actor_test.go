package sampler

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"acpd/event"
	"acpd/internal/guard"
)

func TestWaitingTextIsMergedAndNoneIsHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		firstSeen := make(chan struct{})
		p := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			send(w, delta(`{"reasoning":"a"}`))
			<-firstSeen
			send(w, delta(`{"reasoning":"b"}`)+delta(`{"reasoning":"c"}`)+says("d", "e", "f")+done)
		})
		began := time.Now()
		var got []Progress
		_, err := p.Sample(t.Context(), hello(), func(progress Progress) error {
			if got = append(got, progress); len(got) == 1 {
				close(firstSeen)
				synctest.Wait()
			}
			return nil
		})
		want := []Progress{{Stream: event.StreamThought, Text: "a"}, {Stream: event.StreamThought, Text: "bc"}, {Stream: event.StreamText, Text: "def"}}
		if err != nil || !reflect.DeepEqual(got, want) || time.Since(began) != 0 {
			t.Errorf("got %+v, %v after %v; want %+v at once", got, err, time.Since(began), want)
		}
	})
}

func TestMergingStopsAtARetry(t *testing.T) {
	retry := Progress{Retry: &Retry{}}
	text := func(s string) Progress { return Progress{Stream: event.StreamText, Text: s} }
	queue := make(chan Progress, backlog)
	for _, p := range []Progress{text("b"), retry, retry, text("c"), text("d")} {
		queue <- p
	}
	want := []Progress{text("ab"), retry, retry, text("cd")}
	if got := mergeWaiting(text("a"), queue); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestInterruption(t *testing.T) {
	errDiskFull := errors.New("disk full")
	moments := map[string]http.HandlerFunc{
		"mid-stream":     holds(delta(`{"reasoning":"a"}`) + says("b")),
		"in a burst":     holds(says("a") + strings.Repeat(says("b"), 4*backlog)),
		"before a retry": rejects(http.StatusTooManyRequests),
	}
	for moment, script := range moments {
		for cause, want := range map[string]error{"cancel": context.Canceled, "report fails": errDiskFull, "stop": errStopped} {
			t.Run(cause+" "+moment, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p := serve(t, script, sends(says("next")+done))
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					began, reports := time.Now(), 0
					_, err := p.Sample(ctx, hello(), func(Progress) error {
						reports++
						synctest.Wait()
						switch cause {
						case "cancel":
							cancel()
						case "stop":
							p.Stop()
						default:
							return errDiskFull
						}
						return nil
					})
					if !errors.Is(err, want) || reports != 1 {
						t.Errorf("got %v after %d reports, want %v after one", err, reports, want)
					}
					next := ask(t, p.wired, hello())
					if cause == "stop" && !errors.Is(next.err, errStopped) || cause != "stop" && next.text != "next" {
						t.Errorf("the next request got %q, %v", next.text, next.err)
					}
					if took := time.Since(began); took != 0 {
						t.Errorf("waited %v", took)
					}
				})
			})
		}
	}
}

func TestCancelDoesNotWaitForTheActor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		handle := start(t, &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
			<-release
			return nil, errors.New("released")
		})})
		for _, request := range []string{"being served", "in the mailbox"} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if _, err := handle.Sample(ctx, hello(), new(heard).report); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the request %s got %v", request, err)
			}
			cancel()
		}
	})
}

func TestPanicFailsOnlyItsRequest(t *testing.T) {
	crashed := false
	handle := start(t, &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		if !crashed {
			crashed = true
			panic("bug")
		}
		return streaming(says("fine") + done).Transport.RoundTrip(r)
	})})
	if _, ok := errors.AsType[*guard.Panic](ask(t, handle, hello()).err); !ok {
		t.Error("the first request did not fail with a panic")
	}
	if got := ask(t, handle, hello()); got.err != nil || got.text != "fine" {
		t.Errorf("the second request got %q, %v", got.text, got.err)
	}
}

func TestSessionsKeepTheirConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sessions = 24
		p := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			send(w, says("hi")+done)
			<-time.After(time.Millisecond) // the body ends after Sample has returned
		})
		var all sync.WaitGroup
		for range sessions {
			handle := start(t, p.client)
			all.Go(func() {
				for range 3 {
					if got := ask(t, handle, hello()); got.err != nil {
						t.Error(got.err)
					}
					<-time.After(time.Second)
				}
			})
		}
		all.Wait()
		if dials := p.dials.Load(); dials != sessions {
			t.Errorf("%d sessions dialled %d times", sessions, dials)
		}
	})
}

func TestNothingWaitsForABodyHeldOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t, holds(says("hi")+done))
		began := time.Now()
		for range 2 {
			if got := ask(t, p.wired, hello()); got.err != nil || got.text != "hi" {
				t.Errorf("got %q, %v", got.text, got.err)
			}
		}
		p.Stop()
		if took := time.Since(began); took != 0 {
			t.Errorf("waited %v", took)
		}
	})
}

func TestLogHoldsNoKeyAndNoContent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t, sends(data(`{"error":"marmot `+testKey+`"}`)), sends(says("marmot")+done))
		var log bytes.Buffer
		request := hello()
		request.System = "marmot"
		if _, err := p.Sample(zerolog.New(&log).WithContext(t.Context()), request, new(heard).report); err != nil {
			t.Fatal(err)
		}
		if got := log.String(); !strings.Contains(got, `"attempt":2`) || strings.Contains(got, "marmot") || strings.Contains(got, testKey) {
			t.Errorf("the log is:\n%s", got)
		}
	})
}
