package persist

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"acpd/event"
)

// Health is what [Store.Check] found.
type Health struct {
	// Sessions counts those that are sound.
	Sessions int
	// Catalogue is nil if it can be read, or does not exist yet.
	Catalogue *Fault
	Faults    []Fault
}

// Fault is a file that cannot be read.
type Fault struct {
	Path string
	// Err may match [ErrDamaged] or [event.ErrNewerFormat].
	Err error
}

// Dir returns the data directory.
func (s *Store) Dir() string { return filepath.Dir(s.sessions) }

// Check reads the catalogue and every session. It writes nothing and owns no
// session, so it can run beside their owners. The error is of listing them, or ctx's.
func (s *Store) Check(ctx context.Context) (health Health, err error) {
	const readers = 8
	if err := s.catalogue.read(index.check); err != nil {
		health.Catalogue = &Fault{Path: s.catalogue.path, Err: err}
	}
	ids, err := s.ids()
	if err != nil {
		return health, err
	}
	faults := make([]Fault, len(ids))
	var reading errgroup.Group
	reading.SetLimit(readers)
	for i, id := range ids {
		reading.Go(func() error {
			faults[i] = s.checkSession(ctx, id)
			return ctx.Err()
		})
	}
	if err := reading.Wait(); err != nil {
		return health, err
	}
	for _, fault := range faults {
		if fault.Err == nil {
			health.Sessions++
		}
	}
	health.Faults = slices.DeleteFunc(faults, func(f Fault) bool { return f.Err == nil || errors.Is(f.Err, ErrNotFound) })
	return health, nil
}

func (ix index) check() error {
	return errors.Join(
		ix.summaries.ForEach(func(id, _ []byte) error { _, err := ix.get(id); return err }),
		ix.recent.ForEach(func(_, id []byte) error { _, err := ix.get(id); return err }))
}

// checkSession meets what [Transcript.load] would, in the same order. Its fault is empty if all is well.
func (s *Store) checkSession(ctx context.Context, id string) Fault {
	dir, err := s.folder(id)
	if err != nil || ctx.Err() != nil {
		return Fault{Err: ErrNotFound}
	}
	journalled, err := dir.glimpseJournal()
	if err != nil {
		return Fault{Path: dir.journal(), Err: err}
	}
	last, err := verifyRecords(ctx, dir.database())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Fault{Path: dir.database(), Err: err}
	}
	for _, r := range journalled {
		if r.Event.Seq > last+1 {
			return Fault{Path: dir.database(), Err: missing(dir.database(), last+1, r.Event.Seq-1)}
		}
		last = max(last, r.Event.Seq)
	}
	if last == 0 {
		return Fault{Path: dir.database(), Err: dir.whyEmpty()}
	}
	return Fault{}
}

// verifyRecords checks every event's number and checksum, and counts them. Decoding
// is what takes time, so only the last is decoded: it has the newest format.
func verifyRecords(ctx context.Context, path string) (count uint64, err error) {
	var final []byte
	for more := true; more; {
		var lines [][]byte
		err := viewStrictly(path, func(tx *bbolt.Tx) (err error) {
			lines, more, err = copyLines(tx, count+1, math.MaxUint64)
			return err
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		if len(lines) > 0 {
			count, final = count+uint64(len(lines)), lines[len(lines)-1]
		}
	}
	if count > 0 {
		err = new(event.Event).UnmarshalJSON(final)
	}
	if err != nil && !errors.Is(err, event.ErrNewerFormat) {
		err = damaged(path, err)
	}
	return count, err
}
