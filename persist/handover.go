package persist

import (
	"time"

	"github.com/gofrs/flock"
)

// A handover moves an idle session to another process. The requester holds a
// shared lock on the "handover" file and rings the owner's bell, as in [Store.Vacate].
// An owner that agrees holds a lock on the "releasing" file while it closes the
// session, so the requester waits long only if the wait will succeed.

// RequestHandover asks the owner of the session id, if it has one, to close it, and waits for that.
// A busy owner does not respond; opening the session then fails with [ErrInUse].
func (s *Store) RequestHandover(id string) {
	dir, err := s.folder(id)
	if err != nil || !isLocked(dir.lock()) {
		return
	}
	request := flock.New(dir.handover())
	defer request.Close()
	for start := time.Now(); isLocked(dir.lock()); time.Sleep(ringInterval) {
		timeout := ownerGrace
		if isLocked(dir.releasing()) {
			timeout = vacateLimit
		}
		if time.Since(start) > timeout {
			return
		}
		if locked, _ := request.TryRLock(); locked {
			ring(dir)
		}
	}
}

// AcceptHandover runs closeSession, and has the requester of a handover wait for it.
func (s *Store) AcceptHandover(id string, closeSession func() error) error {
	if dir, err := s.folder(id); err == nil {
		marker := flock.New(dir.releasing())
		_ = marker.RLock() // without it, the requester only times out sooner
		defer marker.Close()
	}
	return closeSession()
}
