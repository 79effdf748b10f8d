// Package restore writes files back, so that a crash cannot leave the job half done.
//
// The order is: a marker that holds the whole plan, then the commit in the
// session's log, then a note of that in the marker, then the writes, and last
// the marker's removal. Whoever finds a marker finishes its writes if it was
// committed, and else drops it. Once the writes have begun they need nothing of
// the session, which may be damaged or deleted by then. A log alone never
// causes a write, since it may have been imported.
package restore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acpd/internal/extension/checkpoint/vault"
)

// Plan is one restore. The contents on both sides of each step are in the session's vault.
type Plan struct {
	Heading
	// Steps have absolute paths.
	Steps []vault.Change
	// Committed says that the session's log has held the plan, whether or not it still does.
	Committed bool
}

// Heading is what can be read of a plan at once, however long that is.
type Heading struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	// Receipt names its event in the session's vault.
	Receipt string `json:"receipt"`
	// Roots are directories that hold all that it writes.
	Roots []vault.Path `json:"roots"`
	// MaxFile is the size above which a file cannot be one that a step expects.
	MaxFile int64 `json:"max_file"`
}

// Skipped is a step that was not made.
type Skipped struct {
	Path   vault.Path `json:"path"`
	Reason string     `json:"reason"`
}

// Journal is the markers of the restores that are under way, in any process.
type Journal struct {
	Dir string
	// Vault finds a session's contents.
	Vault func(session string) vault.Vault
}

// Recovery is what it takes to finish the plans of others.
type Recovery struct {
	// Due says whether a plan has been committed, and has not ended.
	Due      func(Plan) (bool, error)
	Finished func(Plan, []Skipped) error
}

// Run carries out a plan. Once commit has succeeded, it goes on to the end whatever becomes of ctx.
func (j Journal) Run(ctx context.Context, plan Plan, commit func() error, finished func([]Skipped) error) error {
	m := marker(filepath.Join(j.Dir, plan.ID))
	lock, err := m.lock(ctx, true)
	if err != nil {
		return err
	}
	defer m.release(lock)
	var contents []string
	for _, step := range plan.Steps {
		contents = append(contents, step.After.Hash)
	}
	if err = j.Vault(plan.Session).Share(contents, m.contents()); err == nil {
		err = m.write(plan)
	}
	if err == nil {
		if err = commit(); err == nil {
			m.commit()
			err = finished(plan.write(m.contents()))
		}
	}
	return errors.Join(err, os.RemoveAll(m.file()))
}

// Recover finishes every restore that was cut off, and waits for none that is running.
func (j Journal) Recover(r Recovery) (err error) {
	for _, m := range j.markers() {
		err = errors.Join(err, m.recover(context.Background(), false, r))
	}
	entries, _ := os.ReadDir(j.Dir)
	for _, entry := range entries { // of those that were cut off before their marker, or after it
		m := marker(filepath.Join(j.Dir, entry.Name()))
		if info, err := entry.Info(); err == nil && entry.IsDir() && time.Since(info.ModTime()) > 24*time.Hour && m.gone() {
			_ = os.RemoveAll(string(m))
		}
	}
	return err
}

// Await returns once none of the restores that matter is running or half done.
func (j Journal) Await(ctx context.Context, matters func(Heading) bool, r Recovery) (err error) {
	for _, m := range j.markers() {
		// One with no heading has written nothing.
		if heading, torn := m.heading(); torn != nil || matters(heading) {
			err = errors.Join(err, m.recover(ctx, torn == nil, r))
		}
	}
	return err
}

func (m marker) recover(ctx context.Context, wait bool, r Recovery) error {
	lock, err := m.lock(ctx, wait)
	if lock != nil {
		defer m.release(lock)
	}
	if m.gone() {
		return nil
	} else if lock == nil {
		return err
	}
	plan, whole, err := m.read()
	var due bool
	if whole { // a torn marker came before any commit
		due, err = r.Due(plan)
	}
	if err != nil {
		return err
	} else if due {
		m.commit()
		err = r.Finished(plan, plan.write(m.contents()))
	}
	return errors.Join(err, os.Remove(m.file()))
}

func (j Journal) markers() (markers []marker) {
	entries, _ := os.ReadDir(j.Dir)
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), markerSuffix); ok && strings.Trim(id, ".") != "" {
			markers = append(markers, marker(filepath.Join(j.Dir, id)))
		}
	}
	return markers
}

// writeSynced makes a new file with exactly these permissions.
func writeSynced(path string, data []byte, perm fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Chmod(perm), file.Sync(), file.Close())
}
