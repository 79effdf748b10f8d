package search

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"acpd/toolbridge"
)

//go:embed grep.md
var grepDescription string

type grepArgs struct {
	Pattern        string `json:"pattern" jsonschema_description:"A regular expression."`
	Path           string `json:"path,omitempty" jsonschema_description:"The file or folder to search. The default is the working directory."`
	Glob           string `json:"glob,omitempty" jsonschema_description:"Search only the files that match, such as *.go or src/**/*.{ts,tsx}. A leading ! leaves them out instead."`
	IgnoreCase     bool   `json:"ignore_case,omitempty"`
	Context        int    `json:"context,omitempty" jsonschema:"minimum=0,maximum=100" jsonschema_description:"How many lines to show on each side of a match."`
	FilesOnly      bool   `json:"files_only,omitempty" jsonschema_description:"List the files that match, without their lines."`
	IncludeIgnored bool   `json:"include_ignored,omitempty" jsonschema_description:"Also search what git ignores."`
}

func planGrep(ws toolbridge.Workspace, args grepArgs) (toolbridge.Action, error) {
	pattern, err := compilePattern(args.Pattern, args.IgnoreCase)
	if err != nil {
		return toolbridge.Action{}, err
	}
	if args.Glob != "" {
		if err := checkGlob(args.Glob); err != nil {
			return toolbridge.Action{}, err
		}
	}
	root := ws.Abs(args.Path)
	return action(ws, "Search for "+args.Pattern, root, func(ctx context.Context) (string, error) {
		w, err := newWalk(ws, root, args.IncludeIgnored)
		if err != nil {
			return "", err
		}
		return grep(ctx, w, pattern, args)
	}), nil
}

func grep(ctx context.Context, w *walk, pattern *pattern, args grepArgs) (string, error) {
	// A command's output is worth searching even if it holds a stray NUL.
	output := w.ws.HoldsOutput(w.given)
	scanners := sync.Pool{New: func() any { return newScanner(pattern, args.Context, output) }}
	var found findings
	var rootErr error
	var searched atomic.Bool
	var skipped findings
	isWithheld := w.ws.NewCredentialFilter()
	err := w.run(ctx, func(rel string, kind fs.FileMode) {
		if !kind.IsRegular() || !selects(args.Glob, w, rel) {
			return
		}
		searched.Store(true)
		if w.isDir && isWithheld(filepath.FromSlash(w.root+rel)) { // the gate has judged a file that is named as path
			skipped.add(rel, func() string { return w.shown(rel) + "\n" })
			return
		}
		s := scanners.Get().(*scanner)
		defer scanners.Put(s)
		switch err := grepFile(ctx, s, w, rel, args.FilesOnly, &found); {
		case !w.isDir:
			rootErr = err
		case err != nil && !errors.Is(err, errBinary):
			w.unreadable.Add(1)
		}
	})
	if err != nil {
		return "", err
	}
	if rootErr != nil {
		return "", fmt.Errorf("cannot search %s: %w", w.shown(""), rootErr)
	}

	text, shown, cut := found.render()
	switch {
	case args.Glob != "" && !searched.Load():
		text = "No file matches the glob, so nothing was searched. Write it like *.{go,ts} or src/**."
	case found.count == 0:
		text = "No matches."
	case cut && args.FilesOnly:
		text += fmt.Sprintf("\n\nShowing the first %d of %d files. Narrow the pattern, path or glob.", shown, found.count)
	case cut:
		text += fmt.Sprintf("\n\nCut here, in file %d of the %d that match. Narrow the pattern, path or glob, or set files_only.", shown, found.count)
	}
	return text + describeSkipped(&skipped) + w.caveats(found.count == 0), nil
}

// describeSkipped names the first credential files that were not searched.
func describeSkipped(skipped *findings) string {
	const maxNames = 10
	if skipped.count == 0 {
		return ""
	}
	text, _, _ := skipped.render()
	names := strings.Split(text, "\n")
	if skipped.count > maxNames {
		names = append(names[:min(len(names), maxNames)], fmt.Sprintf("and %d more", skipped.count-maxNames))
	}
	return "\nCredential files were skipped, as reading them needs the user's consent: " + strings.Join(names, ", ")
}

// grepFile stops at the first match, and goes through the file again only if
// its lines will be shown. In a large search, few are.
func grepFile(ctx context.Context, s *scanner, w *walk, rel string, filesOnly bool, found *findings) error {
	matched := false
	err := s.scan(ctx, w.root+rel, func(line) bool {
		matched = true
		return false
	})
	if !matched {
		return err
	}
	found.add(rel, func() string {
		name := w.shown(rel)
		if filesOnly {
			return name + "\n"
		}
		var out strings.Builder
		previous := 0
		err = s.scan(ctx, w.root+rel, func(l line) bool {
			if s.context > 0 && previous > 0 && l.number > previous+1 {
				out.WriteString("--\n")
			}
			out.WriteString(l.format(name))
			previous = l.number
			return out.Len() <= maxOutput
		})
		return out.String()
	})
	return err
}

// selects applies the glob argument: without a slash to a file's name, and
// with one to its path, from either the searched folder or the workspace.
func selects(glob string, w *walk, rel string) bool {
	if glob == "" || !w.isDir {
		return true
	}
	glob, negated := strings.CutPrefix(glob, "!")
	if !strings.Contains(glob, "/") {
		return matches(glob, path.Base(rel)) != negated
	}
	glob = strings.TrimPrefix(glob, "./")
	return (matches(glob, rel) || matches(glob, filepath.ToSlash(w.shown(rel)))) != negated
}
