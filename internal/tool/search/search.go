// Package search gives a model glob and grep, with no external program.
//
// Both walk a folder as git sees it: without .git and without what is
// ignored. A call declares the one path that it starts from. The walk goes
// only down from there and follows no symbolic link, so no pattern can lead
// it anywhere that the gate did not judge.
//
// The walk is parallel, so findings arrive in any order. A result holds those
// whose paths sort first, which makes it the same every time.
//
// Only the disk is searched, never an editor's unsaved text.
package search

import (
	"context"

	"acpd/event"
	"acpd/toolbridge"
)

// Tools returns glob and grep.
func Tools() []toolbridge.Tool {
	return []toolbridge.Tool{
		toolbridge.New("glob", globDescription, planGlob),
		toolbridge.New("grep", grepDescription, planGrep),
	}
}

// action plans a search of path, whose result is text.
func action(ws toolbridge.Workspace, title, path string, search func(context.Context) (string, error)) toolbridge.Action {
	if path != ws.Dir {
		title += " in " + ws.Rel(path)
	}
	return toolbridge.Action{
		Title: title, Kind: event.KindSearch,
		Access: []toolbridge.Access{{Verb: toolbridge.Read, Target: path}},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			text, err := search(ctx)
			if err != nil {
				return event.Result{}, err
			}
			return event.Result{Content: []event.Content{event.Text(text)}}, nil
		},
	}
}
