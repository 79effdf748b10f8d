package kernel

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"acpd/internal/snapshot"
	"acpd/internal/testkit/need"
)

func TestForgettingTheSnapshotsOfADirectoryThatIsGone(t *testing.T) {
	need.Program(t, "git")
	home := t.TempDir()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	work, link := filepath.Join(root, "work"), filepath.Join(root, "link")
	if err := errors.Join(os.Mkdir(work, 0o700), os.Symlink(root, link)); err != nil {
		t.Skip(err)
	}
	cache := snapshot.New(t.Context(), home)
	defer cache.Close()
	taken, err := cache.Take(t.Context(), work, snapshot.Limits{Store: 1 << 20, Wait: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	taken.Release()

	app, _ := Start(t.Context(), Options{Home: home})
	defer app.Close()
	if err := errors.Join(os.Remove(work), app.Service().forgetSnapshots(filepath.Join(link, "work"))); err != nil || len(cache.Stores()) > 0 {
		t.Errorf("got %v, and these are left: %v", err, cache.Stores())
	}
}
