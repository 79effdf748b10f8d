package search

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acpd/event"
	"acpd/toolbridge"
)

// tree is a workspace of real files.
type tree struct {
	testing.TB
	ws toolbridge.Workspace
}

func newTree(t testing.TB, files map[string]string) tree {
	tr := tree{t, toolbridge.Workspace{Dir: t.TempDir(), OutputDir: t.TempDir()}}
	for name, data := range files {
		tr.put(name, data)
	}
	return tr
}

func (t tree) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t tree) put(name, data string) {
	t.Helper()
	t.must(os.MkdirAll(filepath.Dir(t.ws.Abs(name)), 0o777))
	t.must(os.WriteFile(t.ws.Abs(name), []byte(data), 0o666))
}

func (t tree) plan(args any) (toolbridge.Action, error) {
	arguments, err := json.Marshal(args)
	t.must(err)
	if _, ok := args.(globArgs); ok {
		return Tools()[0].Plan(t.ws, string(arguments))
	}
	return Tools()[1].Plan(t.ws, string(arguments))
}

func (t tree) run(ctx context.Context, args any) (string, error) {
	action, err := t.plan(args)
	if err != nil {
		return "", err
	}
	result, err := action.Run(ctx, func(string) {})
	return filepath.ToSlash(event.PlainText(result.Content)), err
}

func (t tree) ok(args any) string {
	t.Helper()
	text, err := t.run(t.Context(), args)
	t.must(err)
	return text
}

func (t tree) gives(args any, lines ...string) {
	t.Helper()
	if got, want := t.ok(args), strings.Join(lines, "\n"); got != want {
		t.Errorf("%+v gives\n%.2000s\nwant\n%.2000s", args, got, want)
	}
}

func (t tree) fails(args any, want string) {
	t.Helper()
	if _, err := t.run(t.Context(), args); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%+v fails with %v, want %q", args, err, want)
	}
}

func TestPlansDeclareWhereTheSearchReallyStarts(t *testing.T) {
	tr := newTree(t, nil)
	outside := filepath.Dir(tr.ws.Dir)
	for _, c := range []struct {
		args          any
		title, target string
	}{
		{globArgs{Pattern: "**/*.go"}, "Find **/*.go", tr.ws.Dir},
		{globArgs{Pattern: "b/*.go", Path: "a"}, "Find *.go in " + filepath.Join("a", "b"), tr.ws.Abs("a/b")},
		{globArgs{Pattern: "../*"}, "Find * in " + outside, outside},
		{globArgs{Pattern: filepath.Join(outside, "*"), Path: "a"}, "Find * in " + outside, outside},
		{grepArgs{Pattern: "x+", Path: "a"}, "Search for x+ in a", tr.ws.Abs("a")},
	} {
		a, err := tr.plan(c.args)
		tr.must(err)
		if a.Title != c.title || a.Kind != event.KindSearch || !a.ReadOnly() || a.Access[0].Target != c.target {
			t.Errorf("%+v plans %+v", c.args, a)
		}
	}
}

func TestACancelEndsASearch(t *testing.T) {
	tr := newTree(t, map[string]string{"f": "x"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range []any{globArgs{Pattern: "*"}, grepArgs{Pattern: "x"}, grepArgs{Pattern: "x", Path: "f"}} {
		if _, err := tr.run(ctx, args); !errors.Is(err, context.Canceled) {
			t.Errorf("%+v ends with %v", args, err)
		}
	}
}
