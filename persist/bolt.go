package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// busyLimit is how long to wait for another process's transaction.
const busyLimit = 10 * time.Second

// view runs a transaction that reads. A missing file gives [fs.ErrNotExist].
func view(path string, read func(*bbolt.Tx) error) error {
	return viewWith(path, bbolt.Options{ReadOnly: true}, read)
}

// viewStrictly also meets the damage that would only show at the next commit, or never.
func viewStrictly(path string, read func(*bbolt.Tx) error) error {
	return viewWith(path, bbolt.Options{ReadOnly: true, PreLoadFreelist: true}, func(tx *bbolt.Tx) error {
		if !headersAreSound(path, tx.DB().Info().PageSize) {
			return damaged(path, "a header is altered")
		}
		return read(tx)
	})
}

func viewWith(path string, options bbolt.Options, read func(*bbolt.Tx) error) error {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return damaged(path, "it is empty") // bbolt would take it for a new one
	}
	return withDatabase(path, options, func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error {
			if info, err := os.Stat(path); err == nil && info.Size() < tx.Size() {
				return damaged(path, "it is cut short")
			}
			return read(tx)
		})
	})
}

// headersAreSound checks both of a database's meta pages. If one is bad, bbolt
// goes by the other, and the last commit may vanish without a word.
func headersAreSound(path string, pageSize int) bool {
	const offset, size = 16, 56 // of what the checksum covers, which follows it
	file, err := os.Open(path)
	if err != nil {
		return true // it has just been deleted
	}
	defer file.Close()
	for page := range 2 {
		var header [size + 8]byte
		_, err := file.ReadAt(header[:], int64(page*pageSize+offset))
		sum := fnv.New64a()
		if sum.Write(header[:size]); err != nil || sum.Sum64() != binary.NativeEndian.Uint64(header[size:]) {
			return false
		}
	}
	return true
}

// update runs a transaction that writes, and syncs it.
func update(path string, write func(*bbolt.Tx) error) error {
	return withDatabase(path, bbolt.Options{}, func(db *bbolt.DB) error { return db.Update(write) })
}

// create is update for a database that only the caller would create. No
// reader meets it half made, and it takes one sync where update takes three.
func create(path string, write func(*bbolt.DB) error) error {
	draft := path + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	defer os.Remove(draft)
	err := withDatabase(draft, bbolt.Options{NoSync: true, NoGrowSync: true}, func(db *bbolt.DB) error {
		if err := write(db); err != nil {
			return err
		}
		return db.Sync()
	})
	if err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return syncName(path)
}

// withDatabase opens a database for the length of use. bbolt trusts its file:
// on a damaged one it panics, or faults in its memory map. Both become errors.
func withDatabase(path string, options bbolt.Options, use func(*bbolt.DB) error) (err error) {
	var file *os.File
	options.OpenFile = func(name string, flag int, perm os.FileMode) (f *os.File, err error) {
		file, err = os.OpenFile(name, flag, perm)
		return file, err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			abandon(file)
			err = damaged(path, cause)
		}
	}()
	db, err := open(path, options)
	if err != nil {
		return err
	}
	if err := use(db); err != nil {
		_ = db.Close()
		return err
	}
	return db.Close()
}

// open waits for the file's lock in steps of 1 ms; bbolt's own are 50.
func open(path string, options bbolt.Options) (*bbolt.DB, error) {
	options.Timeout = time.Nanosecond
	for start := time.Now(); time.Since(start) < busyLimit; time.Sleep(time.Millisecond) {
		db, err := bbolt.Open(path, 0o600, &options)
		_, fromSystem := errors.AsType[syscall.Errno](err)
		switch {
		case errors.Is(err, bolterrors.ErrTimeout):
		case err == nil || fromSystem || errors.Is(err, fs.ErrNotExist):
			return db, err
		default:
			return nil, damaged(path, err)
		}
	}
	return nil, fmt.Errorf("another process has kept %s locked for %v", path, busyLimit)
}

func damaged(path string, cause any) error {
	return fmt.Errorf("%w (%s: %v)", ErrDamaged, path, cause)
}
