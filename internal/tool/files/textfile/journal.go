package textfile

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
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

// journalLockTimeout is how long a rollback waits for a process that may still be applying the patch.
const journalLockTimeout = 500 * time.Millisecond

// journal holds what rolling back a [Store.SaveAll] needs. It is stored before the first
// change and removed after the last, while its process holds the locks of all its files.
type journal struct {
	Files []journalFile `json:"files"`
	// CreatedDirs are the directories that did not exist.
	CreatedDirs []string `json:"created_dirs"`
}

// journalFile is the original state of one file, and each state that the changes give it.
type journalFile struct {
	Path    string      `json:"path"`
	Existed bool        `json:"existed"`
	Data    []byte      `json:"data"`
	Mode    fs.FileMode `json:"mode"`
	// Written holds hashes of contents, and the zero value for a deletion.
	Written []Version `json:"written"`
}

func (s *Store) getJournalDir() string { return filepath.Join(s.StateDir, "patches") }

// writeJournal stores the journal of steps, and returns its path.
func (s *Store) writeJournal(steps []step) (string, error) {
	var j journal
	indexes := map[string]int{}
	record := func(before File, written Version) error {
		index, known := indexes[before.Real]
		if !known {
			file, err := readJournalFile(before)
			if err != nil {
				return err
			}
			index, indexes[before.Real], j.Files = len(j.Files), len(j.Files), append(j.Files, file)
		}
		j.Files[index].Written = append(j.Files[index].Written, written)
		return nil
	}
	for _, step := range steps {
		var err error
		switch {
		case step.removes():
			err = record(step.Before, Version{})
		case step.moves():
			err = errors.Join(record(step.Before, Version{}), record(step.After.Absent(), sha256.Sum256(step.After.Bytes())))
		default:
			err = record(step.Before, sha256.Sum256(step.After.Bytes()))
		}
		if err != nil {
			return "", err
		}
		j.CreatedDirs = append(j.CreatedDirs, missingFolders(step.After.Real)...)
	}
	data, err := json.Marshal(j)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.getJournalDir(), rand.Text()+".json")
	return path, disk.ReplaceFile(path, data, 0o600)
}

func readJournalFile(before File) (file journalFile, err error) {
	file = journalFile{Path: before.Real, Existed: before.Exists, Mode: 0o644}
	if before.info != nil {
		file.Mode = before.info.Mode().Perm()
	}
	if before.unsaved { // saving the change also saves the user's text, which a rollback must keep
		file.Data = before.Bytes()
	} else if before.Exists {
		file.Data, err = os.ReadFile(before.Real)
	}
	return file, err
}

// RollBackInterrupted undoes each [Store.SaveAll] whose process ended before it had finished.
// It returns one notice for the user about each.
func (s *Store) RollBackInterrupted(ctx context.Context) (notices []string) {
	entries, _ := os.ReadDir(s.getJournalDir()) // which exists only after the first patch to several files
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		notice, err := s.rollBack(ctx, filepath.Join(s.getJournalDir(), entry.Name()))
		if err != nil && !errors.Is(err, errJournalFinished) {
			notice = "acpd was stopped while it applied a patch, which cannot be rolled back: " + err.Error()
		}
		if notice != "" {
			notices = append(notices, notice)
		}
	}
	return notices
}

var errJournalFinished = errors.New("its process has finished the patch, or is still applying it")

func (s *Store) rollBack(ctx context.Context, journalPath string) (notice string, err error) {
	data, err := os.ReadFile(journalPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errJournalFinished
	}
	var j journal
	if err := errors.Join(err, json.Unmarshal(data, &j)); err != nil {
		return "", fmt.Errorf("%s: %w", journalPath, err)
	}
	var paths []string
	for _, file := range j.Files {
		paths = append(paths, file.Path)
	}
	ctx, cancel := context.WithTimeout(ctx, journalLockTimeout)
	defer cancel()
	unlock, err := s.Lock(ctx, paths...)
	if err != nil {
		return "", errJournalFinished
	}
	defer unlock()
	if _, err := os.Stat(journalPath); err != nil {
		return "", errJournalFinished
	}

	notice = fmt.Sprintf("acpd was stopped while it applied a patch to %d files, such as %s. The patch was rolled back.", len(paths), paths[0])
	for _, file := range j.Files {
		isRestored, err := file.restore()
		if err != nil {
			return "", err
		} else if !isRestored {
			notice += fmt.Sprintf(" %s has changed since, and was left as it is.", file.Path)
		}
	}
	removeTempFiles(paths)
	slices.SortFunc(j.CreatedDirs, func(a, b string) int { return len(b) - len(a) })
	removeFolders(j.CreatedDirs)
	return notice, os.Remove(journalPath)
}

// removeTempFiles removes the half-written and the deleted files that stand beside paths.
func removeTempFiles(paths []string) {
	dirs, prefixes := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		dirs[filepath.Dir(path)], prefixes[getTempPrefix(path)] = true, true
	}
	for dir := range dirs {
		entries, _ := os.ReadDir(dir) // the patch may not have created it yet
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if prefix, _, _ := strings.CutLast(path, "-"); prefixes[prefix] {
				_ = os.Remove(path) // a leftover does no harm
			}
		}
	}
}

// restore gives the file its original state. It returns false, and changes nothing, if someone else has changed the file.
func (f journalFile) restore() (bool, error) {
	var current, original Version
	if data, err := os.ReadFile(f.Path); err == nil {
		current = sha256.Sum256(data)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if f.Existed {
		original = sha256.Sum256(f.Data)
	}
	switch {
	case current == original:
		return true, nil
	case !slices.Contains(f.Written, current):
		return false, nil
	case !f.Existed:
		return true, os.Remove(f.Path)
	}
	return true, errors.Join(writeDisk(f.Path, f.Data), os.Chmod(f.Path, f.Mode))
}
