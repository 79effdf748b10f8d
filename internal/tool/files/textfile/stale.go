package textfile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"acpd/internal/merge"
)

// ACP does not say whether a buffer is modified. A buffer that differs from the
// disk is therefore classified by comparing it with earlier contents of the file.

const (
	// recentWriteAge is the age up to which an editor may not have reloaded a written file.
	recentWriteAge = 5 * time.Second
	// reloadPollCount reads follow each other at doubling intervals, 1.55 s in all.
	reloadPollCount   = 5
	firstPollInterval = 50 * time.Millisecond
	// mtimeResolution allows for modification times that come from a coarse clock.
	mtimeResolution = 20 * time.Millisecond
)

// History describes the writes of a session that bypassed the editor: those of commands and restores.
type History struct {
	// Overwritten holds the contents that such writes replaced, newest first.
	Overwritten [][]byte
	// UnrecordedSince is the start of the session's first command, if the file's
	// current contents are not the result of a recorded change. Otherwise it is zero.
	UnrecordedSince time.Time
}

// HistoryFunc returns the history of the file at realPath.
type HistoryFunc func(ctx context.Context, realPath string) (History, error)

// syncPoint is the last read of a file at which the buffer was known to derive from the disk's text.
type syncPoint struct {
	disk    Version
	modTime time.Time
	// base holds the disk's text, if the buffer had unsaved changes.
	base []string
	// superseded holds the texts that the disk has had since, and the buffers that a save replaced.
	superseded map[Version]bool
}

type bufferState int

const (
	bufferCurrent   bufferState = iota // the disk's text, with or without unsaved changes
	bufferStale                        // an earlier text of the disk
	bufferDiverged                     // an earlier text of the disk, with unsaved changes
	bufferAmbiguous                    // unsaved changes that may undo a command's change, or may predate it
	bufferUnknown                      // current, unless it lacks a write that was not recorded
)

func hashText(text string) Version { return sha256.Sum256([]byte(text)) }

func plainBuffer(buffer string) string { return Plain(strings.TrimPrefix(buffer, markUTF8)) }

// reconcileBuffer returns onDisk with the unsaved changes of buffer, and
// with every change on disk that the editor has not loaded yet.
func (s *Store) reconcileBuffer(ctx context.Context, onDisk File, buffer string) (File, error) {
	f := onDisk
	state, base, err := s.classifyBuffer(ctx, f, plainBuffer(buffer))
	if err == nil && state == bufferUnknown {
		buffer, err = waitForReload(ctx, f, buffer)
	}
	if err != nil {
		return File{}, err
	}
	text := strings.TrimPrefix(buffer, markUTF8)
	switch state {
	case bufferStale:
		f.viaEditor = false
		f.Note = fmt.Sprintf("The editor still shows an older text of %s, so the file on disk was used.", f.Name)
		return f, nil
	case bufferDiverged:
		merged, ok := merge.Three([]byte(base), []byte(Plain(text)), []byte(f.Text))
		if ok {
			text = string(merged)
			f.Note = fmt.Sprintf("The editor has unsaved changes to an older text of %s. They were merged with the file on disk.", f.Name)
			break
		}
		fallthrough
	case bufferAmbiguous:
		text, f.conflicted = f.Text, true
		f.Note = fmt.Sprintf("The editor has unsaved changes to %s that conflict with a change on disk, so the file on disk was used.", f.Name)
	case bufferUnknown:
		if Plain(text) != f.Text {
			f.Note = fmt.Sprintf("The editor's text of %s was used. It differs from the file on disk, which has just changed, and may lack that change.", f.Name)
		}
		fallthrough
	case bufferCurrent:
		s.recordSyncPoint(f, Plain(text))
	}
	f.buffer, f.viaEditor = buffer, f.ws.Editor.WriteText != nil
	f.unsaved = plainBuffer(buffer) != f.Text
	if Plain(text) == f.Text {
		return f, nil
	}
	// The disk knows the line endings, which some editors hide.
	return f.spliced([]Replacement{f.whole(text)})
}

