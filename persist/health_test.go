package persist

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"acpd/event"
)

func TestCheckAgreesWithOpenAndChangesNothing(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(old), []byte(with)) }
	}
	for name, c := range map[string]struct {
		file   func(folder) string
		damage func([]byte) []byte
		want   error
	}{
		"garbage":     {folder.database, func(b []byte) []byte { return bytes.Repeat([]byte("x"), len(b)) }, ErrDamaged},
		"truncated":   {folder.database, func(b []byte) []byte { return b[:2*os.Getpagesize()+100] }, ErrDamaged},
		"emptied":     {folder.database, func([]byte) []byte { return nil }, ErrDamaged},
		"altered":     {folder.database, replace("marmots", "parrots"), ErrDamaged},
		"newer":       {folder.database, replace("format1", "format2"), event.ErrNewerFormat},
		"newer line":  {folder.journal, replace(`"v":1`, `"v":2`), event.ErrNewerFormat},
		"broken line": {folder.journal, replace("otters", "\x00"), ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t, t.TempDir())
			check(t, prompted(store).Close())
			transcript := prompted(store)
			must(transcript.Append(2, text("otters")))
			check(t, transcript.release())
			path := c.file(transcript.dir)
			broken := c.damage(must(os.ReadFile(path)))
			check(t, os.WriteFile(path, broken, 0o600))

			health := must(store.Check(t.Context()))
			if f := health.Faults; len(f) != 1 || f[0].Path != path || !errors.Is(f[0].Err, c.want) {
				t.Fatalf("got %+v", health)
			}
			if !bytes.Equal(must(os.ReadFile(path)), broken) {
				t.Error("the file was changed")
			}
			opened, err := store.Open(transcript.summary.ID, ignore)
			if errors.Is(err, event.ErrNewerFormat) != errors.Is(c.want, event.ErrNewerFormat) || health.Sessions != 1 {
				t.Fatalf("counted %d, and opening gave %v", health.Sessions, err)
			} else if err == nil {
				check(t, opened.Close())
				if health := must(store.Check(t.Context())); len(health.Faults) > 0 {
					t.Errorf("after opening: %+v", health)
				}
			}
		})
	}
}

func TestCheckNoticesALostDatabaseAndPassesOverStrayFiles(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := prompted(store)
	must(transcript.Append(2, text("more")))
	check(t, errors.Join(transcript.release(), os.Remove(transcript.dir.database()), os.Mkdir(filepath.Join(store.sessions, "empty"), 0o700)))
	for _, stray := range []string{".DS_Store", "notes"} {
		check(t, os.WriteFile(filepath.Join(store.sessions, stray), []byte("x"), 0o600))
	}
	if health := must(store.Check(t.Context())); health.Sessions != 0 || len(health.Faults) != 1 || !strings.Contains(health.Faults[0].Err.Error(), "1 to 3 are missing") {
		t.Errorf("got %+v", health)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := store.Check(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCheckRunsBesideASessionsOwner(t *testing.T) {
	dir := t.TempDir()
	transcript, checker := prompted(newStore(t, dir)), newStore(t, dir)
	defer transcript.Close()
	var owner sync.WaitGroup
	defer owner.Wait()
	owner.Go(func() {
		for range 30 {
			must(transcript.Append(2, text(strings.Repeat("word ", 10_000))))
			must(transcript.Commit(2))
		}
	})
	for range 30 {
		if health := must(checker.Check(t.Context())); health.Sessions != 1 || len(health.Faults) > 0 || health.Catalogue != nil {
			t.Fatalf("got %+v", health)
		}
	}
}
