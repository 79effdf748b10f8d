package replay

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// copyTree copies a workspace so that nothing in the copy leads back into it.
// os.CopyFS would keep links that do, and stops at a socket.
func copyTree(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(from, path)
		target := filepath.Join(to, rel)
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, context.Cause(ctx))
		case path == filepath.Dir(to): // the temporary folder is within the workspace
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case entry.Type() == fs.ModeSymlink:
			return copyLink(path, target, from, to)
		case !entry.Type().IsRegular(), entry.Name() == ".git" && rel == ".git": // a worktree's names the real repository
			return nil
		}
		return copyFile(path, target)
	})
}

func copyLink(path, target, from, to string) error {
	link, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if rel, err := filepath.Rel(from, link); err == nil && filepath.IsLocal(rel) {
		link = filepath.Join(to, rel)
	}
	return os.Symlink(link, target)
}

func copyFile(path, target string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	// make goes by times, and so does the order of glob's answer.
	return errors.Join(err, copied.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