// classifyBuffer compares the plain text of a buffer with the disk. For
// bufferDiverged, base is the earlier text that the buffer derives from.
func (s *Store) classifyBuffer(ctx context.Context, onDisk File, buffer string) (state bufferState, base string, err error) {
	if buffer == onDisk.Text {
		return bufferCurrent, "", nil
	}
	s.mu.Lock()
	last := s.syncPoints[onDisk.Real]
	s.mu.Unlock()
	if last.disk == hashText(onDisk.Text) && last.modTime.Equal(onDisk.getModTime()) {
		return bufferCurrent, "", nil
	}
	if s.isSuperseded(onDisk, buffer) {
		return bufferStale, "", nil
	}
	var history History
	if s.History != nil {
		if history, err = s.History(ctx, onDisk.Real); err != nil {
			return state, "", fmt.Errorf("cannot check whether the editor's text of %s is current: %w", onDisk.Name, err)
		}
	}
	earlier := slices.Clone(last.base)
	for _, data := range history.Overwritten {
		earlier = append(earlier, Plain(decode(data).source))
	}
	if slices.Contains(earlier, buffer) {
		return bufferStale, "", nil
	}
	if base, found := findMergeBase(buffer, onDisk.Text, earlier); found && onDisk.Exists {
		if slices.Contains(last.base, base) { // the buffer was seen with unsaved changes to that text
			return bufferDiverged, base, nil
		}
		return bufferAmbiguous, "", nil
	}
	modTime, since := onDisk.getModTime(), history.UnrecordedSince
	if !since.IsZero() && modTime.After(since.Add(-mtimeResolution)) && time.Since(modTime) < recentWriteAge {
		return bufferUnknown, "", nil
	}
	return bufferCurrent, "", nil
}

// getModTime returns the zero time if f was not on disk.
func (f File) getModTime() time.Time {
	if f.info == nil {
		return time.Time{}
	}
	return f.info.ModTime()
}

// findMergeBase returns the text in earlier that is closest to buffer, unless disk is closer.
// A tie goes to the earlier text, because a conflict is reported while a lost change is not.
func findMergeBase(buffer, disk string, earlier []string) (base string, found bool) {
	if len(earlier) == 0 {
		return "", false
	}
	limit := merge.CountChangedLines([]byte(disk), []byte(buffer)) + 1
	for _, text := range earlier {
		if distance := merge.CountChangedLines([]byte(text), []byte(buffer)); text != disk && distance < limit {
			base, found, limit = text, true, distance
		}
	}
	return base, found
}

// waitForReload reads the buffer again until it equals the disk, and returns the last one read.
func waitForReload(ctx context.Context, onDisk File, buffer string) (string, error) {
	for attempt := 0; attempt < reloadPollCount && plainBuffer(buffer) != onDisk.Text; attempt++ {
		select {
		case <-time.After(firstPollInterval << attempt):
		case <-ctx.Done():
			return "", ctx.Err()
		}
		var err error
		if buffer, err = onDisk.ws.Editor.ReadText(ctx, onDisk.Path); err != nil {
			return "", fmt.Errorf("the editor could not read %s: %w", onDisk.Name, err)
		}
	}
	return buffer, nil
}

// isSuperseded reports whether buffer is a text that was replaced since the file's sync point.
// Buffers trail behind commands, and VS Code's behind its own writes, by any number of steps.
func (s *Store) isSuperseded(onDisk File, buffer string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	superseded := s.syncPoints[onDisk.Real].superseded
	if superseded != nil {
		superseded[hashText(onDisk.Text)] = true
	}
	return superseded[hashText(buffer)]
}

func (s *Store) recordSyncPoint(onDisk File, buffer string) {
	disk := hashText(onDisk.Text)
	point := syncPoint{disk: disk, modTime: onDisk.getModTime(), superseded: map[Version]bool{disk: true}}
	if buffer != onDisk.Text {
		point.base = []string{onDisk.Text}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.syncPoints == nil {
		s.syncPoints = map[string]syncPoint{}
	}
	s.syncPoints[onDisk.Real] = point
}

// supersedeBuffer records that a save has carried the unsaved changes of f to the disk.
func (s *Store) supersedeBuffer(f File) {
	if !f.unsaved {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.syncPoints == nil {
		s.syncPoints = map[string]syncPoint{}
	}
	point := s.syncPoints[f.Real]
	if point.superseded == nil {
		point.superseded = map[Version]bool{}
	}
	point.superseded[hashText(plainBuffer(f.buffer))] = true
	s.syncPoints[f.Real] = point
}
