package textfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpd/internal/disk"
)

// undoPatience bounds the wait for an editor to take back one change. Undoing
// goes on after a cancel.
const undoPatience = 3 * time.Second

// step is a change that has been made, and what it takes to undo it.
type step struct {
	Change
	// aside is where a deleted file waits until all has gone well.
	aside string
	// folders are those that the change had to make, innermost first.
	folders []string
}

// SaveAll makes changes in order, and if one fails, undoes those before it. It
// returns the changes that stand, as they turned out. After an error there are
// none, unless undoing failed too, and then the error names them. The caller
// holds [Store.Lock] for all the files. After a crash, [Store.RollBackInterrupted] undoes the changes.
func (s *Store) SaveAll(ctx context.Context, changes []Change) (made []Change, err error) {
	steps := make([]step, len(changes))
	for index, c := range changes {
		steps[index].Change = c
		if c.removes() {
			steps[index].aside = tempName(c.Before.Real)
		}
	}
	var journalPath string
	if len(steps) > 1 || len(steps) == 1 && steps[0].removes() {
		if journalPath, err = s.writeJournal(steps); err != nil {
			return nil, fmt.Errorf("cannot store what undoing the patch needs, so no file was changed: %w", err)
		}
	}
	for index := range steps {
		next := &steps[index]
		next.folders = missingFolders(next.After.Real)
		if err = s.take(ctx, next); err != nil {
			removeFolders(next.folders)
			steps, err = s.undoAll(ctx, steps[:index], err)
			break
		}
	}
	for _, step := range steps {
		if made = append(made, step.Change); step.aside != "" {
			_ = os.Remove(step.aside) // whoever could rename it can remove it
		}
	}
	if journalPath != "" {
		err = errors.Join(err, os.Remove(journalPath), disk.SyncDir(s.getJournalDir()))
	}
	return made, err
}

func (s *Store) take(ctx context.Context, next *step) (err error) {
	switch c := next.Change; {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.removes():
		if err := rename(c.Before.Real, next.aside); err != nil {
			return fmt.Errorf("cannot delete %s: %w", c.Before.Name, err)
		}
	case c.moves():
		if err := rename(c.Before.Real, c.After.Real); err != nil {
			return fmt.Errorf("cannot move %s to %s: %w; use a shell command", c.Before.Name, c.After.Name, err)
		}
	default:
		next.Change, err = s.Save(ctx, c)
	}
	return err
}

// undoAll stops at the first step that it cannot undo, since those before may
// be what that one rests on. It returns the steps that stand.
func (s *Store) undoAll(ctx context.Context, steps []step, cause error) ([]step, error) {
	for i, step := range slices.Backward(steps) {
		if err := s.undo(ctx, step); err != nil {
			return steps[:i+1], fmt.Errorf("%w\nUndoing the changes before that failed too: %w\nThese changes stand, and no others: %s",
				cause, err, describe(steps[:i+1]))
		}
		removeFolders(step.folders)
	}
	return nil, fmt.Errorf("%w\nAll other files are as they were", cause)
}

func (s *Store) undo(ctx context.Context, done step) error {
	switch {
	case done.removes():
		return rename(done.aside, done.Before.Real)
	case done.moves():
		return rename(done.After.Real, done.Before.Real)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoPatience)
	defer cancel()
	now, err := s.Open(ctx, done.After.ws, done.After.Path)
	switch {
	case err != nil:
		return err
	case now.Text != done.After.Text:
		return fmt.Errorf("%s has changed again since", now.Name)
	case !done.Before.Exists:
		return os.Remove(now.Real)
	}
	back := now
	back.Text, back.content = done.Before.Text, done.Before.content
	_, err = s.Save(ctx, Change{Before: now, After: back})
	return err
}

func describe(steps []step) string {
	parts := make([]string, len(steps))
	for i, step := range steps {
		switch {
		case step.removes():
			parts[i] = "deleted " + step.Before.Name
		case step.moves():
			parts[i] = "moved " + step.Before.Name + " to " + step.After.Name
		case step.Before.Exists:
			parts[i] = "edited " + step.After.Name
		default:
			parts[i] = "created " + step.After.Name
		}
	}
	return strings.Join(parts, ", ")
}

// rename makes the folders that it needs, and replaces nothing.
func rename(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return errors.Unwrap(os.Rename(from, to)) // without the paths, one of which may be temporary
}

func missingFolders(path string) (folders []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		folders = append(folders, dir)
	}
	return folders
}

// removeFolders leaves any that is not empty.
func removeFolders(folders []string) {
	for _, dir := range folders {
		_ = os.Remove(dir)
	}
}
