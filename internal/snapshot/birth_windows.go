package snapshot

import (
	"os"
	"syscall"
)

func birth(path string) int64 {
	if info, err := os.Lstat(path); err == nil {
		if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
			return max(data.CreationTime.Nanoseconds(), 0)
		}
	}
	return 0
}
