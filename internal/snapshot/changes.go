package snapshot

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Snapshot is a directory at one moment. It must be released.
type Snapshot struct {
	store *store
	root  *folder
	lease *flock.Flock
	began int64 // by the clock that stamps files, which lags; 0 if it was loaded
}

// ID names the snapshot for [Cache.Load].
func (s *Snapshot) ID() string { return s.root.id.String() }

// Dir is the directory that it shows.
func (s *Snapshot) Dir() string { return s.store.dir }

// Reader reads the contents in any snapshot of that directory. It must be closed.
func (s *Snapshot) Reader() *Reader { return &Reader{git: s.store.git} }

// Release lets the store go. It does nothing to nil.
func (s *Snapshot) Release() {
	if s != nil {
		_ = s.lease.Close()
	}
}

// Kind is what a snapshot knows of a path.
type Kind uint8

// The kinds. Stored listings hold these numbers.
const (
	Absent Kind = iota
	File
	Link
	Dir
	Large      // a file above the limit
	Unreadable // a file or directory
	ignored    // by git's rules and not admitted, or as it is a socket or the like
)

// Version is a path in one snapshot.
type Version struct {
	Kind Kind
	// Perm is set for a [File] or a [Dir].
	Perm fs.FileMode
	id   objectID
}

// Change is a path that differs between two snapshots.
type Change struct {
	Path          string
	Before, After Version
	// MovedIn says that the file is older than the first snapshot, which did not keep it under any name.
	MovedIn bool
	// IsIgnored is true if an ignore rule matched Path in the first snapshot that has it.
	IsIgnored bool
	was, now  stamp
}

// GetFileTimes returns the ctime and mtime of After, or zero values if it is no file or link.
func (c Change) GetFileTimes() (changedAt, modifiedAt time.Time) {
	if !c.After.hasContents() {
		return changedAt, modifiedAt
	}
	return time.Unix(0, c.now.Changed), time.Unix(0, c.now.Modified)
}

// Difference is what happened between two snapshots.
type Difference struct {
	// Changes has each directory before what it holds.
	Changes []Change
	// Lost says that something is gone which was ignored, too large or unreadable.
	Lost bool
	// Repositories are the directories whose .git is gone.
	Repositories []string
	// Hidden are the new paths that are ignored, where the ignore rules have changed.
	Hidden []string
}

// ChangesTo lists what differs in a later snapshot. A path that is ignored in either is left
// out, so a new ignore rule does not look like a deletion, nor the end of one like a new file.
func (s *Snapshot) ChangesTo(later *Snapshot) (d Difference) {
	d.compareFolders(s.store.dir, s.root, later.root, false)
	kept := map[uint64]bool{}
	for _, c := range d.Changes {
		if c.Before.hasContents() && c.was.Inode != 0 {
			kept[c.was.Inode] = true
		}
	}
	for i, c := range d.Changes {
		inPlace := c.Before.Kind != Absent && c.was.Inode == c.now.Inode
		d.Changes[i].MovedIn = c.After.hasContents() && !inPlace && !kept[c.now.Inode] && existedAt(c.Path, c.now, s.began)
	}
	return d
}

// existedAt goes by a file's birth or, where the system does not record that, by its last write.
func existedAt(path string, file stamp, moment int64) bool {
	since := cmp.Or(birth(path), file.Modified)
	if since%int64(time.Second) == 0 { // on a file system that rounds down
		since += int64(2 * time.Second)
	}
	return moment != 0 && since < moment
}

func (d *Difference) compareFolders(path string, before, after *folder, newRules bool) {
	if before != nil && after != nil {
		if before.id == after.id {
			return
		}
		newRules = before.Rules != after.Rules
	}
	if before != nil {
		for _, e := range before.entries {
			d.compare(path, e, after.find(e.name), newRules)
		}
	}
	if after != nil {
		for _, e := range after.entries {
			if old := before.find(e.name); old.Kind == Absent {
				d.compare(path, old, e, newRules)
			}
		}
	}
}

func (d *Difference) compare(dir string, before, after entry, newRules bool) {
	if isGit := strings.EqualFold(before.name, ".git"); isGit && after.Kind == Absent {
		d.Repositories = append(d.Repositories, dir)
	} else if !isGit && newRules && before.Kind == Absent && after.Kind == ignored && after.Matched {
		d.Hidden = append(d.Hidden, filepath.Join(dir, after.name))
	}
	switch before.Kind {
	case ignored, Unreadable:
		d.Lost = d.Lost || after.Kind == Absent && before.Stamp.Mode&fs.ModeIrregular == 0 // a socket holds nothing
	case Large:
		d.Lost = d.Lost || after.Kind != Large && after.Kind != ignored
	}
	if before.Kind == ignored || after.Kind == ignored {
		return
	}
	was, is := before.version(), after.version()
	if was != is || (is.Kind == Large || is.Kind == Unreadable) && before.Stamp != after.Stamp {
		isIgnored := before.Matched || before.Kind == Absent && after.Matched
		d.Changes = append(d.Changes, Change{Path: filepath.Join(dir, before.name), Before: was, After: is, IsIgnored: isIgnored, was: before.Stamp, now: after.Stamp})
	}
	if before.Kind != Unreadable && after.Kind != Unreadable && before.folder != after.folder {
		d.compareFolders(filepath.Join(dir, before.name), before.folder, after.folder, newRules)
	}
}

func (v Version) hasContents() bool { return v.Kind == File || v.Kind == Link }

func (e entry) version() Version {
	switch e.Kind {
	case File:
		return Version{File, e.Stamp.Mode.Perm(), e.ID}
	case Link:
		return Version{Kind: Link, id: e.ID}
	case Dir:
		return Version{Kind: Dir, Perm: e.folder.Stamp.Mode.Perm()}
	}
	return Version{Kind: e.Kind}
}
