package textfile

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"acpd/toolbridge"
)

const (
	// lockCount is the number of lock files, which paths share by their hash.
	lockCount        = 256
	lockPollInterval = time.Millisecond
)

// ErrChangedOnDisk matches the error for a file that another program wrote after it was opened.
var ErrChangedOnDisk = errors.New("another program changed it at the same time")

// Lock excludes every other session that shares s.StateDir from changing paths, until unlock is called.
func (s *Store) Lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	dir := filepath.Join(s.StateDir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot lock the file: %w", err)
	}
	var names []string
	for _, path := range paths {
		if target, err := toolbridge.RealPath(path); err == nil { // opening the file reports an error
			path = target
		}
		names = append(names, fmt.Sprint(crc32.ChecksumIEEE([]byte(strings.ToLower(path)))%lockCount))
	}
	slices.Sort(names) // one order for all, which prevents a deadlock

	var locks []*flock.Flock
	unlock = func() {
		for _, lock := range locks {
			_ = lock.Close() // closing the descriptor releases it in any case
		}
	}
	for _, name := range slices.Compact(names) {
		locks = append(locks, flock.New(filepath.Join(dir, name)))
		if _, err := locks[len(locks)-1].TryLockContext(ctx, lockPollInterval); err != nil {
			unlock()
			return nil, fmt.Errorf("cannot lock the file: %w", err)
		}
	}
	return unlock, nil
}

// CheckUnchanged returns [ErrChangedOnDisk] if the file on disk is not the one that f was opened from.
// Call it just before saving, for the programs that do not take [Store.Lock].
func (f File) CheckUnchanged() error {
	now, _ := os.Stat(f.Real)
	switch {
	case now == nil && f.info == nil:
	case now == nil, f.info == nil, !os.SameFile(now, f.info), now.Size() != f.info.Size(), !now.ModTime().Equal(f.info.ModTime()):
		return fmt.Errorf("cannot change %s: %w", f.Name, ErrChangedOnDisk)
	}
	return nil
}
