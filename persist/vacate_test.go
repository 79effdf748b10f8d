package persist

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"acpd/event"
)

// ownedSession creates a session, in a folder whose path no socket could have.
func ownedSession(t *testing.T) (*Store, *Transcript, string) {
	t.Helper()
	store := NewStore(t.Context(), filepath.Join(t.TempDir(), strings.Repeat("long", 40)))
	t.Cleanup(store.Close)
	transcript, err := store.Create(t.TempDir(), func(event.Event) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = transcript.Close() })
	return store, transcript, transcript.Summary().ID
}

func TestVacateReachesTheOwner(t *testing.T) {
	store, transcript, id := ownedSession(t)
	wanted := make(chan struct{})
	stop, err := store.OnWanted(id, sync.OnceFunc(func() { close(wanted) }), func() {})
	if err != nil {
		t.Fatal(err)
	}
	vacated := make(chan error, 1)
	go func() { vacated <- store.Vacate([]string{"unknown", id}) }()
	select {
	case <-wanted:
	case err := <-vacated:
		t.Fatalf("the owner was not asked: %v", err)
	}
	stop()
	if err := errors.Join(transcript.Close(), <-vacated, store.Delete(id)); err != nil || store.Holds(id) {
		t.Errorf("the session stays: %v", err)
	}
}

func TestVacateNamesAnOwnerThatDoesNotAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, transcript, id := ownedSession(t)
		bell, err := hangBell(transcript.dir) // at which nobody waits, as in a stopped process
		if err != nil {
			t.Fatal(err)
		}
		defer bell.remove()
		err = store.Vacate([]string{id})
		if !errors.Is(err, ErrInUse) || runtime.GOOS != "windows" && !strings.Contains(err.Error(), strconv.Itoa(os.Getpid())) {
			t.Errorf("got %v", err)
		}
		if err := bell.wait(); err != nil || isLocked(transcript.dir.wanted()) {
			t.Errorf("on waking, the owner must hear the bell and find no request: %v", err)
		}
	})
}

func TestABellLeavesNothingBehind(t *testing.T) {
	store, transcript, id := ownedSession(t)
	before, _ := names(string(transcript.dir))
	stale, err := hangBell(transcript.dir) // as a killed owner leaves it
	if err != nil {
		t.Fatal(err)
	}
	defer stale.remove()
	stop, err := store.OnWanted(id, func() { t.Error("a ring without a request was obeyed") }, func() {})
	if err != nil {
		t.Fatal(err)
	}
	ring(transcript.dir)
	stop()
	if after, _ := names(string(transcript.dir)); len(after) != len(before) {
		t.Errorf("the folder held %q, and now holds %q", before, after)
	}
}

func TestALateEntryDoesNotListADeletedSession(t *testing.T) {
	store, transcript, id := ownedSession(t)
	summary := transcript.Summary()
	if err := errors.Join(transcript.Close(), store.Delete(id)); err != nil {
		t.Fatal(err)
	}
	store.catalogue.note(summary) // as its last owner's background writer would
	store.catalogue.catchUp()
	if projects, err := store.Projects(); err != nil || len(projects) > 0 {
		t.Errorf("got %v, %v", projects, err)
	}
}

func BenchmarkOnWanted(b *testing.B) {
	store := NewStore(b.Context(), b.TempDir())
	defer store.Close()
	transcript, err := store.Create(b.TempDir(), func(event.Event) {})
	if err != nil {
		b.Fatal(err)
	}
	defer transcript.Close()
	for b.Loop() {
		stop, err := store.OnWanted(transcript.Summary().ID, func() {}, func() {})
		if err != nil {
			b.Fatal(err)
		}
		stop()
	}
}
