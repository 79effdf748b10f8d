package files

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"acpd/event"
	"acpd/toolbridge"
)

// bench is one session's tools in a workspace of their own.
type bench struct {
	*testing.T
	ws    toolbridge.Workspace
	ctx   context.Context
	tools []toolbridge.Tool
}

func newBench(t *testing.T) *bench {
	return &bench{T: t, ctx: t.Context(), tools: Tools(t.TempDir(), nil), ws: toolbridge.Workspace{Dir: t.TempDir(), OutputDir: t.TempDir()}}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) put(name, data string) {
	b.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.ws.Abs(name)), 0o777))
	b.must(os.WriteFile(b.ws.Abs(name), []byte(data), 0o666))
}

func (b *bench) holds(name, want string) {
	b.Helper()
	got, err := os.ReadFile(b.ws.Abs(name))
	b.must(err)
	if string(got) != want {
		b.Fatalf("%s holds\n%.500q, want\n%.500q", name, got, want)
	}
}

func (b *bench) plan(args any) (toolbridge.Action, error) {
	b.Helper()
	tool := b.tools[0]
	switch args.(type) {
	case writeArgs:
		tool = b.tools[1]
	case editArgs:
		tool = b.tools[2]
	case patchArgs:
		tool = b.tools[3]
	}
	arguments, err := json.Marshal(args)
	b.must(err)
	return tool.Plan(b.ws, string(arguments))
}

func (b *bench) run(args any) (event.Result, error) {
	b.Helper()
	action, err := b.plan(args)
	if err != nil {
		return event.Result{}, err
	}
	return action.Run(b.ctx, func(string) {})
}

// ok makes a call that must succeed and say all of want.
func (b *bench) ok(args any, want ...string) string {
	b.Helper()
	result, err := b.run(args)
	b.must(err)
	text := event.PlainText(result.Content)
	b.says(text, want...)
	return text
}

// fails makes a call that must fail and say all of want.
func (b *bench) fails(args any, want ...string) {
	b.Helper()
	_, err := b.run(args)
	if err == nil {
		b.Fatalf("%.200v succeeded", args)
	}
	b.says(err.Error(), want...)
}

func (b *bench) says(text string, want ...string) {
	b.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			b.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func edit(name, old, replacement string) editArgs {
	return editArgs{FilePath: name, OldString: old, NewString: replacement}
}

func utf16LE(s string) string {
	data := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(s)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestPlansDeclareWhatTheyTouch(t *testing.T) {
	b := newBench(t)
	name := filepath.Join("a", "b.go")
	for _, c := range []struct {
		args  any
		title string
		kind  event.ToolKind
		verb  toolbridge.Verb
		line  int
	}{
		{readArgs{FilePath: name, Offset: 7}, "Read ", event.KindRead, toolbridge.Read, 7},
		{writeArgs{FilePath: name}, "Write ", event.KindEdit, toolbridge.Write, 0},
		{edit(b.ws.Abs(name), "a", "b"), "Edit ", event.KindEdit, toolbridge.Write, 0},
	} {
		a, err := b.plan(c.args)
		b.must(err)
		if a.Title != c.title+name || a.Kind != c.kind || (a.Preview != nil) != (c.verb == toolbridge.Write) ||
			a.Locations[0] != (event.Location{Path: b.ws.Abs(name), Line: c.line}) ||
			len(a.Access) != 1 || a.Access[0] != (toolbridge.Access{Verb: c.verb, Target: b.ws.Abs(name)}) {
			t.Errorf("%+v plans %+v", c.args, a)
		}
	}
	b.fails(readArgs{}, "file_path is empty")
}

func TestCancelledCallsDoNothing(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\n")
	ctx, cancel := context.WithCancel(b.ctx)
	cancel()
	b.ctx = ctx
	for _, args := range []any{readArgs{FilePath: "f"}, edit("f", "a", "b"), writeArgs{FilePath: "new", Content: "b"}} {
		b.fails(args, "canceled")
	}
	b.holds("f", "a\n")
}
