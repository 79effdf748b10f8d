package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/setup"
	"acpd/internal/tool/shell"
	"acpd/persist"
)

func newLog(t *testing.T) *chatstate.Handle {
	store := persist.NewStore(t.Context(), t.TempDir())
	log, err := chatstate.Create(store, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close(); store.Close() })
	return log
}

func newSession(t *testing.T) *session {
	t.Setenv("SHELL", "") // so that no login shell is asked for its variables
	log, sh := newLog(t), shell.New(shell.Options{Secrets: func() []string { return []string{"WORK_API_KEY"} }})
	t.Cleanup(sh.Close)
	return &session{Log: log, Shell: sh, OutputDir: log.OutputDir, background: newBackground(), told: map[string]bool{}}
}

func TestHTTPHooks(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/deny":
			fmt.Fprintf(w, `{"decision":"block","reason":"%s for %s"}`, r.Header.Get("Authorization"), as[payload](body).Tool)
		case "/moved":
			http.Redirect(w, r, "/deny", http.StatusTemporaryRedirect)
		case "/text":
			fmt.Fprint(w, "ok")
		case "/hang":
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	s := newSession(t)
	var errands []errand
	for _, path := range []string{"/deny", "/moved", "/text", "/hang", "/empty"} {
		h := hook{setup.Hook{
			Event: "PreToolUse", URL: server.URL + path, AllowedEnvVars: []string{"TOKEN", "WORK_API_KEY"},
			Headers: map[string]string{"Authorization": "[$TOKEN] [${UNLISTED}] [$WORK_API_KEY]"},
		}, map[string]string{"TOKEN": "t", "UNLISTED": "u", "WORK_API_KEY": "k"}}
		if path == "/hang" {
			h.Timeout = 10 * time.Millisecond
		}
		errands = enlist(errands, h, run{payload: payload{Tool: "Bash"}})
	}
	all, err := s.gather(t.Context(), errands)
	var got []string
	for _, a := range all {
		got = append(got, cmp.Or(a.failure, a.reason))
	}
	want := []string{"[t] [] [] for Bash", "answered with status 307", "answered with something other than a JSON object", "was stopped after 0.01 s; if it needs longer, raise its timeout", ""}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestAnAsyncHookSpeaksAtTheNextStep(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-release
		fmt.Fprint(w, `{"systemMessage":"Tested.","hookSpecificOutput":{"additionalContext":"Two tests fail."}}`)
	}))
	defer server.Close()
	s := newSession(t)
	all, err := s.gather(t.Context(), enlist(nil, hook{Event: "PostToolUse", URL: server.URL, Async: true}, run{}))
	close(release)
	s.background.running.Wait()
	if late := fmt.Sprint(s.takeLate()); len(all) > 0 || err != nil || !strings.Contains(late, "Tested.") || !strings.Contains(late, "Two tests fail.") {
		t.Errorf("got %v at once (%v), and later %s", all, err, late)
	}
}

func TestLongWordsAreKeptInAFile(t *testing.T) {
	long := strings.Repeat("é", maxText)
	fitted := newSession(t).fit(long)
	_, path, _ := strings.Cut(strings.TrimSuffix(fitted, ".]"), " are in ")
	if whole, err := os.ReadFile(path); len(fitted) > maxText+500 || string(whole) != long {
		t.Errorf("%d bytes are left, and %d in the file (%v)", len(fitted), len(whole), err)
	}
}

func TestOnlyAnAbsentUserIsNotified(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, start := newLog(t), time.Now()
		events, err := log.Subscribe(t.Context())
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		notified := make(chan string, 10)
		go awaitAbsence(ctx, events, func(kind, message string) { notified <- fmt.Sprint(time.Since(start), " ", kind, " ", message) })
		ask := func(title string, takes time.Duration) error {
			err := log.Record(ctx, event.CallProposed{Title: title}, event.PhaseChanged{Phase: event.PhaseUser})
			time.Sleep(takes)
			return errors.Join(err, log.Record(ctx, event.PhaseChanged{Phase: event.PhaseTools}))
		}
		if err := errors.Join(err, log.BeginTurn(ctx, event.TurnStarted{}), ask("ls", 4*time.Second), ask("rm a", 16*time.Second), log.EndTurn(ctx, event.StopEndTurn, "")); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		got := []string{<-notified, <-notified}
		if want := []string{"10s permission_prompt acpd needs your answer: rm a", "1m20s idle_prompt acpd is waiting for your input"}; !slices.Equal(got, want) || len(notified) > 0 {
			t.Errorf("got %q and %d more", got, len(notified))
		}
	})
}

func TestOnlyALongWaitIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newLog(t)
		events, err := log.Subscribe(t.Context())
		for _, takes := range []time.Duration{slowAfter - 1, slowAfter + 1} {
			done := showIfSlow(t.Context(), log, "Waiting")
			time.Sleep(takes)
			err = errors.Join(err, done())
		}
		recorded, _ := events.Take()
		var got []string
		for _, e := range recorded {
			got = append(got, e.Body.Type())
		}
		if err != nil || !slices.Equal(got, []string{"call_proposed", "call_started", "call_ended"}) {
			t.Errorf("got %v (%v)", got, err)
		}
	})
}
