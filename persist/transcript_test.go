package persist

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"acpd/event"
)

func Example() {
	dir, _ := os.MkdirTemp("", "acpd")
	defer os.RemoveAll(dir)
	store := NewStore(context.Background(), dir)
	defer store.Close()

	transcript, _ := store.Create("/project", func(event.Event) {})
	for _, word := range []string{"one ", "word ", "at a time"} {
		_, _ = transcript.Append(0, event.Delta{Stream: event.StreamText, ID: "m", Text: word})
	}
	_ = transcript.Close()

	transcript, _ = store.Open(transcript.Summary().ID, func(e event.Event) {
		if delta, ok := e.Body.(event.Delta); ok {
			fmt.Println(e.Seq, delta.Text)
		}
	})
	_ = transcript.Close()
	// Output: 2 one word at a time
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB, dir string) *Store {
	store := NewStore(t.Context(), dir)
	t.Cleanup(store.Close)
	return store
}

func ignore(event.Event) {}

func text(s string) event.Body { return event.Delta{Stream: event.StreamText, ID: "m", Text: s} }

// prompted returns an open session with one committed turn.
func prompted(store *Store) *Transcript {
	t := must(store.Create("/w", ignore))
	must(t.Append(1, event.TurnStarted{Prompt: "p", Content: []event.Content{event.Text("marmots")}}))
	must(t.Commit(1, event.TurnEnded{Prompt: "p"}))
	return t
}

// reopen drops a transcript as kill -9 would, and opens it again.
func reopen(t *testing.T, store *Store, old *Transcript) (*Transcript, []event.Event) {
	t.Helper()
	check(t, old.release())
	var events []event.Event
	opened, err := store.Open(old.summary.ID, func(e event.Event) { events = append(events, e) })
	check(t, err)
	t.Cleanup(func() { _ = opened.release() })
	return opened, events
}

func TestNothingAcceptedIsLostByCrashes(t *testing.T) {
	for seed := range uint64(10) {
		random, store := rand.New(rand.NewPCG(seed, 0)), newStore(t, t.TempDir())
		var want event.Merger
		transcript := must(store.Create("/w", want.Add))
		for i := range 60 {
			switch random.IntN(8) {
			case 0:
				for _, e := range must(transcript.Commit(1, event.Notice{Text: "synced"})) {
					want.Add(e)
				}
			case 1:
				want.Add(must(transcript.Append(1, event.TurnStarted{Content: []event.Content{event.Image("image/png", []byte{0xff, byte(i % 3)})}})))
			case 2: // a crash in the middle of a line
				journal := must(os.OpenFile(transcript.dir.journal(), os.O_APPEND|os.O_WRONLY, 0))
				line := must(encodeLine(NewEvent(999, 1, text("never shown"))))
				must(journal.Write(line[:random.IntN(len(line))]))
				check(t, journal.Close())
				transcript, _ = reopen(t, store, transcript)
			case 3: // a crash between a commit and the clearing of the journal
				journal := must(os.ReadFile(transcript.dir.journal()))
				must(transcript.Commit(1))
				check(t, os.WriteFile(transcript.dir.journal(), journal, 0o600))
				transcript, _ = reopen(t, store, transcript)
			default:
				want.Add(must(transcript.Append(1, text(fmt.Sprint(i, " ")))))
			}
		}
		var iterated []event.Event
		for e, err := range transcript.Events() {
			iterated = append(iterated, must(e, err))
		}
		if _, got := reopen(t, store, transcript); !reflect.DeepEqual(got, want.Events()) || !reflect.DeepEqual(iterated, got) {
			t.Fatalf("seed %d:\nopened   %v\niterated %v\nwant     %v", seed, got, iterated, want.Events())
		}
	}
}

