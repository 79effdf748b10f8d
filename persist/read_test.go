package persist

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"acpd/event"
)

func readAll(t testing.TB, store *Store, id string) (events []event.Event) {
	t.Helper()
	for e, err := range Events(store.Read(id)) {
		check(t, err)
		events = append(events, e)
	}
	return events
}

func TestReadingBesideTheOwnerMissesNothing(t *testing.T) {
	dir := t.TempDir()
	transcript, reader := prompted(newStore(t, dir)), newStore(t, dir)
	defer transcript.Close()
	id := transcript.summary.ID
	var written atomic.Uint64
	var finished atomic.Bool
	var owner sync.WaitGroup
	defer owner.Wait()
	owner.Go(func() {
		defer finished.Store(true)
		for seq := 4; seq < 400; seq++ {
			written.Store(must(transcript.Append(0, event.Notice{Text: fmt.Sprint(seq, strings.Repeat(".", seq%7*100))})).Seq)
			if seq%5 == 0 {
				must(transcript.Commit(0))
			}
		}
	})
	for !finished.Load() {
		least := written.Load()
		events := readAll(t, reader, id)
		if uint64(len(events)) < least {
			t.Fatalf("read %d events after %d were written", len(events), least)
		}
		for i, e := range events[3:] {
			if seq := i + 4; e.Seq != uint64(seq) || e.Body != (event.Notice{Text: fmt.Sprint(seq, strings.Repeat(".", seq%7*100))}) {
				t.Fatalf("event %d is %v", seq, e)
			}
		}
	}
}

func TestAnIDMayBeAbbreviated(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := prompted(store)
	defer transcript.Close()
	id := transcript.summary.ID
	for _, typed := range []string{id, id[:3], strings.ToUpper(id[:5]) + " "} {
		if got := must(store.Match(typed)); len(got) != 1 || got[0] != id {
			t.Errorf("%q matches %v", typed, got)
		}
	}
	for _, typed := range []string{"", "..", id + "0"} {
		if _, err := store.Match(typed); !errors.Is(err, ErrNotFound) {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
