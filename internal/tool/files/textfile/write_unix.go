//go:build linux || darwin

package textfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func mayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }

func hardLinked(_ string, info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// inherit gives temp the owner, attributes and mode of the file at path. The
// mode comes last, because a change of owner clears the setuid bit. Every
// refusal is a permission error, to have the file written in place instead.
func inherit(temp *os.File, path string, old fs.FileInfo) error {
	stat := old.Sys().(*syscall.Stat_t)
	if err := temp.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		return errors.Join(fs.ErrPermission, err)
	}
	copyAttributes(temp, path)
	if err := temp.Chmod(old.Mode()); err != nil {
		return errors.Join(fs.ErrPermission, err)
	}
	return nil
}

// copyAttributes copies the extended attributes that the system lets it. On
// Linux, they hold access lists and security labels.
func copyAttributes(temp *os.File, path string) {
	buffer := make([]byte, 64<<10) // the most that Linux allows
	size, err := unix.Listxattr(path, buffer)
	if err != nil {
		return
	}
	for name := range strings.FieldsFuncSeq(string(buffer[:size]), func(r rune) bool { return r == 0 }) {
		if size, err := unix.Getxattr(path, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(temp.Fd()), name, buffer[:size], 0)
		}
	}
}
