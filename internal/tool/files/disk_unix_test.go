//go:build linux || darwin

package files

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func (b *bench) stat(name string) os.FileInfo {
	b.Helper()
	info, err := os.Lstat(b.ws.Abs(name))
	b.must(err)
	return info
}

func TestEditSwapsInAFileWithTheSameMetadata(t *testing.T) {
	b := newBench(t)
	path := b.ws.Abs("f")
	b.put("f", "a")
	if os.Geteuid() == 0 {
		b.must(os.Chown(path, 1234, 5678))
	}
	b.must(os.Chmod(path, 0o751))
	hasAttributes := unix.Setxattr(path, "user.tag", []byte("red"), 0) == nil
	before := b.stat("f")
	b.ok(edit("f", "a", "b"))
	after := b.stat("f")

	was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if os.SameFile(before, after) || after.Mode() != before.Mode() || is.Uid != was.Uid || is.Gid != was.Gid {
		t.Errorf("was %+v, is %+v", was, is)
	}
	if size, err := unix.Getxattr(path, "user.tag", nil); hasAttributes && size != len("red") {
		t.Errorf("the attribute is lost: %v", err)
	}
}

func TestLinksSurvive(t *testing.T) {
	b := newBench(t)
	b.put("real/f", "a long line")
	b.must(os.Symlink("real/f", b.ws.Abs("soft")))
	b.ok(readArgs{FilePath: "real/f"})
	b.ok(writeArgs{FilePath: "soft", Content: "a longer line"})
	b.must(os.Link(b.ws.Abs("real/f"), b.ws.Abs("hard")))
	b.ok(edit("soft", "longer", "short"))
	b.holds("hard", "a short line")
	b.ok(edit("hard", "short", "much longer"))
	b.holds("soft", "a much longer line")

	b.must(os.Symlink("later/f", b.ws.Abs("dangling")))
	b.ok(writeArgs{FilePath: "dangling", Content: "x"})
	b.holds("later/f", "x")
	if b.stat("soft").Mode()&b.stat("dangling").Mode()&os.ModeSymlink == 0 {
		t.Error("a link became a file")
	}
}

func TestPermissionsAreHeeded(t *testing.T) {
	b := newBench(t)
	b.put("locked/f", "a")
	b.must(os.Chmod(b.ws.Abs("locked"), 0o555))
	t.Cleanup(func() { b.must(os.Chmod(b.ws.Abs("locked"), 0o755)) })
	b.ok(edit("locked/f", "a", "b"))
	b.must(os.Chmod(b.ws.Abs("locked/f"), 0o444))
	b.fails(edit("locked/f", "b", "c"), "read-only")
	b.holds("locked/f", "b")
}

func TestAFailedWriteLeavesNoTrace(t *testing.T) {
	b := newBench(t)
	b.put("f", "a")
	b.put("linked", "a")
	b.must(os.Link(b.ws.Abs("linked"), b.ws.Abs("twin")))

	// A limit on the size of files stands in for a full disk.
	const room = 1 << 20
	var limit unix.Rlimit
	b.must(unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	b.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}))
	t.Cleanup(func() { b.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) })
	for _, name := range []string{"f", "linked"} {
		b.fails(edit(name, "a", strings.Repeat("b", 2*room)), "cannot write "+name)
		b.holds(name, "a")
	}
	if entries, _ := os.ReadDir(b.ws.Dir); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAPipeNeverBlocks(t *testing.T) {
	b := newBench(t)
	b.must(unix.Mkfifo(b.ws.Abs("pipe"), 0o666))
	for _, args := range []any{readArgs{FilePath: "pipe"}, edit("pipe", "a", "b"), writeArgs{FilePath: "pipe"}} {
		b.fails(args, "not a regular file")
	}
}

func TestPatchAndModesAndLinks(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\n")
	b.put("locked", "a\n")
	b.must(os.Chmod(b.ws.Abs("f"), 0o751))
	b.must(os.Chmod(b.ws.Abs("locked"), 0o444))
	b.must(os.Symlink("f", b.ws.Abs("soft")))
	b.must(os.Symlink("nowhere", b.ws.Abs("dangling")))
	b.must(os.Link(b.ws.Abs("f"), b.ws.Abs("hard")))
	for sections, want := range map[string]string{
		"*** Delete File: locked":                           "read-only",
		"*** Delete File: soft":                             "symbolic link",
		"*** Update File: f\n+b\n*** Delete File: soft":     "symbolic link",
		"*** Update File: soft\n*** Move to: g":             "symbolic link",
		"*** Update File: f\n*** Move to: dangling":         "symbolic link",
		"*** Update File: f\n*** Move to: soft":             "same file",
		"*** Update File: f\n+b\n*** Update File: hard\n+c": "two names",
	} {
		b.fails(patchOf(sections), want)
	}
	b.ok(patchOf("*** Update File: soft", "+b", "*** Update File: f", "*** Move to: g", "+c"))
	b.holds("g", "a\nb\nc\n")
	if mode := b.stat("g").Mode(); mode != 0o751 {
		t.Errorf("the mode is %v", mode)
	}
}
