package persist

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// sweepInterval is how often the catalogue is compared with every session. In
// between, it misses only a folder that somebody has put there by hand.
const sweepInterval = 24 * time.Hour

// The folder unlisted holds an empty file for each session that the catalogue
// may have yet to learn of, so that a listing need not look at the others.
func (c *catalogue) unlisted() string { return filepath.Join(filepath.Dir(c.path), "unlisted") }

// revisionFile holds the number of the last write, which betrays a catalogue that has gone back in time.
func (c *catalogue) revisionFile() string {
	return filepath.Join(filepath.Dir(c.path), "catalogue.revision")
}

// wentBack is for use within a transaction, which keeps the file from changing.
func (c *catalogue) wentBack(revision int) bool {
	text, _ := os.ReadFile(c.revisionFile())
	last, _ := strconv.Atoi(string(text))
	return revision < last
}

// expect must come before whatever makes a session one to list.
func (c *catalogue) expect(id string) error {
	if err := os.MkdirAll(c.unlisted(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.unlisted(), id), nil, 0o600)
}

// reconcile adds the sessions that the catalogue missed, as after a crash.
// It returns those that it could not write, as on a full disk.
func (c *catalogue) reconcile(truth *Store) (unwritten map[string]Summary, err error) {
	due, known := true, map[string]bool{}
	err = c.read(func(ix index) error {
		if due = c.wentBack(ix.revision()) || time.Since(ix.swept()).Abs() > sweepInterval; due {
			known = ix.ids()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	suspects, err := names(c.unlisted())
	if err != nil {
		return nil, err
	}
	var change change
	if due {
		stored, err := truth.ids()
		if err != nil {
			return nil, err
		}
		for _, id := range stored {
			if !known[id] {
				suspects = append(suspects, id)
			}
			delete(known, id)
		}
		change.remove, change.swept = slices.Collect(maps.Keys(known)), len(stored) > 0
		truth.removeOldDrafts()
		removeOlder(c.unlisted(), sweepInterval)
	}
	change.put = c.summarize(truth, suspects)
	if err = c.write(change); err == nil || errors.Is(err, ErrDamaged) {
		return nil, err
	}
	c.log.Warn().Err(err).Msg("cannot update the list of sessions")
	return change.put, nil
}

// summarize reads sessions for the list, and lets those expire that were never used.
func (c *catalogue) summarize(truth *Store, ids []string) map[string]Summary {
	listed := map[string]Summary{}
	for _, id := range ids {
		switch summary, err := truth.peek(id); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			c.log.Warn().Err(err).Str("session", id).Msg("cannot list a session")
		case summary.Prompted:
			listed[id] = summary
		default:
			truth.expire(summary)
		}
	}
	return listed
}

// names lists a folder that may be missing.
func names(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}
