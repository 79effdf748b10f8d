package persist

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acpd/event"
)

// busy returns a session as kill -9 leaves it: thirty turns committed, and a notice in the journal.
func busy(t *testing.T, store *Store) *Transcript {
	transcript := must(store.Create(t.TempDir(), ignore))
	must(transcript.Append(0, event.Configured{Mode: event.ModeBypass}))
	for turn := 1; turn <= 30; turn++ {
		call := fmt.Sprint("call_", turn)
		must(transcript.Commit(turn,
			event.TurnStarted{Prompt: "p", Content: []event.Content{event.Text(fmt.Sprintf("prompt %d.", turn))}},
			event.Replied{Calls: []event.Call{{ID: call}}},
			event.CallEnded{Call: call, Result: event.Failure(strings.Repeat("x", turn*200))},
			event.Replied{}, event.TurnEnded{Prompt: "p"}))
	}
	must(transcript.Append(0, event.Notice{Text: "journalled"}))
	check(t, transcript.release())
	return transcript
}

func fill(b []byte, from, to int) []byte {
	copy(b[from:to], bytes.Repeat([]byte{0xab}, to-from))
	return b
}

func TestWhatCanBeReadOfADamagedDatabaseIsRecovered(t *testing.T) {
	page := os.Getpagesize()
	for name, c := range map[string]struct {
		damage      func([]byte) []byte
		least, most int // prompts
	}{
		"garbage":        {func(b []byte) []byte { return fill(b, 0, len(b)) }, 0, 0},
		"emptied":        {func([]byte) []byte { return nil }, 0, 0},
		"truncated":      {func(b []byte) []byte { return b[:bytes.LastIndex(b, []byte("prompt 15."))] }, 1, 29},
		"both headers":   {func(b []byte) []byte { return fill(b, 0, 2*page) }, 30, 30},
		"first header":   {func(b []byte) []byte { return fill(b, 40, 41) }, 30, 30},
		"second header":  {func(b []byte) []byte { return fill(b, page+40, page+41) }, 30, 30},
		"shifted":        {func(b []byte) []byte { return b[3:] }, 30, 30},
		"altered prompt": {func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("prompt 7."), []byte("prompt 0.")) }, 29, 29},
		"bad pages": {func(b []byte) []byte {
			for at := 2 * page; at < len(b); at += page {
				fill(b, at, at+4)
			}
			return b
		}, 15, 30},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := newStore(t, t.TempDir())
			transcript, other := busy(t, store), prompted(store)
			check(t, other.Close())
			id, path := transcript.summary.ID, transcript.dir.database()
			broken := c.damage(must(os.ReadFile(path)))
			store.Close()
			check(t, errors.Join(os.WriteFile(path, broken, 0o600), os.Remove(store.catalogue.path)))

			store = newStore(t, store.Dir())
			read := readAll(t, store, id)
			if got := listAll(t, store, transcript.summary.RealDir); !slices.Equal(got, []string{id}) || !bytes.Equal(must(os.ReadFile(path)), broken) {
				t.Errorf("listed %v, or reading changed the file", got)
			}
			var opened []event.Event
			check(t, must(store.Open(id, func(e event.Event) { opened = append(opened, e) })).Close())
			if last := len(opened) - 1; !reflect.DeepEqual(opened[:last], read[:last]) || Recovery(opened[last]) != store.Notice(id) {
				t.Errorf("opened %v\nread %v", opened, read)
			}
			if copies := must(filepath.Glob(path + ".damaged-*")); len(broken) > 0 &&
				(len(copies) != 1 || !bytes.Equal(must(os.ReadFile(copies[0])), broken) || !strings.Contains(store.Notice(id), copies[0])) {
				t.Errorf("kept %v, and said %q", copies, store.Notice(id))
			}
			var grammar Grammar
			prompts, journalled, mode := 0, false, event.ModeDefault
			for _, e := range opened {
				check(t, grammar.Add(e))
				switch body := e.Body.(type) {
				case event.TurnStarted:
					prompts += strings.Count(event.PlainText(body.Content), fmt.Sprintf("prompt %d.", e.Turn))
				case event.Notice:
					journalled = e.Seq == 153
				case event.Configured:
					mode = body.Mode
				}
			}
			if prompts < c.least || prompts > c.most || !journalled || mode != event.ModeDefault {
				t.Errorf("%d prompts, the journal: %v, mode %s", prompts, journalled, mode)
			}
			if notice := store.Notice(id); strings.Contains(notice, "None of its conversation") != (prompts == 0) {
				t.Errorf("with %d prompts, it said %q", prompts, notice)
			}
			if health := must(store.Check(t.Context())); health.Sessions != 2 || store.Notice(other.summary.ID) != "" {
				t.Errorf("afterwards: %+v", health)
			}
		})
	}
}

