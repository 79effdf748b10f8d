package files

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// editor normalises what it reads, and saves exactly what it is given.
type editor struct {
	buffers           map[string]string
	writes            []string
	readErr, writeErr error
	format            func(string) string
	// diskOnly leaves a buffer as it was after a write, as VS Code does.
	diskOnly bool
}

func attachEditor(b *bench) *editor {
	e := &editor{buffers: map[string]string{}, format: func(s string) string { return s }}
	b.ws.Editor.ReadText = func(_ context.Context, path string) (string, error) {
		if e.readErr != nil || !b.ws.Contains(path) {
			return "", errors.Join(errors.New("internal error"), e.readErr)
		}
		if text, ok := e.buffers[b.ws.Rel(path)]; ok {
			return text, nil
		}
		data, err := os.ReadFile(path)
		return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(strings.ToValidUTF8(string(data), "?")), err
	}
	b.ws.Editor.WriteText = func(_ context.Context, path, text string) error {
		if e.writeErr != nil {
			return e.writeErr
		}
		e.writes = append(e.writes, text)
		if !e.diskOnly {
			delete(e.buffers, b.ws.Rel(path))
		}
		return os.WriteFile(path, []byte(e.format(text)), 0o666)
	}
	return e
}

func (e *editor) wrote(t *testing.T, want ...string) {
	t.Helper()
	if strings.Join(e.writes, "|") != strings.Join(want, "|") {
		t.Errorf("the editor was given %.200q, want %q", e.writes, want)
	}
}

func TestEditorsUnsavedTextIsReadAndKept(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	b.put("f", "\uFEFFa\r\nb\n")
	b.ok(readArgs{FilePath: "f"})
	e.buffers["f"] = "unsaved\na\nb\n"
	b.fails(writeArgs{FilePath: "f", Content: "mine"}, "has changed")
	b.ok(readArgs{FilePath: "f"}, "1\tunsaved")
	b.ok(edit("f", "b", "x"))
	e.wrote(t, "unsaved\na\nx\n")
	b.holds("f", "\uFEFFunsaved\r\na\r\nx\n")
	b.ok(writeArgs{FilePath: "f", Content: "mine"})
}

func TestEditorCreatesFilesAndHoldsUnsavedOnes(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	b.fails(readArgs{FilePath: "a/new"}, "does not exist")
	b.ok(writeArgs{FilePath: "a/new", Content: "x\n"}, "Created")
	e.buffers["draft"] = "unsaved\n"
	b.fails(writeArgs{FilePath: "draft", Content: "x\n"}, "have not read")
	b.ok(readArgs{FilePath: "draft"}, "1\tunsaved")
	b.ok(edit("draft", "un", ""))
	e.wrote(t, "x\n", "saved\n")
}

func TestEditorsFormattingIsReported(t *testing.T) {
	b := newBench(t)
	attachEditor(b).format = strings.ToUpper
	b.put("f", "a\nb\n")
	b.ok(readArgs{FilePath: "f"})
	result, err := b.run(edit("f", "b", "c"))
	b.must(err)
	b.says(result.Content[0].Data.Value, "format")
	b.says(result.Diffs[0].New.Value, "A\nC\n")
	b.fails(writeArgs{FilePath: "f", Content: "x"}, "has changed")
}

func TestEditorsStaleBufferUndoesNothing(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	e.diskOnly = true
	b.put("f", "a b\n")
	e.buffers["f"] = "a b unsaved\n"
	b.ok(edit("f", "a b", "A b"))
	b.ok(edit("f", "b", "B"), "older text")
	b.holds("f", "A B unsaved\n")

	b.put("h", "a b c\n")
	e.buffers["h"] = "a b c\n"
	b.ok(edit("h", "a", "A"))
	b.ok(edit("h", "b", "B"))
	e.buffers["h"] = "A b c\n" // it has caught up with the first edit alone
	b.ok(edit("h", "c", "C"))
	b.holds("h", "A B C\n")

	b.put("g", "a\n")
	e.buffers["g"] = "a\n"
	b.ok(readArgs{FilePath: "g"})
	b.put("g", "a\nfrom a command\n")
	b.ok(readArgs{FilePath: "g"}, "2\tfrom a command")
}

func TestEditorIsSparedWhatItWouldRefuseOrMangle(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	huge := strings.Repeat("-\n", 2<<20)
	for name, c := range map[string]struct{ before, after string }{
		"latin":                         {"\xe9 a", "\xe9 b"},
		"wide":                          {utf16LE("a"), utf16LE("b")},
		"cr":                            {"x\ra", "x\rb"},
		"huge":                          {huge + "a", huge + "b"},
		filepath.Join(t.TempDir(), "f"): {"a", "b"},
	} {
		b.put(name, c.before)
		if got := b.ok(edit(name, "a", "b")); strings.Contains(got, "editor") {
			t.Errorf("%s: %s", name, got)
		}
		b.holds(name, c.after)
	}
	b.ok(writeArgs{FilePath: filepath.Join(t.TempDir(), "new"), Content: "x"}, "Created")
	e.wrote(t)
}

func TestEditorsFailuresAreNeverSilent(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	b.put("f", "a\n")
	e.buffers["f"] = "a\nunsaved\n"

	e.writeErr = errors.New("rejected")
	b.fails(edit("f", "a\nun", "b\nun"), "did not save", "rejected")
	e.writeErr, e.readErr = nil, context.Canceled
	b.fails(edit("f", "a", "b"), "canceled")
	b.fails(readArgs{FilePath: "f"}, "canceled")
	b.holds("f", "a\n")

	e.readErr = errors.New("private file")
	b.ok(edit("f", "a", "b"), "private file", "unsaved changes")
	b.holds("f", "b\n")
	e.wrote(t)
}

func TestEditorMayOfferOnlyOneDirection(t *testing.T) {
	b := newBench(t)
	attachEditor(b).buffers["f"] = "a\nother\n"
	b.ws.Editor.WriteText = nil
	b.put("f", "a\r\n")
	b.ok(edit("f", "a", "b"))
	b.holds("f", "b\r\nother\r\n")

	e := attachEditor(b)
	b.ws.Editor.ReadText = nil
	b.ok(edit("f", "b", "c"))
	e.wrote(t, "c\r\nother\r\n")
}

func TestEditorUnsavedTextIsMergedWithChangeOnDisk(t *testing.T) {
	b := newBench(t)
	e := attachEditor(b)
	b.put("f", "a\nb\nc\n")
	e.buffers["f"] = "typed\na\nb\nc\n"
	b.ok(readArgs{FilePath: "f"}, "1\ttyped")
	b.put("f", "a\nb\nC\n")
	b.ok(edit("f", "b", "B"), "merged")
	b.holds("f", "typed\na\nB\nC\n")
}
