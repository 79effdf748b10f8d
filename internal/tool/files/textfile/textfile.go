// Package textfile changes a user's text files without harming them.
//
// A model sees plain text: UTF-8, with "\n" between lines. A file holds more:
// a byte-order mark, its own line endings, perhaps bytes in an encoding that
// nobody has named. [Store.Open] gives the plain text, [File.Replace] carries
// a change to it back onto the real bytes, and [Store.Save] writes them.
// Whatever cannot be carried back exactly is an error, and nothing is written.
// [Store.SaveAll] makes several changes, deletions and moves, or none of them.
//
// The trap is that a file may have two texts, one on disk and one in the
// user's editor, and either may be the newer. The editor's is written only
// after it has been read, and is never traded silently for the disk's.
//
// Errors are worded for a model, and say what to do next.
package textfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"acpd/toolbridge"
)

// MaxSize is the size of the largest file that can be opened, in bytes.
const MaxSize = 32 << 20

// Store opens and saves one session's files. It is safe for concurrent use.
type Store struct {
	// StateDir holds the locks and journals that all processes share. Opening and saving a file do not need it.
	StateDir string
	// History, if set, tells a stale buffer from unsaved changes in a file that has not been opened before.
	History HistoryFunc

	mu         sync.Mutex
	syncPoints map[string]syncPoint // by real path
}

// File is a text file as it was at one moment. It may not exist yet.
type File struct {
	// Path is the absolute path that was opened, and Real is where it leads.
	Path, Real string
	// Name is the path as a model or user should be told it.
	Name   string
	Exists bool
	// Text is the plain text, with the user's unsaved changes.
	Text string
	// Note, if set, is something about the editor that the model must be told.
	Note string

	ws      toolbridge.Workspace
	info    fs.FileInfo // nil if nothing was on disk
	content content
	// buffer is the text in the form that the editor uses. Writes go to the
	// editor only if viaEditor is set.
	buffer    string
	viaEditor bool
	// unsaved says that the editor's text is not the disk's.
	unsaved bool
	// conflicted says that Text lacks the unsaved changes, because they overlap a change on disk.
	conflicted bool
}

// Version identifies a file's contents.
type Version [sha256.Size]byte

// Version changes whenever the contents do, even where Text cannot show it.
func (f File) Version() Version { return sha256.Sum256([]byte(f.content.source)) }

// Unsaved reports whether the editor has unsaved changes to the file.
func (f File) Unsaved() bool { return f.unsaved }

// Bytes returns the contents that saving the file would write.
func (f File) Bytes() []byte { return f.content.encode() }

// Legacy reports whether the file holds bytes that are not UTF-8, which Text
// shows as U+FFFD.
func (f File) Legacy() bool { return f.content.legacy }

// Open returns the text file at an absolute path. A missing file is not an error.
func (s *Store) Open(ctx context.Context, ws toolbridge.Workspace, path string) (File, error) {
	target, err := toolbridge.RealPath(path)
	if err != nil {
		return File{}, fmt.Errorf("cannot open %s: %w", ws.Rel(path), err)
	}
	f := File{Path: path, Real: target, Name: ws.Rel(path), ws: ws}
	f.info, _ = os.Stat(f.Real) // before the read, so that CheckUnchanged notices a write during it
	data, err := readDisk(ctx, f.Real, f.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, err
	}
	if IsBinary(data) {
		return File{}, fmt.Errorf("%s is a binary file, not text; use a shell command to change or remove it", f.Name)
	}
	f.Exists, f.content = err == nil, decode(data)
	f.Text = Plain(f.content.source)
	return s.consultEditor(ctx, f, data)
}

// Save makes a change, and returns it as it turned out: an editor may format
// what it saves.
func (s *Store) Save(ctx context.Context, c Change) (Change, error) {
	if err := ctx.Err(); err != nil {
		return Change{}, err
	}
	if c.After.viaEditor {
		return s.saveInEditor(ctx, c)
	}
	if err := writeDisk(c.After.Real, c.After.content.encode()); err != nil {
		return Change{}, fmt.Errorf("cannot write %s: %w", c.After.Name, err)
	}
	s.supersedeBuffer(c.Before)
	return c, nil
}
