package vault

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"acpd/internal/snapshot"
)

// State is what is at a path. The zero value is nothing.
type State struct {
	Kind Kind `json:"kind,omitempty"`
	// Mode holds the permissions of a file or directory.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Hash is that of a file's contents, or of a link's target.
	Hash string `json:"hash,omitempty"`
}

// Kind is the type of what is at a path.
type Kind string

// The kinds.
const (
	Absent Kind = ""
	File   Kind = "file"
	Link   Kind = "link"
	Dir    Kind = "dir"
	// Unknown is too large, unreadable or special, and so cannot be kept or compared.
	Unknown Kind = "unknown"
)

// Change is a path before and after something happened to it.
type Change struct {
	Path   Path  `json:"path"`
	Before State `json:"before,omitzero"`
	After  State `json:"after,omitzero"`
}

// Path is a file's name, which survives JSON even if it is not UTF-8.
type Path string

// MarshalText quotes such a name, as Go would.
func (p Path) MarshalText() ([]byte, error) {
	if !utf8.ValidString(string(p)) || strings.HasPrefix(string(p), `"`) {
		return []byte(strconv.Quote(string(p))), nil
	}
	return []byte(p), nil
}

// UnmarshalText is the reverse of [Path.MarshalText].
func (p *Path) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*p = Path(name)
	return err
}

// Inspect returns what is at an absolute path now, and its contents. It follows
// no symbolic link: whatever lies beyond one is [Absent].
func Inspect(path string, maxSize int64) (State, []byte) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), Obstacle(path) != "":
		return State{}, nil
	case err != nil:
	case info.IsDir():
		return State{Kind: Dir, Mode: info.Mode().Perm()}, nil
	case info.Mode().Type()&^fs.ModeSymlink == 0:
		if data, err := snapshot.Contents(path, info.Mode(), maxSize); err == nil && info.Mode().IsRegular() {
			return State{File, info.Mode().Perm(), Hash(data)}, data
		} else if err == nil {
			return State{Kind: Link, Hash: Hash(data)}, data
		}
	}
	return State{Kind: Unknown}, nil
}

// Obstacle returns the first link or file that stands where an absolute path needs a directory, or "".
func Obstacle(path string) (obstacle string) {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && info.Mode()&(fs.ModeDir|fs.ModeIrregular) == 0 { // as which Windows shows a mount
			obstacle = dir
		}
	}
	return obstacle
}
