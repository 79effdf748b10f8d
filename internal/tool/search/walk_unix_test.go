//go:build unix

package search

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestLinksAndPipesAreListedButNotOpened(t *testing.T) {
	tr := newTree(t, map[string]string{"real/f": "hit"})
	outside := t.TempDir()
	tr.put(filepath.Join(outside, "secret"), "hit")
	for name, target := range map[string]string{"dir": outside, "file": filepath.Join(outside, "secret"), "loop": "."} {
		tr.must(os.Symlink(target, tr.ws.Abs(name)))
	}
	tr.must(syscall.Mkfifo(tr.ws.Abs(".gitignore"), 0o666))
	tr.gives(grepArgs{Pattern: "hit"}, "real/f:1:hit")
	tr.gives(globArgs{Pattern: "**"}, ".gitignore", "dir", "file", "loop", "real/", "real/f")
	tr.fails(grepArgs{Pattern: "hit", Path: ".gitignore"}, "pipe")

	// A link that is named is followed, and the gate sees where it leads.
	named := globArgs{Pattern: "dir/*"}
	tr.gives(named, "dir/secret")
	if action, _ := tr.plan(named); tr.ws.Contains(action.Access[0].Target) {
		t.Errorf("the access %v passes as inside the workspace", action.Access)
	}
}

func TestUnreadablePathsAreCounted(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read anything")
	}
	tr := newTree(t, map[string]string{"open": "hit", "closed": "hit"})
	tr.must(os.Chmod(tr.ws.Abs("closed"), 0))
	tr.gives(grepArgs{Pattern: "hit"}, "open:1:hit", "Files or folders that could not be read: 1.")
}
