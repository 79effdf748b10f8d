package persist

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"acpd/event"
)

func listAll(t *testing.T, store *Store, dir string) (ids []string) {
	t.Helper()
	for cursor := ""; ; {
		page, next, err := store.List(dir, cursor)
		check(t, err)
		for _, s := range page {
			ids = append(ids, s.ID)
		}
		if cursor = next; cursor == "" {
			return ids
		}
	}
}

func TestListPagesLatestFirstByDirectory(t *testing.T) {
	store := newStore(t, t.TempDir())
	want := map[string][]string{"/unused": nil}
	for i := range pageSize + 5 {
		dir := "/a"
		if i < 3 {
			dir = "/a/b"
		}
		transcript := must(store.Create(dir, ignore))
		must(transcript.Append(1, event.TurnStarted{}))
		check(t, transcript.release())
		for _, filter := range []string{"", dir} {
			want[filter] = slices.Insert(want[filter], 0, transcript.summary.ID)
		}
	}
	check(t, must(store.Create("/a", ignore)).Close()) // never prompted
	for dir, ids := range want {
		if got := listAll(t, store, dir); !slices.Equal(got, ids) {
			t.Errorf("in %q: got %v, want %v", dir, got, ids)
		}
	}

	oldest := must(store.Open(want[""][pageSize+4], ignore))
	must(oldest.Commit(1, event.TurnEnded{}))
	check(t, errors.Join(oldest.Close(), store.Delete(want[""][0])))
	if got := listAll(t, store, ""); !slices.Equal(got, append([]string{oldest.summary.ID}, want[""][1:pageSize+4]...)) {
		t.Errorf("after a turn and a delete: got %v", got)
	}

	for _, cursor := range []string{"made-up", "bm90LWEtY3Vyc29yLWF0LWFsbC1ub3Q"} {
		if _, _, err := store.List("", cursor); !errors.Is(err, ErrBadCursor) {
			t.Errorf("cursor %q: %v", cursor, err)
		}
	}
}

func TestTheCatalogueIsMendedFromTheSessions(t *testing.T) {
	for name, harm := range map[string]func(path string, before []byte) error{
		"lost":    func(path string, _ []byte) error { return os.Remove(path) },
		"emptied": func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"cut":     func(path string, _ []byte) error { return os.Truncate(path, 9000) },
		"garbage": func(path string, _ []byte) error { return os.WriteFile(path, make([]byte, 1<<16), 0o600) },
		"stale":   func(path string, before []byte) error { return os.WriteFile(path, before, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path, first := filepath.Join(dir, "catalogue.db"), newStore(t, dir)
			deleted, kept := prompted(first), prompted(first)
			listAll(t, first, "")
			before := must(os.ReadFile(path))
			stillOpen := prompted(first)
			defer stillOpen.Close()
			check(t, errors.Join(deleted.Close(), kept.Close(), first.Delete(deleted.summary.ID)))
			first.Close()
			check(t, harm(path, before))

			if got, want := listAll(t, newStore(t, dir), "/w"), []string{stillOpen.summary.ID, kept.summary.ID}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestASessionPromptedJustBeforeACrashIsListed(t *testing.T) {
	dir := t.TempDir()
	first := newStore(t, dir)
	transcript := must(first.Create("/w", ignore))
	listAll(t, first, "")
	first.Close() // so it writes no more
	must(transcript.Append(1, event.TurnStarted{}))
	check(t, transcript.release())
	if got := listAll(t, newStore(t, dir), ""); len(got) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestOnlySessionsThatWereNeverUsedExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first := newStore(t, dir)
		unused, open, used := must(first.Create("/w", ignore)), must(first.Create("/w", ignore)), prompted(first)
		defer open.Close()
		check(t, errors.Join(unused.Close(), used.Close()))
		<-time.After(unusedLifetime + time.Hour)
		recent := must(first.Create("/w", ignore))
		check(t, errors.Join(recent.Close(), os.Remove(first.catalogue.path)))

		listAll(t, newStore(t, dir), "")
		if got, want := must(first.ids()), slices.Sorted(slices.Values([]string{open.summary.ID, used.summary.ID, recent.summary.ID})); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestASessionThatIsUsedAtTheLastMomentDoesNotExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newStore(t, t.TempDir())
		old := must(store.Create("/w", ignore))
		check(t, old.Close())
		<-time.After(unusedLifetime + time.Hour)
		seen := must(store.peek(old.summary.ID))

		revived := must(store.Open(old.summary.ID, ignore))
		must(revived.Append(1, event.TurnStarted{}))
		check(t, revived.Close())

		store.expire(seen)
		check(t, must(store.Open(old.summary.ID, ignore)).Close())
	})
}

func TestACatalogueThatCannotBeWrittenStillListsEverySession(t *testing.T) {
	store := newStore(t, t.TempDir())
	store.catalogue.path = filepath.Join(store.Dir(), "link") // which leads nowhere, so it can be neither read nor made
	if err := os.Symlink(filepath.Join("no", "where"), store.catalogue.path); err != nil {
		t.Skip(err)
	}
	for range pageSize + 2 {
		transcript := must(store.Create("/w", ignore))
		must(transcript.Append(1, event.TurnStarted{}))
		check(t, transcript.release())
	}
	if got, projects := listAll(t, store, "/w"), must(store.Projects()); len(got) != pageSize+2 || projects[0].Sessions != len(got) {
		t.Errorf("listed %d sessions in %v", len(got), projects)
	}
}

func TestAFolderThatIsPutBackByHandIsListedWithinADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newStore(t, t.TempDir())
		transcript, aside := prompted(store), filepath.Join(store.Dir(), "aside")
		check(t, errors.Join(transcript.Close(), prompted(store).Close()))
		listAll(t, store, "")
		check(t, os.Rename(string(transcript.dir), aside))
		if got := listAll(t, store, ""); len(got) != 1 {
			t.Errorf("while it is away: %v", got)
		}
		check(t, os.Rename(aside, string(transcript.dir)))
		<-time.After(sweepInterval + time.Minute)
		if got := listAll(t, store, ""); len(got) != 2 {
			t.Errorf("once it is back: %v", got)
		}
	})
}

// BenchmarkList times a page in a process that has just started, among 100 sessions and
// among 10,000 in turn, of which as many again never had a prompt. It reports the ratio.
func BenchmarkList(b *testing.B) {
	fill := func(sessions int) (dir, middle string) {
		store := newStore(b, b.TempDir())
		for i := range 2 * sessions {
			transcript := must(store.Create("/w", ignore))
			if i%2 == 0 {
				must(transcript.Append(1, event.TurnStarted{}))
				must(transcript.Append(1, event.Titled{Title: "A title of the usual length, more or less"}))
			}
			if check(b, transcript.release()); i == sessions {
				middle = cursorAfter(transcript.summary)
			}
		}
		_, _, err := store.List("", "") // the day's sweep
		check(b, err)
		return store.Dir(), middle
	}
	few, fewMiddle := fill(100)
	many, manyMiddle := fill(10_000)
	for name, cursors := range map[string][2]string{"first page": {}, "middle page": {fewMiddle, manyMiddle}} {
		b.Run(name, func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, dir := range []string{few, many} {
					start, store := time.Now(), NewStore(b.Context(), dir)
					if page, _, err := store.List("/w", cursors[i]); len(page) != pageSize {
						b.Fatalf("listed %d: %v", len(page), err)
					}
					store.Close()
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[0].Microseconds())/float64(b.N), "µs/page-of-100")
			b.ReportMetric(float64(took[1].Microseconds())/float64(b.N), "µs/page-of-10000")
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
		})
	}
}