func TestALongTranscriptIsReadInBatches(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := prompted(store)
	for range 5 {
		must(transcript.Append(0, event.Notice{Text: strings.Repeat("x", readBatch*2/3)}))
	}
	must(transcript.Commit(0))
	if _, events := reopen(t, store, transcript); len(events) != 8 || events[7].Seq != 8 {
		t.Errorf("got %d events", len(events))
	}
}

func TestAFailedCommitAddsAndLosesNothing(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := must(store.Create("/w", ignore))
	must(transcript.Append(1, text("kept")))
	check(t, os.MkdirAll(filepath.Join(transcript.dir.database(), "in the way"), 0o700))
	if _, err := transcript.Commit(1, event.Notice{Text: "refused"}); err == nil {
		t.Fatal("the commit succeeded")
	}
	check(t, os.RemoveAll(transcript.dir.database()))
	must(transcript.Commit(1, event.Notice{Text: "accepted"}))
	if _, events := reopen(t, store, transcript); len(events) != 3 || events[1].Body != text("kept") || events[2].Body != (event.Notice{Text: "accepted"}) {
		t.Errorf("got %v", events)
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	for name, upgrade := range map[string]func(folder) error{
		"journal": func(f folder) error { return os.WriteFile(f.journal(), []byte(`{"v":2}`+"\n"), 0o600) },
		"database": func(f folder) error {
			return update(f.database(), func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte("2")) })
		},
	} {
		store := newStore(t, t.TempDir())
		transcript := prompted(store)
		check(t, errors.Join(transcript.Close(), upgrade(transcript.dir)))
		files := func() string {
			return string(must(os.ReadFile(transcript.dir.journal()))) + string(must(os.ReadFile(transcript.dir.database())))
		}
		before := files()
		if _, err := store.Open(transcript.summary.ID, ignore); !errors.Is(err, event.ErrNewerFormat) || files() != before {
			t.Errorf("%s: got %v; untouched: %v", name, err, files() == before)
		}
	}
}

func TestArtifactsAreStoredOnceAndMayBeLost(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := must(store.Create("/w", ignore))
	for range 3 {
		must(transcript.Append(1, event.TurnStarted{Content: []event.Content{event.Image("image/png", []byte("\x89PNG"))}}))
	}
	files := must(filepath.Glob(filepath.Join(transcript.dir.artifacts(), "*")))
	if len(files) != 1 {
		t.Fatalf("got %v", files)
	}
	check(t, os.WriteFile(files[0], []byte("\x89XXX"), 0o600))
	if _, events := reopen(t, store, transcript); !events[1].Body.(event.TurnStarted).Content[0].Data.Lost() {
		t.Error("an altered artifact was believed")
	}
}

func TestOneOwnerAtATime(t *testing.T) {
	dir := t.TempDir()
	transcript, other := prompted(newStore(t, dir)), newStore(t, dir)
	id := transcript.summary.ID
	if _, err := other.Open(id, ignore); !errors.Is(err, ErrInUse) {
		t.Errorf("open: %v", err)
	}
	if err := other.Delete(id); !errors.Is(err, ErrInUse) {
		t.Errorf("delete: %v", err)
	}
	check(t, errors.Join(transcript.Close(), other.Delete(id), other.Delete(id)))
	for _, id := range []string{id, "", "..", "../sessions", "a/b"} {
		if _, err := other.Open(id, ignore); !errors.Is(err, ErrNotFound) {
			t.Errorf("open %q: %v", id, err)
		}
		check(t, other.Delete(id))
	}
	if left := must(os.ReadDir(other.sessions)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// BenchmarkWrite sets what a token costs against what a sync for each would.
func BenchmarkWrite(b *testing.B) {
	transcript := prompted(newStore(b, b.TempDir()))
	defer transcript.Close()
	b.Run("append", func(b *testing.B) {
		for b.Loop() {
			must(transcript.Append(1, text("word ")))
		}
	})
	b.Run("commit", func(b *testing.B) {
		for b.Loop() {
			must(transcript.Commit(1, event.Notice{Text: "word "}))
		}
	})
}
