package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// OpenRegular opens a file for reading, and refuses what is not a regular
// file, since a pipe or device may never answer. Errors call the file name.
func OpenRegular(path, name string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, readError(name, err)
	case info.IsDir():
		return nil, nil, fmt.Errorf("%s is a directory, not a file; use glob to list what is in it", name)
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is a pipe, socket or device, not a regular file", name)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, readError(name, err)
	}
	return file, info, nil
}

func readDisk(ctx context.Context, path, name string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, info, err := OpenRegular(path, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()

	// The size is only a hint: the file may be growing.
	var data bytes.Buffer
	if info.Size() <= MaxSize {
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(file, MaxSize+1)); err != nil {
			return nil, readError(name, err)
		}
	}
	if info.Size() > MaxSize || data.Len() > MaxSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for editing; use a shell command", name, MaxSize>>20)
	}
	return data.Bytes(), nil
}

func readError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
