//go:build unix

package restore

import (
	"os"
	"path/filepath"
	"syscall"
)

// adopt gives something new the owner of what it replaces, or else of its
// directory, if it may. So root, as in a container, does not take files from their user.
func adopt(fresh, replaced string) {
	info, err := os.Lstat(replaced)
	if err != nil || fresh == replaced {
		info, err = os.Lstat(filepath.Dir(replaced))
	}
	if err != nil {
		return
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(fresh, int(owner.Uid), int(owner.Gid))
	}
}
