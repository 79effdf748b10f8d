package snapshot

import (
	"io/fs"
	"path/filepath"

	"acpd/internal/disk"
)

// The free space that copies of files never take. A small copy may go much
// further, so that an ordinary edit can be undone on a disk that is nearly full.
const (
	reserve      = 256 << 20
	smallReserve = 8 << 20
	small        = 1 << 20
)

// HasRoom reports whether the disk that holds dir can spare some bytes.
func HasRoom(dir string, bytes int64) bool {
	free, err := disk.Free(dir)
	return err != nil || fits(bytes, free)
}

func fits(bytes int64, free float64) bool {
	left := free - float64(bytes)
	return left > reserve || bytes <= small && left > smallReserve
}

// Size adds up the files under dir.
func Size(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
