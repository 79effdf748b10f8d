package persist

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"acpd/event"
)

func TestAnImportIsWholeOrAbsent(t *testing.T) {
	source := newStore(t, t.TempDir())
	id := busy(t, source).summary.ID
	store, cut := newStore(t, t.TempDir()), errors.New("cut off")
	_, err := store.Import(func(yield func(Record, error) bool) {
		for r, err := range source.Read(id) {
			if yield(r, err); store.Holds(id) {
				t.Error("it can be seen before it is whole")
			}
		}
		yield(Record{}, cut)
	})
	if left := append(must(store.ids()), must(names(store.drafts()))...); !errors.Is(err, cut) || len(left) > 0 {
		t.Fatalf("got %v, and left %v", err, left)
	}

	errs := make([]error, 4)
	var importers sync.WaitGroup
	for i := range errs {
		importers.Go(func() { _, errs[i] = newStore(t, store.Dir()).Import(source.Read(id)) })
	}
	importers.Wait()
	stored := 0
	for _, err := range errs {
		if err == nil {
			stored++
		} else if !errors.Is(err, ErrExists) {
			t.Error(err)
		}
	}
	if stored != 1 || len(readAll(t, store, id)) != 153 || len(listAll(t, store, "")) != 1 || !store.Imported(id) {
		t.Errorf("stored %d times", stored)
	}
}

func TestAForkAndItsParentDoNotShareWhatCanChange(t *testing.T) {
	store := newStore(t, t.TempDir())
	parent := prompted(store)
	must(parent.Append(2, event.TurnStarted{Content: []event.Content{event.Image("image/png", []byte("\x89PNG"))}}))
	files := []string{"output/call_1_1.txt", "output/shell-1.log", "files/ab/cd"}
	for _, name := range files {
		path := filepath.Join(string(parent.dir), name)
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(name), 0o600)))
	}
	must(store.Fork(parent.summary.ID, func(yield func(Record, error) bool) {
		for r, err := range store.Read(parent.summary.ID) {
			if r.Event.Seq == 1 {
				r, err = NewRecord(NewEvent(1, 0, event.SessionStarted{ID: "fork"}))
			}
			yield(r, err)
		}
	}))
	check(t, os.WriteFile(filepath.Join(string(parent.dir), files[0]), []byte("rewritten"), 0o600))
	check(t, errors.Join(parent.Close(), store.Delete(parent.summary.ID)))
	for _, name := range files {
		if got := must(os.ReadFile(filepath.Join(store.sessions, "fork", name))); string(got) != name {
			t.Errorf("%s holds %q", name, got)
		}
	}
	if got := readAll(t, store, "fork")[3].Body.(event.TurnStarted).Content[0].Data.Value; got != "\x89PNG" {
		t.Errorf("the image is %q", got)
	}
}

func TestProcessesChangeProjectsAtOnce(t *testing.T) {
	dir := t.TempDir()
	var changers sync.WaitGroup
	for i := range 16 {
		changers.Go(func() {
			name, pinned := new("named"), new(true)
			if i%2 == 0 {
				name = nil
			} else {
				pinned = nil
			}
			if err := newStore(t, dir).SaveProject(fmt.Sprint("/w", i/2), name, pinned); err != nil {
				t.Error(err)
			}
		})
	}
	changers.Wait()
	check(t, os.WriteFile(filepath.Join(dir, "projects", "damaged.json"), []byte("{"), 0o600))
	projects := must(newStore(t, dir).Projects())
	for _, p := range projects {
		if len(projects) != 8 || p.Name != "named" || !p.Pinned {
			t.Fatalf("got %v", projects)
		}
	}
}
