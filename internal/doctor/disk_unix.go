//go:build unix

package doctor

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// othersMay returns the permissions of everyone but the owner.
func othersMay(info fs.FileInfo) fs.FileMode { return info.Mode() & 0o077 }

// mayWrite asks, without writing, whether files can be made and listed in dir.
func mayWrite(dir string) error { return unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK) }
