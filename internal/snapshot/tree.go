package snapshot

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// stamp is the stat data that changes whenever a file does.
type stamp struct {
	Mode              fs.FileMode
	Size              int64
	Modified, Changed int64 // in nanoseconds
	Inode             uint64
}

// settledBy reports whether any write after a moment would change the stamp.
// One in the same tick of the file system's clock as the last would not.
func (s stamp) settledBy(moment time.Time) bool {
	tick := 50 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.Changed < moment.Add(-tick).UnixNano()
}

// folder is a directory's listing. Once stored it never changes, and a
// snapshot shares with the one before every folder in which nothing happened.
type folder struct {
	heading
	entries []entry // by name
	id      objectID
}

type heading struct {
	Stamp   stamp
	Settled bool
	// Rules is a digest of all the ignore rules that reach the entries.
	Rules uint64
}

type entry struct {
	facts
	name   string
	folder *folder
	unread bool // so ID is that of its last known contents
}

type facts struct {
	Kind Kind
	// Matched says that an ignore rule names it. It still counts if the user's repository tracks it.
	Matched bool
	Stamp   stamp
	Settled bool
	ID      objectID
}

func (e entry) seen() bool { return e.Kind != Absent && e.Kind != ignored }

// find returns an [Absent] entry if there is none of that name. The folder may be nil.
func (f *folder) find(name string) entry {
	if f != nil {
		if i, found := slices.BinarySearchFunc(f.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
			return f.entries[i]
		}
	}
	return entry{name: name}
}

// encode returns the listing as it is stored. Git's own trees have no room for
// stamps, for permissions, or for folders that are empty.
func (f *folder) encode() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, f.heading) // which fails only for a type of no fixed size
	for _, e := range f.entries {
		data, _ = binary.Append(data, binary.LittleEndian, e.facts)
		data = append(append(data, e.name...), 0)
	}
	return data
}

func (g git) loadTree(ctx context.Context, id string) (*folder, error) {
	raw, err := hex.DecodeString(id)
	if err != nil || len(raw) != len(objectID{}) {
		return nil, errLost
	}
	r := &Reader{git: g}
	defer r.Close()
	return r.folder(ctx, objectID(raw))
}

func (r *Reader) folder(ctx context.Context, id objectID) (*folder, error) {
	data, err := r.object(ctx, id)
	if err != nil {
		return nil, err
	}
	f := &folder{id: id}
	n, err := binary.Decode(data, binary.LittleEndian, &f.heading)
	for data = data[n:]; err == nil && len(data) > 0; {
		var e entry
		var name []byte
		if n, err = binary.Decode(data, binary.LittleEndian, &e.facts); err == nil && e.Kind == Dir {
			e.folder, err = r.folder(ctx, e.ID)
		}
		name, data, _ = bytes.Cut(data[n:], []byte{0})
		e.name = string(name)
		f.entries = append(f.entries, e)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}
