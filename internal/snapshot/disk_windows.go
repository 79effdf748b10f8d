package snapshot

import (
	"os"
)

const readFlags = os.O_RDONLY

// lstat has only the time of the last write to go by, as git has here.
func lstat(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	written := info.ModTime().UnixNano()
	return stamp{Mode: info.Mode(), Size: info.Size(), Modified: written, Changed: written}, nil
}
