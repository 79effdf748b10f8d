package search

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"acpd/toolbridge"
)

//go:embed glob.md
var globDescription string

type globArgs struct {
	Pattern        string `json:"pattern" jsonschema_description:"A glob, relative to path."`
	Path           string `json:"path,omitempty" jsonschema_description:"The folder to search. The default is the working directory."`
	IncludeIgnored bool   `json:"include_ignored,omitempty" jsonschema_description:"Also list what git ignores."`
}

func planGlob(ws toolbridge.Workspace, args globArgs) (toolbridge.Action, error) {
	pattern, dirsOnly := strings.CutSuffix(filepath.ToSlash(args.Pattern), "/")
	if err := checkGlob(pattern); err != nil {
		return toolbridge.Action{}, err
	}
	// The folders that a pattern starts with, be they "../" or absolute, become
	// the declared path. The rest is only ever compared with paths below it.
	base, pattern := doublestar.SplitPattern(pattern)
	root := toolbridge.Workspace{Dir: ws.Abs(args.Path)}.Abs(base)
	return action(ws, "Find "+pattern, root, func(ctx context.Context) (string, error) {
		w, err := newWalk(ws, root, args.IncludeIgnored)
		if err != nil {
			return "", err
		}
		return glob(ctx, w, pattern, dirsOnly)
	}), nil
}

func checkGlob(pattern string) error {
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a valid glob; close every [ and {, as in **/*.{c,h}", pattern)
	}
	return nil
}

// matches also takes brackets as themselves: web frameworks name files like [id].tsx.
func matches(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, name) ||
		strings.Contains(name, "[") && doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "[", `\[`), name)
}

func glob(ctx context.Context, w *walk, pattern string, dirsOnly bool) (string, error) {
	if !w.isDir {
		return "", fmt.Errorf("%s is a file; give a folder to search", w.shown(""))
	}
	recursive := strings.Contains(pattern, "**")
	if !recursive {
		w.maxDepth = strings.Count(pattern, "/") + 1
	}
	var found findings
	err := w.run(ctx, func(rel string, kind fs.FileMode) {
		if dirsOnly && !kind.IsDir() || !matches(pattern, rel) {
			return
		}
		found.add(rel, func() string {
			if kind.IsDir() {
				return w.shown(rel) + "/\n"
			}
			return w.shown(rel) + "\n"
		})
	})
	if err != nil {
		return "", err
	}

	text, shown, cut := found.render()
	switch {
	case cut:
		text += fmt.Sprintf("\n\nShowing the first %d of %d paths. Narrow the pattern or the path.", shown, found.count)
	case found.count == 0 && recursive:
		text = "No paths match."
	case found.count == 0:
		text = fmt.Sprintf("No paths match. To look in every subfolder, use **/%s", pattern)
	}
	return text + w.caveats(found.count == 0), nil
}
