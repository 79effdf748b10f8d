package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"acpd/event"
	"acpd/toolbridge"
)

// lists checks all that is in the workspace, so that nothing is left behind.
func (b *bench) lists(want string) {
	b.Helper()
	var names []string
	b.must(fs.WalkDir(os.DirFS(b.ws.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	if got := strings.Join(names[1:], " "); got != want {
		b.Errorf("the workspace holds %q, want %q", got, want)
	}
}

func (b *bench) shows(diffs []event.Diff, want ...string) {
	b.Helper()
	var got []string
	for _, d := range diffs {
		text := fmt.Sprintf("%s %q %q", filepath.ToSlash(b.ws.Rel(d.Path)), d.Old.Value, d.New.Value)
		if d.Created {
			text += " created"
		}
		if d.Deleted {
			text += " deleted"
		}
		got = append(got, text)
	}
	if !reflect.DeepEqual(got, want) {
		b.Errorf("the diffs are %q, want %q", got, want)
	}
}

// everyKind fills the workspace, and returns a patch that does one of everything to it.
func everyKind(b *bench, more ...string) patchArgs {
	b.put("f", "a\r\n")
	b.put("gone", "g\n")
	b.put("old", "o\r\n")
	return patchOf(append([]string{
		"*** Add File: x/y/new", "+n",
		"*** Update File: " + b.ws.Abs("f"), "-a", "+b",
		"*** Delete File: gone",
		"*** Update File: old", "*** Move to: z/moved", "-o", "+m",
	}, more...)...)
}

func (b *bench) isUntouched() {
	b.Helper()
	b.lists("f gone old")
	b.holds("f", "a\r\n")
	b.holds("gone", "g\n")
	b.holds("old", "o\r\n")
}

func TestPatchDeclaresShowsAndMakesEveryChange(t *testing.T) {
	b := newBench(t)
	action, err := b.plan(everyKind(b))
	b.must(err)
	var want []toolbridge.Access
	for _, name := range []string{"x/y/new", "f", "gone", "old", "z/moved"} {
		want = append(want, toolbridge.Access{Verb: toolbridge.Write, Target: b.ws.Abs(name)})
	}
	if !reflect.DeepEqual(action.Access, want) || filepath.ToSlash(action.Title) != "Write x/y/new, edit f, delete gone, move old to z/moved" {
		t.Errorf("planned %+v", action)
	}
	diffs := []string{`x/y/new "" "n\n" created`, `f "a\n" "b\n"`, `gone "g\n" "" deleted`,
		`old "o\n" "" deleted`, `z/moved "" "o\n" created`, `z/moved "o\n" "m\n"`}
	preview, err := action.Preview(b.ctx)
	b.must(err)
	b.shows(preview, diffs...)
	b.isUntouched()

	result, err := action.Run(b.ctx, nil)
	b.must(err)
	b.shows(result.Diffs, diffs...)
	b.lists("f x x/y x/y/new z z/moved")
	b.holds("f", "b\r\n")
	b.holds("z/moved", "m\r\n")
}

func TestPatchIsAllOrNothing(t *testing.T) {
	b := newBench(t)
	b.fails(everyKind(b, "*** Update File: f", "-a"), "hunk 1 are not in f", "No file was changed")
	b.isUntouched()
	// Only the write finds that x has become a folder.
	b.fails(everyKind(b, "*** Add File: x", "+x"), "cannot write x", "as they were")
	b.isUntouched()
}

func TestPatchIsUndoneInTheEditorAndAfterACancel(t *testing.T) {
	b := newBench(t)
	attachEditor(b)
	ctx, cancel := context.WithCancel(b.ctx)
	write := b.ws.Editor.WriteText
	b.ctx, b.ws.Editor.WriteText = ctx, func(ctx context.Context, path, text string) error {
		if filepath.Base(path) == "last" {
			cancel()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return write(ctx, path, text)
	}
	b.fails(everyKind(b, "*** Add File: sub/last", "+x"), "did not save", "as they were")
	b.isUntouched()
}

func TestPatchSaysWhatItCouldNotUndo(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	write := b.ws.Editor.WriteText
	b.ws.Editor.WriteText = func(ctx context.Context, path, text string) error {
		if filepath.Base(path) == "last" {
			e.buffers["f"] = "b\ntyped since\n"
			return errors.New("refused")
		}
		return write(ctx, path, text)
	}
	result, err := b.run(everyKind(b, "*** Add File: last", "+x"))
	b.must(err)
	b.says(filepath.ToSlash(event.PlainText(result.Content)), "refused", "f has changed again", "no others: created x/y/new, edited f")
	b.shows(result.Diffs, `x/y/new "" "n\n" created`, `f "a\n" "b\n"`)
	b.lists("f gone old x x/y x/y/new")
	if !result.Failed || e.buffers["f"] == "" {
		t.Errorf("got %+v, and the buffer %q", result, e.buffers["f"])
	}
}

func TestSectionsSeeThoseBeforeThem(t *testing.T) {
	b := newBench(t)
	b.put("a", "1\n")
	b.put("b", "2\n")
	b.ok(patchOf(
		"*** Update File: a", "*** Move to: t", "*** Update File: b", "*** Move to: a", "*** Update File: t", "*** Move to: b",
		"*** Update File: ./a", "+3", "*** Update File: a", "*** Move to: a", "-2",
		"*** Add File: c", "+x", "*** Update File: c", "-x", "+y", "*** Add File: d", "*** Delete File: d"))
	b.lists("a b c")
	b.holds("a", "3\n")
	b.holds("b", "1\n")
	b.holds("c", "y\n")
	b.fails(patchOf("*** Delete File: a", "*** Update File: a", "+x"), "a does not exist")
}

func TestPatchOverwritesOnlyWhatWasSeen(t *testing.T) {
	for want, sections := range map[string]string{
		"new\r\n":   "*** Add File: f\n+new",
		"again\r\n": "*** Delete File: f\n*** Add File: f\n+again",
		"later\n":   "*** Delete File: f\n*** Add File: g\n*** Add File: f\n+later",
		"other\n":   "*** Update File: other\n*** Move to: f",
	} {
		b := newBench(t)
		b.put("f", "mine\r\n")
		b.put("other", "other\n")
		b.fails(patchOf(sections), "have not read")
		b.ok(readArgs{FilePath: "f"})
		b.ok(patchOf(sections))
		b.holds("f", want)
	}
}

func TestPatchKeepsTheMemoryOfFiles(t *testing.T) {
	b := newBench(t)
	b.put("read", "a\n")
	b.put("unread", "a\n")
	b.ok(readArgs{FilePath: "read"})
	b.ok(patchOf("*** Update File: read", "*** Move to: moved", "+b", "*** Update File: unread", "+b", "*** Add File: new", "+n"))
	b.ok(writeArgs{FilePath: "moved"})
	b.ok(writeArgs{FilePath: "new"})
	b.fails(writeArgs{FilePath: "unread"}, "have not read")
}

func TestPatchAndUnsavedText(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	b.put("f", "a\n")
	b.put("g", "g\n")
	e.buffers["f"] = "unsaved\na\n"
	b.ok(readArgs{FilePath: "f"})
	for _, sections := range []string{"*** Delete File: f", "*** Update File: f\n*** Move to: h", "*** Update File: g\n*** Move to: f"} {
		b.fails(patchOf(sections), "unsaved changes")
	}
	e.format = strings.ToUpper
	b.ok(update("-a\n+b"), "format")
	e.wrote(t, "unsaved\nb\n")
	b.fails(writeArgs{FilePath: "f"}, "has changed")
}

func TestPatchRefusesWhatItCouldNotShow(t *testing.T) {
	b := newBench(t)
	b.put("dir/binary", "\x00\x01")
	b.put("latin", "caf\xe9\n")
	b.put("large", strings.Repeat("line\n", 100_000))
	for name, want := range map[string]string{
		"dir": "is a directory", "dir/": "names a folder", "dir/binary": "binary", "latin": "no copy", "large": "no copy", "larger": "similar names: large",
	} {
		b.fails(patchOf("*** Delete File: "+name), want)
	}
	b.fails(patchOf("*** Update File: latin", "*** Move to: dir"), "is a directory")
	b.fails(patchOf(strings.Repeat("*** Add File: f\n", maxSections+1)), "split it")
	b.ok(patchOf("*** Update File: latin", "*** Move to: dir/latin", "*** Update File: large", "*** Move to: dir/large"))
	b.holds("dir/latin", "caf\xe9\n")
	b.lists("dir dir/binary dir/large dir/latin")
}
