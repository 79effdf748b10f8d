package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// MaxEditorSize is the size of the largest file that goes through the editor,
// which sends and takes a whole text as one message.
const MaxEditorSize = 4 << 20

// consultEditor brings a file that was read from disk up to date with the
// editor, and decides which of the two a change will be written to.
func (s *Store) consultEditor(ctx context.Context, f File, disk []byte) (File, error) {
	if !suitsEditor(f.content, len(disk)) {
		return f, nil
	}
	editor, inProject := f.ws.Editor, f.ws.Contains(f.Path)
	f.buffer, f.viaEditor = string(disk), editor.WriteText != nil && inProject
	if editor.ReadText == nil {
		return f, nil
	}

	buffer, err := editor.ReadText(ctx, f.Path)
	switch {
	case ctx.Err() != nil:
		return File{}, ctx.Err()
	case errors.Is(err, context.Canceled):
		return File{}, err
	case !f.Exists && (err != nil || buffer == ""):
		// Editors have no common way to say that a file is missing.
		return f, nil
	case err != nil:
		// Writing through the editor now could replace text that was never read.
		f.viaEditor = false
		if inProject { // Zed refuses every other path
			f.Note = fmt.Sprintf("The editor could not read %s (%.200v), so the file on disk was used. It lacks any unsaved changes.", f.Name, err)
		}
		return f, nil
	}
	return s.reconcileBuffer(ctx, f, buffer)
}

// suitsEditor leaves out what an editor would decode or normalise past recovery.
func suitsEditor(c content, size int) bool {
	loneCR := strings.Count(c.source, "\r") > strings.Count(c.source, "\r\n")
	return size <= MaxEditorSize && !c.legacy && !c.utf16() && !loneCR
}

// saveInEditor never falls back to the disk: the editor's refusal may be the user's.
func (s *Store) saveInEditor(ctx context.Context, c Change) (Change, error) {
	f := c.After
	if err := writeBuffer(ctx, f); err != nil {
		return Change{}, err
	}
	s.supersedeBuffer(c.Before)

	// The change is made, so a failure to read it back fails nothing.
	saved, err := s.Open(ctx, f.ws, f.Path)
	if err != nil || saved.Text == c.Before.Text {
		return c, nil
	}
	saved.Note = f.Note
	c.After = saved
	if saved.Text != f.Text {
		c.Reformatted, c.replacements = true, []Replacement{c.Before.whole(saved.Text)}
	}
	return c, nil
}

// ReplaceBuffer saves data through the editor, in place of the buffer that f was
// opened with. It fails if the buffer still has its old text afterwards.
func (f File) ReplaceBuffer(ctx context.Context, data []byte) error {
	f.content = decode(data)
	f.Text = Plain(f.content.source)
	if !f.viaEditor || IsBinary(data) || !suitsEditor(f.content, len(data)) {
		return errors.New("the editor cannot write this file")
	}
	if err := writeBuffer(ctx, f); err != nil {
		return err
	}
	buffer, err := f.ws.Editor.ReadText(ctx, f.Path)
	if err == nil && buffer == f.buffer && plainBuffer(buffer) != f.Text {
		return errors.New("the editor wrote to the disk only")
	}
	return err
}

// writeBuffer has the editor save the text of f, and corrects what the editor adds or drops.
func writeBuffer(ctx context.Context, f File) error {
	if err := os.MkdirAll(filepath.Dir(f.Real), 0o777); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Name, err)
	}
	if err := f.ws.Editor.WriteText(ctx, f.Path, f.inEditorsForm()); err != nil {
		return fmt.Errorf("the editor did not save %s: %w; read the file to see where it stands", f.Name, err)
	}
	if err := mend(ctx, f); err != nil {
		return fmt.Errorf("the editor saved %s with other line endings, and they could not be put back: %w", f.Name, err)
	}
	return nil
}

// inEditorsForm hides from the editor what the editor hid, since it will add that itself.
func (f File) inEditorsForm() string {
	text := f.content.source
	if strings.Contains(f.buffer, "\n") && !strings.Contains(f.buffer, "\r\n") {
		text = f.Text
	}
	if f.buffer == "" || strings.HasPrefix(f.buffer, markUTF8) {
		return f.content.mark + text
	}
	return text
}

// mend puts back the byte-order mark and line endings, if the editor saved
// the right text without them.
func mend(ctx context.Context, want File) error {
	data, err := readDisk(context.WithoutCancel(ctx), want.Real, want.Name)
	if err == nil && Plain(decode(data).source) == want.Text {
		if exact := want.content.encode(); !bytes.Equal(data, exact) {
			return writeDisk(want.Real, exact)
		}
	}
	return nil
}
