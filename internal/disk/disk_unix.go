//go:build unix

package disk

import "golang.org/x/sys/unix"

// Free returns how many bytes this user may still write to the disk that holds dir.
func Free(dir string) (bytes float64, err error) {
	var disk unix.Statfs_t
	err = unix.Statfs(dir, &disk)
	return float64(disk.Bavail) * float64(disk.Bsize), err
}
