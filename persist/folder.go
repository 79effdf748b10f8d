package persist

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// folder is the directory of one session.
type folder string

func (f folder) database() string  { return filepath.Join(string(f), "transcript.db") }
func (f folder) journal() string   { return filepath.Join(string(f), "journal.jsonl") }
func (f folder) start() string     { return filepath.Join(string(f), "start.json") }
func (f folder) artifacts() string { return filepath.Join(string(f), "artifacts") }
func (f folder) output() string    { return filepath.Join(string(f), "output") }
func (f folder) files() string     { return filepath.Join(string(f), "files") }
func (f folder) imported() string  { return filepath.Join(string(f), "imported") }
func (f folder) notice() string    { return filepath.Join(string(f), "notice") }
func (f folder) lock() string      { return filepath.Join(string(f), "lock") }
func (f folder) wanted() string    { return filepath.Join(string(f), "wanted") }
func (f folder) handover() string  { return filepath.Join(string(f), "handover") }
func (f folder) releasing() string { return filepath.Join(string(f), "releasing") }

// exists reports whether the folder holds a session. It does not while one is being created or deleted.
func (f folder) exists() bool { return exists(f.database()) || exists(f.journal()) }

// remove deletes a session whose lock the caller holds, and releases that. The
// log goes last, so that what a crash leaves is still a session, and can be deleted again.
func (f folder) remove(lock *flock.Flock) error {
	log := []string{f.journal(), f.database(), f.imported()}
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if path := filepath.Join(string(f), entry.Name()); path != f.lock() && !slices.Contains(log, path) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	for _, path := range log {
		if err == nil {
			err = os.RemoveAll(path)
		}
	}
	if err := errors.Join(err, lock.Unlock()); err != nil { // first, as Windows cannot remove a locked file
		return err
	}
	return os.RemoveAll(string(f))
}
