package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Absent returns the file as it would be once it was gone.
func (f File) Absent() File {
	return File{Path: f.Path, Real: f.Real, Name: f.Name, ws: f.ws}
}

// SameFile reports whether two files were one on disk when they were opened,
// as hard links are, or names that differ in case on some systems.
func (f File) SameFile(other File) bool {
	return f.info != nil && other.info != nil && os.SameFile(f.info, other.info)
}

// Remove works out a deletion, for [Store.SaveAll]. It refuses one whose diff
// could not hold all of the text.
func (f File) Remove() (Change, error) {
	err := f.checkDetachable()
	if err == nil && (f.content.legacy || f.content.damaged || len(f.Text) > maxDiff) {
		err = fmt.Errorf("no copy can be kept of a file that is over %d KiB or not Unicode; use a shell command", maxDiff>>10)
	}
	if err != nil {
		return Change{}, fmt.Errorf("cannot delete %s: %w", f.Name, err)
	}
	return Change{Before: f, After: f.Absent()}, nil
}

// MoveTo works out a move to where no file is, for [Store.SaveAll].
func (f File) MoveTo(to File) (Change, error) {
	err := f.checkDetachable()
	if err == nil && isLink(to.Path) {
		err = fmt.Errorf("%s is a symbolic link; use a shell command", to.Name)
	}
	if err != nil {
		return Change{}, fmt.Errorf("cannot move %s: %w", f.Name, err)
	}
	moved := to.Absent()
	moved.Exists, moved.Text, moved.content = true, f.Text, f.content
	return Change{Before: f, After: moved}, nil
}

// checkDetachable says why the file cannot leave its path.
func (f File) checkDetachable() error {
	switch {
	case f.unsaved: // an editor cannot be told to drop or rename a buffer
		return errors.New("it has unsaved changes in the editor; ask the user to save or discard them")
	case isLink(f.Path): // what was allowed is the file that it leads to
		return errors.New("it is a symbolic link; use a shell command")
	}
	return checkWritable(f.Real)
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (c Change) removes() bool { return !c.After.Exists }

func (c Change) moves() bool { return c.Before.Real != c.After.Real }