func TestTheLinesAfterADamagedOneInTheJournalAreRecovered(t *testing.T) {
	for old, with := range map[string]string{`two"`: "two\x00", "two\"}}\n": "\x00\x00", `"seq":5`: `"seq":95`} {
		store := newStore(t, t.TempDir())
		transcript := prompted(store)
		for _, word := range []string{"one", "two", "three"} {
			must(transcript.Append(0, event.Notice{Text: word}))
		}
		broken := bytes.Replace(must(os.ReadFile(transcript.dir.journal())), []byte(old), []byte(with), 1)
		check(t, os.WriteFile(transcript.dir.journal(), broken, 0o600))

		transcript, events := reopen(t, store, transcript)
		copies := must(filepath.Glob(transcript.dir.journal() + ".damaged-*"))
		if len(copies) != 1 || !bytes.Equal(must(os.ReadFile(copies[0])), broken) || !strings.Contains(store.Notice(transcript.summary.ID), copies[0]) ||
			events[3].Body != (event.Notice{Text: "one"}) || events[4].Body.Type() != KindLost || events[5].Body != (event.Notice{Text: "three"}) {
			t.Errorf("%q: kept %v, read %v", with, copies, events)
		}
	}
}

func TestARepairThatIsCutOffStartsOver(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := busy(t, store)
	id, dir := transcript.summary.ID, transcript.dir
	broken, journal := fill(must(os.ReadFile(dir.database())), 0, 100), must(os.ReadFile(dir.journal()))
	check(t, errors.Join(os.WriteFile(dir.database(), broken, 0o600), os.MkdirAll(filepath.Join(dir.notice(), "in the way"), 0o700)))
	if _, err := store.Open(id, ignore); !errors.Is(err, ErrDamaged) || !bytes.Equal(must(os.ReadFile(dir.database())), broken) {
		t.Fatalf("got %v", err)
	}
	check(t, errors.Join(os.RemoveAll(dir.notice()), os.WriteFile(dir.database()+".new", []byte("half made"), 0o600)))
	check(t, must(store.Open(id, ignore)).Close())
	want := readAll(t, store, id)
	check(t, os.WriteFile(dir.journal(), journal, 0o600)) // as if it had not been emptied yet
	if _, got := reopen(t, store, must(store.Open(id, ignore))); !reflect.DeepEqual(got, want) || len(got) < 153 {
		t.Errorf("got %d events, want %d", len(got), len(want))
	}
}

func TestASessionThatLostItsDatabaseKeepsItsDirectory(t *testing.T) {
	store := newStore(t, t.TempDir())
	transcript := must(store.Create(t.TempDir(), ignore))
	must(transcript.Commit(1, event.TurnStarted{}))
	check(t, os.Remove(transcript.dir.database()))
	if opened, _ := reopen(t, store, transcript); opened.summary.Dir != transcript.summary.Dir || !strings.Contains(store.Notice(opened.summary.ID), "missing") {
		t.Errorf("got %+v", opened.summary)
	}
}
