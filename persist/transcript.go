package persist

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"acpd/event"
)

// maxLoaded bounds the bytes of events that wait in memory for a replay.
const maxLoaded = 8 << 20

// Transcript is the log of a session that this process owns. It is for one
// goroutine at a time. A write that fails adds nothing to it.
type Transcript struct {
	dir       folder
	lock      *flock.Flock
	journal   journal
	catalogue *catalogue
	summary   Summary

	committed uint64       // the number of the last event in the database
	pending   event.Merger // the events after it, which are in the journal
	// loaded spares the replay that follows a load from decoding all again. It is dropped then, or at the next commit.
	loaded atomic.Pointer[[]event.Event]
}

// Summary describes the session as it is now.
func (t *Transcript) Summary() Summary { return t.summary }

// OutputDir is where tools keep long output. It is deleted with the session.
func (t *Transcript) OutputDir() string { return t.dir.output() }

// Append numbers an event and writes it to the journal, where it survives the
// death of this process.
func (t *Transcript) Append(turn int, body event.Body) (event.Event, error) {
	pending := t.pending.Events()
	e := NewEvent(t.committed+uint64(len(pending))+1, turn, body)
	if len(pending) > 0 && event.Continues(pending[len(pending)-1].Body, body) {
		e.Seq--
	}
	if err := t.prepare(body); err != nil {
		return event.Event{}, notSaved(err)
	}
	if err := t.journal.append(e); err != nil {
		return event.Event{}, notSaved(err)
	}
	t.pending.Add(e)
	t.summarize(e)
	return e, nil
}

// Commit adds events, all or none, and syncs them and everything before them
// to disk, where they survive a power cut.
func (t *Transcript) Commit(turn int, bodies ...event.Body) ([]event.Event, error) {
	events := slices.Clone(t.pending.Events())
	for _, body := range bodies {
		if err := t.prepare(body); err != nil {
			return nil, notSaved(err)
		}
		events = append(events, NewEvent(t.committed+uint64(len(events))+1, turn, body))
	}
	if len(events) == 0 {
		return nil, nil
	}
	if err := t.dir.syncArtifacts(events); err != nil {
		return nil, notSaved(err)
	}
	if err := t.dir.commit(events); err != nil {
		return nil, notSaved(err)
	}
	t.committed += uint64(len(events))
	t.pending = event.Merger{}
	t.loaded.Store(nil)
	t.journal.clear()

	added := events[len(events)-len(bodies):]
	for _, e := range added {
		t.summarize(e)
	}
	return added, nil
}

// Events yields the transcript as it is at this call, and ends at the first
// error. The iterator may run later, on any goroutine.
func (t *Transcript) Events() iter.Seq2[event.Event, error] { return t.EventsFrom(1) }

// EventsFrom is [Transcript.Events] from the event numbered first.
func (t *Transcript) EventsFrom(first uint64) iter.Seq2[event.Event, error] {
	pending := slices.DeleteFunc(slices.Clone(t.pending.Events()), func(e event.Event) bool { return e.Seq < first })
	dir, committed := t.dir, t.committed
	return func(yield func(event.Event, error) bool) {
		next := first
		if loaded := t.loaded.Swap(nil); loaded != nil {
			for ; next <= min(committed, uint64(len(*loaded))); next++ {
				if !yield((*loaded)[next-1], nil) {
					return
				}
			}
		}
		for e, err := range Events(records(dir.database(), next, committed)) {
			dir.loadArtifacts(e.Body)
			if !yield(e, err) || err != nil {
				return
			}
		}
		for _, e := range pending {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// Close commits what is left, and gives up ownership. A session that never
// had a prompt stays in its journal, as editors open many such.
func (t *Transcript) Close() (err error) {
	if t.summary.Prompted {
		_, err = t.Commit(0)
	}
	return errors.Join(err, t.release())
}

func (t *Transcript) release() error {
	return errors.Join(t.journal.close(), t.lock.Unlock())
}

// load reads the session for its owner, and repairs it if it is damaged.
func (t *Transcript) load(visit func(event.Event)) error {
	var seen uint64
	err := t.loadAfter(&seen, visit)
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if failure := t.dir.repair(); failure != nil {
		return fmt.Errorf("%w, and cannot be recovered now: %w", err, failure)
	}
	return t.loadAfter(&seen, visit)
}

func (t *Transcript) loadAfter(seen *uint64, visit func(event.Event)) error {
	data, err := readIfAny(t.journal.path)
	if err != nil {
		return err
	}
	journalled, err := t.journal.parse(data)
	if err != nil {
		return err
	}
	var loaded []event.Event
	room := maxLoaded
	t.committed, err = t.dir.walk(journalled, seen, func(r Record) bool {
		t.dir.loadArtifacts(r.Event.Body)
		for _, blob := range event.Artifacts(r.Event.Body) {
			room -= len(blob.Value)
		}
		if room -= len(r.Line); room > 0 && r.Event.Seq == uint64(len(loaded))+1 {
			loaded = append(loaded, r.Event)
		}
		t.summary.apply(r.Event)
		visit(r.Event)
		return true
	})
	if t.pending = (event.Merger{}); err == nil {
		t.loaded.Store(&loaded)
	}
	for _, r := range journalled {
		if r.Event.Seq == t.committed+uint64(len(t.pending.Events()))+1 {
			t.pending.Add(r.Event)
		}
	}
	return err
}

// prepare stores what must be there before an event is.
func (t *Transcript) prepare(body event.Body) error {
	_, isPrompt := body.(event.TurnStarted)
	_, isTitle := body.(event.Titled)
	if (isPrompt || isTitle) && !t.summary.Prompted && t.listable() {
		if err := t.catalogue.expect(t.summary.ID); err != nil {
			return err
		}
	}
	return t.dir.saveArtifacts(body)
}

func (t *Transcript) summarize(e event.Event) {
	if t.summary.apply(e) && t.listable() {
		t.catalogue.note(t.summary)
	}
}

func (t *Transcript) listable() bool { return !IsSubagent(t.summary.ID) }

// NewEvent returns an event that happens now.
func NewEvent(seq uint64, turn int, body event.Body) event.Event {
	return event.Event{Seq: seq, Time: time.Now().UTC().Truncate(time.Microsecond), Turn: turn, Body: body}
}

func notSaved(err error) error {
	if errors.Is(err, ErrDamaged) {
		return fmt.Errorf("cannot save the session: %w; close it and open it again to recover it", err)
	}
	return fmt.Errorf("cannot save the session: %w", err)
}
