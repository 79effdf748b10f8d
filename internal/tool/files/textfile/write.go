package textfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"acpd/internal/disk"
)

var errReadOnly = errors.New("it is read-only; ask the user before changing its permissions")

// checkWritable is needed because neither a rename nor root heeds a file's permissions.
func checkWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Perm()&0o222 == 0 || !mayWrite(path):
		return errReadOnly
	}
	return nil
}

// writeDisk stores data at a path with no symbolic links in it. The write is
// atomic unless a new file could not stand in for the old one: the old one
// has other names, another owner or a locked folder, or is a mount point.
func writeDisk(path string, data []byte) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return swapIn(path, data, nil)
	}
	if err != nil {
		return err
	}
	if !hardLinked(path, old) {
		err := swapIn(path, data, old)
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return overwrite(path, data)
}

// swapIn writes a temporary file and renames it over old, which may be nil.
func swapIn(path string, data []byte, old fs.FileInfo) (err error) {
	perm := fs.FileMode(0o666) // less the umask
	if old != nil {
		perm = 0o600 // until it has the old file's
	}
	temp, err := os.OpenFile(tempName(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			temp.Close()
			os.Remove(temp.Name())
		}
	}()
	if _, err := temp.Write(data); err != nil {
		return err
	}
	if old != nil {
		if err := inherit(temp, path, old); err != nil {
			return err
		}
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return disk.Rename(temp.Name(), path)
}

// tempName returns an unused name beside path. It begins with getTempPrefix(path), by which a rollback finds it.
func tempName(path string) string { return getTempPrefix(path) + "-" + rand.Text() + ".tmp" }

func getTempPrefix(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".acpd-%08x", crc32.ChecksumIEEE([]byte(filepath.Base(path)))))
}

// overwrite writes in place. It grows the file first, so that a full disk
// is found while the old bytes are still whole.
func overwrite(path string, data []byte) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	shared := min(info.Size(), int64(len(data)))
	if _, err := file.WriteAt(data[shared:], shared); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if _, err := file.WriteAt(data[:shared], 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}
