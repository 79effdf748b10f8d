package sampler

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"acpd/event"
	"acpd/internal/testkit/need"
)

// eachRecording runs a subtest for each file of real traffic that pattern
// matches, and gives it the file's path without suffix.
func eachRecording(t *testing.T, pattern, suffix string, test func(t *testing.T, stem string)) {
	paths, _ := filepath.Glob(filepath.Join(need.Data(t, "providers/recorded"), pattern+suffix))
	if len(paths) == 0 {
		t.Fatalf("no recording matches %s", pattern+suffix)
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, suffix)
		t.Run(filepath.Base(stem), func(t *testing.T) { test(t, stem) })
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// requestFor returns a request to the provider and dialect of a recording.
func requestFor(path string) Request {
	provider, _, _ := strings.Cut(filepath.Base(path), "-")
	return helloTo(provider, filepath.Base(filepath.Dir(path)))
}

// firstAttempt returns what came of one attempt, even if it would be retried.
func firstAttempt(t *testing.T, client *http.Client, request Request) (h heard) {
	h.Reply, h.err = start(t, client).Sample(t.Context(), request, func(p Progress) error {
		if p.Retry != nil {
			return p.Retry.Cause
		}
		return h.report(p)
	})
	return h
}

func TestRecordedStreams(t *testing.T) {
	type call struct{ Name, Arguments string }
	type result struct {
		Text, Reasoning, Error string
		Calls                  []call `json:"tool_calls"`
		Finish                 event.Finish
		Usage                  event.Usage
	}
	eachRecording(t, "*/*", ".sse", func(t *testing.T, stem string) {
		stream, want := readFile(t, stem+".sse"), parse[result](t, readFile(t, stem+".want.json"))
		if want.Error != "" { // a failed request has no Reply
			want.Usage, want.Calls = event.Usage{}, []call{}
		}
		for _, size := range []int{1, 2, 3, 7, 64, 1000, len(stream)} {
			h := firstAttempt(t, canned(http.StatusOK, eventStreamType, stream, size), requestFor(stem))
			h.Usage.CacheWritten = 0 // which the files do not give
			got := result{Text: h.text, Reasoning: h.thought, Calls: []call{}, Finish: h.Finish, Usage: h.Usage}
			for _, c := range h.Calls {
				got.Calls = append(got.Calls, call{c.Name, c.Arguments})
			}
			if failure, ok := errors.AsType[*Error](h.err); ok {
				got.Finish, got.Error = "error", failure.Message
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("in reads of %d:\ngot  %+v\nwant %+v", size, got, want)
			}
		}
	})
}

func TestRecordedErrors(t *testing.T) {
	classOf := func(name string) Class {
		for sign, class := range map[string]Class{
			"context-overflow": ClassOverflow, "gpustack-error": ClassOverflow,
			"rate-limit": ClassRetry, "groq-error": ClassRetry, "bad-key": ClassAuth,
		} {
			if strings.Contains(name, sign) {
				return class
			}
		}
		return ClassFatal
	}
	check := func(t *testing.T, path string, status int) {
		synctest.Test(t, func(t *testing.T) {
			body := readFile(t, path)
			got := ask(t, start(t, canned(status, "", body, len(body))), requestFor(path))
			failure, want := got.failure(t), classOf(filepath.Base(path))
			if failure.Class != want || failure.Status != status || len(got.retries) > 0 != (want == ClassRetry) {
				t.Errorf("got %s after %d retries, want %s: %v", failure.Class, len(got.retries), want, failure)
			}
			if !strings.Contains(body, strconv.Quote(failure.Message)) {
				t.Errorf("%q is not the provider's message", failure.Message)
			}
		})
	}
	eachRecording(t, "*/*.[45][0-9][0-9]", ".json", func(t *testing.T, stem string) {
		check(t, stem+".json", parse[int](t, filepath.Ext(stem)[1:]))
	})
	for _, pattern := range []string{"*/*-error-*", "*/*-quota-*"} {
		eachRecording(t, pattern, ".sse", func(t *testing.T, stem string) { check(t, stem+".sse", http.StatusOK) })
	}
}

// TestRecordedFollowUps compares what we send back of a reply, and of the
// results of its calls, with what another client sent and the provider took.
func TestRecordedFollowUps(t *testing.T) {
	eachRecording(t, "*/*", ".next.json", func(t *testing.T, stem string) {
		request := requestFor(stem)
		h := firstAttempt(t, streaming(readFile(t, stem+".sse")), request)
		got := parse[sentBody](t, encoded(t, h.continuing(request)))
		want := parse[sentBody](t, readFile(t, stem+".next.json"))
		if got, want := got.replay(), want.replay(); len(want) < 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		if !reflect.DeepEqual(got.Store, want.Store) || want.Include != nil && !reflect.DeepEqual(got.Include, want.Include) {
			t.Errorf("got store %v and include %v, want %v and %v", got.Store, got.Include, want.Store, want.Include)
		}
	})
}

// replay returns what follows the prompt, without what clients may do either way.
func (b sentBody) replay() []sentEntry {
	entries := b.history()
	entries = entries[slices.IndexFunc(entries, func(e sentEntry) bool { return e.Role == User })+1:]
	for i := range entries {
		e := &entries[i]
		if e.Reasoning != "" { // that client sent both fields, to be safe
			e.ReasoningContent = nil
		}
		if e.Role == Tool || len(e.Content) == 1 && e.Content[0].Type == "" && e.Content[0].Text == "" {
			e.Content = nil
		}
		for j := range e.Content {
			e.Content[j].Content, e.Content[j].CacheControl = nil, nil
		}
	}
	return entries
}
