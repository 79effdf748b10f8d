//go:build unix

package search

import (
	"errors"
	"io"
	"syscall"
)

// descriptor is an open file without the set-up of an [os.File], whose extra
// system calls cost as much as searching a small file does.
type descriptor int

// openFile is safe even if a link or pipe has just taken the file's place.
func openFile(path string) (io.ReadCloser, error) {
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	})
	return descriptor(fd), err
}

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return syscall.Read(int(d), buffer) })
	if n == 0 && len(buffer) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return syscall.Close(int(d)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
