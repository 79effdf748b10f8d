package persist

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ownerGrace lets an editor start a new acpd while its last one is still exiting.
const ownerGrace = 500 * time.Millisecond

// acquire makes this process the owner of a session. The system releases the
// lock when the process dies, however it dies.
func acquire(dir folder) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), ownerGrace)
	defer cancel()
	lock := flock.New(dir.lock())
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrNotFound
	case errors.Is(err, context.DeadlineExceeded):
		return nil, inUse(dir, "wait until it is idle, or close it there")
	case err != nil:
		return nil, err
	}
	writeHint(dir.lock(), os.Getpid()) // for inUse; it fails on Windows
	return lock, nil
}

func inUse(dir folder, advice string) error {
	if pid, _ := os.ReadFile(dir.lock()); len(pid) > 0 {
		return fmt.Errorf("%w (process %s); %s", ErrInUse, pid, advice)
	}
	return fmt.Errorf("%w; %s", ErrInUse, advice)
}

// isLocked reports whether anyone holds a lock on a file, in this process or another.
func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY)) // which does not create it
	free, err := lock.TryLock()
	_ = lock.Unlock()
	return err == nil && !free
}
