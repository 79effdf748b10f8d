package snapshot

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

var errLost = errors.New("the snapshot from before it is gone")

// objectID is git's name for a blob.
type objectID [sha1.Size]byte

func (id objectID) String() string { return hex.EncodeToString(id[:]) }

func blobID(data []byte) objectID {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return objectID(sum.Sum(nil))
}

// importer stores blobs through git fast-import, which takes bytes as they
// are, whatever .gitattributes says, and makes one pack of many.
type importer struct {
	git     git
	maxFile int64
	stream  *dialogue
	written int64
}

// addFolder reads the files that a scan found to be new, and gives each new listing its id.
func (in *importer) addFolder(ctx context.Context, path string, f *folder) (err error) {
	if f.id != (objectID{}) {
		return nil
	}
	for i := range f.entries {
		switch e := &f.entries[i]; {
		case e.folder != nil:
			err = in.addFolder(ctx, filepath.Join(path, e.name), e.folder)
			e.ID = e.folder.id
		case e.unread:
			err = in.addFile(ctx, filepath.Join(path, e.name), e)
		}
		if err != nil {
			return err
		}
	}
	f.id, err = in.add(ctx, f.encode(), objectID{})
	return err
}

func (in *importer) addFile(ctx context.Context, path string, e *entry) error {
	e.unread = false
	data, err := Contents(path, e.Stamp.Mode, in.maxFile)
	if err != nil {
		e.Kind, e.ID, e.Settled = Unreadable, objectID{}, e.Settled && errors.Is(err, fs.ErrPermission)
		return ctx.Err()
	}
	e.ID, err = in.add(ctx, data, e.ID)
	return err
}

func (in *importer) add(ctx context.Context, data []byte, stored objectID) (id objectID, err error) {
	if id = blobID(data); id == stored {
		return id, ctx.Err()
	}
	if in.stream == nil {
		if in.stream, err = converse(in.git.command(ctx, "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0")); err != nil {
			return id, err
		}
		// A pack is named by what it holds, and git fails if another process is writing one of the same name.
		salt := rand.Text()
		fmt.Fprintf(in.stream.in, "blob\ndata %d\n%s\n", len(salt), salt)
	}
	in.written += int64(len(data))
	fmt.Fprintf(in.stream.in, "blob\ndata %d\n", len(data))
	_, _ = in.stream.in.Write(data) // the next write fails too
	return id, in.stream.in.WriteByte('\n')
}

func (in *importer) finish() error { return in.stream.end() }

// Contents returns the bytes of a regular file, or the target of a symbolic
// link, as mode says. It fails if the path has become something else.
func Contents(path string, mode fs.FileMode, most int64) ([]byte, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > most {
		return nil, errors.Join(err, fmt.Errorf("%s is no file of up to %d bytes", path, most))
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// Reader gets contents out of a store. It is for one goroutine.
type Reader struct {
	git   git
	batch *dialogue
}

// Read returns the contents of a [File] or the target of a [Link].
func (r *Reader) Read(ctx context.Context, v Version) ([]byte, error) {
	data, err := r.object(ctx, v.id)
	if errors.Is(err, errLost) && ctx.Err() == nil {
		r.git.drop() // or every later snapshot would count on that object too
	}
	return data, err
}

// Close ends the reader's process.
func (r *Reader) Close() { _ = r.batch.end() } // what it gave has been checked

func (r *Reader) object(ctx context.Context, id objectID) (data []byte, err error) {
	if r.batch == nil {
		if r.batch, err = converse(r.git.command(ctx, "cat-file", "--batch=%(objectsize)")); err != nil {
			return nil, err
		}
	}
	fmt.Fprintln(r.batch.in, id)
	_ = r.batch.in.Flush() // if that fails, no answer comes
	header, _ := r.batch.out.ReadString('\n')
	var size uint32
	if _, err := fmt.Sscanf(header, "%d\n", &size); err != nil {
		return nil, errLost
	}
	data = make([]byte, size+1) // a newline follows
	if _, err := io.ReadFull(r.batch.out, data); err != nil || blobID(data[:size]) != id {
		return nil, errLost
	}
	return data[:size], nil
}
