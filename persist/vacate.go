package persist

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// A process asks a session's owner to close it in two steps. It takes a shared
// lock on the session's "wanted" file, and then rings the owner's bell, which
// only wakes the owner to look at that lock. The request thus ends when the
// asker gives up or dies, and an owner that was stopped ignores it on waking.

const (
	// vacateLimit leaves an owner the time to stop its commands and commit.
	vacateLimit = 10 * time.Second
	// ringInterval repeats the ring, as an owner may have only just opened the session.
	ringInterval = 20 * time.Millisecond
)

// Vacate asks the owners of sessions to close them, and waits until they have.
// For each that does not in time, its error matches [ErrInUse].
func (s *Store) Vacate(ids []string) (err error) {
	requests := map[string]*flock.Flock{}
	defer func() {
		for _, request := range requests {
			err = errors.Join(err, request.Unlock())
		}
	}()
	owned := slices.Clone(ids)
	for deadline := time.Now().Add(vacateLimit); ; time.Sleep(ringInterval) {
		owned = slices.DeleteFunc(owned, func(id string) bool {
			dir, err := s.folder(id)
			if err != nil || !isLocked(dir.lock()) {
				return true
			}
			if requests[id] == nil {
				requests[id] = flock.New(dir.wanted())
			}
			if asking, _ := requests[id].TryRLock(); asking {
				ring(dir)
			}
			return false
		})
		if len(owned) == 0 || time.Now().After(deadline) {
			break
		}
	}
	for _, id := range owned {
		dir, _ := s.folder(id)
		failure := inUse(dir, "it was not closed on request, so close it there or end that process")
		nameSession(id, &failure)
		err = errors.Join(err, failure)
	}
	return err
}

// OnWanted is for a session's owner. It calls onVacate repeatedly while another process is in
// [Store.Vacate], and onHandover while one is in [Store.RequestHandover], on a goroutine
// that stop waits for. Call stop before giving the session up.
func (s *Store) OnWanted(id string, onVacate, onHandover func()) (stop func(), err error) {
	dir, err := s.folder(id)
	if err != nil {
		return nil, err
	}
	bell, err := hangBell(dir)
	if err != nil {
		return nil, err
	}
	var stopping atomic.Bool
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for bell.wait() == nil && !stopping.Load() {
			if isLocked(dir.wanted()) {
				onVacate()
			} else if isLocked(dir.handover()) {
				onHandover()
			}
		}
	}()
	return sync.OnceFunc(func() {
		defer bell.remove()
		for stopping.Store(true); ; {
			bell.wake()
			select {
			case <-stopped:
				return
			case <-time.After(ringInterval): // a stray reader of the bell, such as a backup, may have taken that
			}
		}
	}), nil
}
