package files

import (
	"strings"
	"testing"

	"acpd/toolbridge"
)

func TestWriteCreatesAFileAsGiven(t *testing.T) {
	b := newBench(t)
	const text = "\uFEFFecho a\r\necho b\r\n"
	result, err := b.run(writeArgs{FilePath: "x/y/run.bat", Content: text})
	b.must(err)
	b.holds("x/y/run.bat", text)
	if d := result.Diffs[0]; !d.Created || d.New.Value != "echo a\necho b\n" {
		t.Errorf("the diff is %+v", d)
	}
	b.ok(writeArgs{FilePath: "x/y/run.bat", Content: "echo c\n"}, "Wrote")
	b.ok(writeArgs{FilePath: "empty"}, "Created")
	b.holds("empty", "")
}

func TestWriteKeepsAFilesForm(t *testing.T) {
	for name, c := range map[string]struct{ before, content, after string }{
		"CRLF":         {"a\r\nb\r\n", "x\ny\nz\n", "x\r\ny\r\nz\r\n"},
		"LF":           {"a\nb\n", "x\r\ny\r\n", "x\ny\n"},
		"mixed":        {"a\r\n}\nb\n}\r\nc\r\n", "}\nA\n}\nb\n}\nC\n", "}\r\nA\n}\nb\n}\r\nC\r\n"},
		"BOM":          {"\uFEFFa\n", "b\n", "\uFEFFb\n"},
		"BOM repeated": {"\uFEFFa\n", "\uFEFFb\n", "\uFEFFb\n"},
		"UTF-16":       {utf16LE("a\r\n"), "é\n", utf16LE("é\r\n")},
		"UTF-16BE":     {"\xFE\xFF\x00a", "é", "\xFE\xFF\x00\xe9"},
		"Latin-1":      {"caf\xe9 = 1\n", "# new\ncaf\uFFFD = 2\n", "# new\ncaf\xe9 = 2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.put("f", c.before)
			b.ok(readArgs{FilePath: "f"})
			b.ok(writeArgs{FilePath: "f", Content: c.content})
			b.holds("f", c.after)
		})
	}
}

func TestWriteSparesWhatTheModelHasNotSeen(t *testing.T) {
	b := newBench(t)
	read, write := readArgs{FilePath: "f"}, writeArgs{FilePath: "f", Content: "mine\n"}
	b.put("f", "a\nb\n")
	b.fails(write, "have not read")
	b.ok(edit("f", "a", "A"))
	b.fails(write, "have not read")

	b.ok(read)
	b.put("f", "A\nb\nuser\n")
	b.fails(write, "has changed")
	b.ok(edit("f", "b", "B"))
	b.fails(write, "has changed")
	b.ok(readArgs{FilePath: "f", Limit: 1})
	b.ok(readArgs{FilePath: "f", Offset: 3})
	b.fails(write, "first 1 of the 3 lines", "offset 2")
	b.holds("f", "A\nB\nuser\n")

	b.ok(readArgs{FilePath: "f", Offset: 2})
	b.ok(edit("f", "B", "C"))
	b.ok(write)
	b.holds("f", "mine\n")

	b.tools = Tools(b.TempDir(), nil)
	b.fails(writeArgs{FilePath: "f", Content: "another session\n"}, "have not read")
	b.ok(write, "nothing was written")

	b.put("f", strings.Repeat("x", 20_000))
	b.ok(read, "bytes cut")
	b.fails(write, "too long to be read whole")
	b.put("f", "\x00\x01")
	b.fails(write, "binary")
}

func TestWriteChecksAgainAfterAsking(t *testing.T) {
	b := newBench(t)
	action, err := b.plan(writeArgs{FilePath: "f", Content: "mine\n"})
	b.must(err)
	_, err = action.Preview(b.ctx)
	b.must(err)
	b.put("f", "user\n")
	if _, err := action.Run(b.ctx, nil); err == nil {
		t.Error("the write succeeded")
	}
	b.holds("f", "user\n")
}

func TestAReadCountsOnlyOnceTheModelHasItsResult(t *testing.T) {
	b := newBench(t)
	b.put("f", "the user's\n")
	delivered := ""
	b.ws.Caller = toolbridge.Caller{Call: "first read", Saw: func(call string) bool { return call == delivered }}
	b.ok(readArgs{FilePath: "f"})
	b.fails(writeArgs{FilePath: "f", Content: "blind"}, "in a later reply")

	b.ws.Caller.Call, delivered = "second read", "second read" // the first was dropped from the history
	b.ok(readArgs{FilePath: "f"})
	b.ok(writeArgs{FilePath: "f", Content: "informed"})
}

func TestWriteSaysWhatCannotWork(t *testing.T) {
	b := newBench(t)
	b.put("min.json", strings.Repeat("x", 9000))
	b.ok(readArgs{FilePath: "min.json"})
	b.fails(writeArgs{FilePath: "min.json", Content: "{}"}, "line 1 of min.json is too long")
	b.fails(writeArgs{FilePath: "folder/"}, "names a folder")
}
