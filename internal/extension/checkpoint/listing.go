package checkpoint

import (
	"fmt"
	"path/filepath"
	"strings"

	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/merge"
	"acpd/internal/unified"
)

// The bounds, in bytes, of all the diffs in an answer and of one among others.
const (
	maxDiffs    = 128 << 10
	maxFileDiff = 32 << 10
)

// listed returns the outcomes that a person cares about. A directory goes without saying if anything in it is listed.
func listed(outcomes []*outcome, diffOf func(*outcome) string) []File {
	outcomes = where(outcomes, func(o *outcome) bool { return o.from != o.to || o.reason != "" })
	parents := map[string]bool{}
	for _, o := range outcomes {
		for dir := filepath.Dir(o.path); !parents[dir]; dir = filepath.Dir(dir) {
			parents[dir] = true
		}
	}
	files := []File{}
	for _, o := range where(outcomes, func(o *outcome) bool { return !o.reverted }) {
		f := File{Path: o.path, Name: shown(o.name), Action: o.action(), Status: o.status, Reason: o.reason, During: o.during}
		if kinds := o.from.Kind + o.to.Kind; parents[o.path] && (kinds == vault.Dir || kinds == vault.Absent || o.status == Unattributed && kinds == vault.Dir+vault.Dir) {
			continue
		} else if kinds == vault.Dir || kinds == vault.Dir+vault.Dir {
			f.Name += "/"
		}
		if diffOf != nil && f.Action != "" {
			f.Diff = diffOf(o)
		}
		files = append(files, f)
	}
	return files
}

func (o *outcome) action() Action {
	switch {
	case o.from == o.to:
		return ""
	case o.from.Kind == vault.Absent:
		return Create
	case o.to.Kind == vault.Absent:
		return Delete
	}
	return Modify
}

// sides returns the texts of an outcome, or else says why it cannot.
func (d *desk) sides(o *outcome) (from, to []byte, whyNot string) {
	if d.isSensitive(o.name) {
		return nil, nil, reasonSensitive
	}
	from, err := d.contents(o.from)
	if err != nil {
		var now vault.State
		if now, from = vault.Inspect(o.path, d.limits.File); now != o.from {
			return nil, nil, o.missing
		}
	}
	if to, err = d.contents(o.to); err != nil {
		return nil, nil, o.missing
	} else if !merge.IsText(from) || !merge.IsText(to) {
		return nil, nil, "the contents differ, and cannot be shown as text"
	}
	return from, to, ""
}

// unified returns an outcome's diff, within most, and takes its length from room.
func (d *desk) unified(o *outcome, room *int, most int) string {
	if *room <= 0 {
		return ""
	}
	var text string
	if o.from.Kind != vault.Absent && o.to.Kind != vault.Absent && (o.from.Kind != o.to.Kind || o.from.Mode != o.to.Mode) {
		text = fmt.Sprintf("%s: %s %03o becomes %s %03o\n", shown(o.name), o.from.Kind, o.from.Mode, o.to.Kind, o.to.Mode)
	}
	if from, to, whyNot := d.sides(o); whyNot == "" {
		text += unified.Diff("a/"+shown(o.name), from, "b/"+shown(o.name), to)
	} else if o.from.Hash != o.to.Hash {
		text += shown(o.name) + ": " + whyNot + "\n"
	}
	if len(text) > most {
		text = text[:strings.LastIndexByte(text[:most], '\n')+1] + "[the rest of this file's diff is too long to show]\n"
	}
	*room -= len(text)
	return strings.ToValidUTF8(text, "\uFFFD")
}

// editorDiffs returns the first few small files, for an editor to show with its question.
func (d *desk) editorDiffs(outcomes []*outcome) (diffs []event.Diff) {
	const most = 20
	outcomes = where(outcomes, func(o *outcome) bool { return o.from.Hash != o.to.Hash })
	for _, o := range outcomes[:min(most, len(outcomes))] {
		if from, to, whyNot := d.sides(o); whyNot == "" && max(len(from), len(to)) <= maxFileDiff {
			blob := func(data []byte) event.Blob { return event.NewBlob(strings.ToValidUTF8(string(data), "\uFFFD")) }
			diffs = append(diffs, event.Diff{Path: o.path, Old: blob(from), New: blob(to), Created: o.action() == Create, Deleted: o.action() == Delete})
		}
	}
	return diffs
}
