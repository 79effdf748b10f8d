//go:build unix

package persist

import (
	"os"

	"golang.org/x/sys/unix"
)

// abandon releases the file of a database that panicked. Closing is not
// enough, because the memory map that bbolt leaves behind keeps the lock.
func abandon(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	_ = file.Close()
}
