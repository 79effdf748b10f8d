package checkpoint

import (
	"slices"
	"strings"
	"unicode/utf8"

	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
)

// Within these bounds an edit's diffs show the whole of it.
const (
	wholeDiffs     = 49
	wholeDiffBytes = 200 << 10
)

// withUnsaved returns a file as an edit tool found it. That is more than the disk
// held if the editor had unsaved changes, which the edit then saved along with
// its own. They are the user's, and must not be undone with it.
func (t *tracker) withUnsaved(l limits, onDisk vault.State, path string, after []byte, diffs []event.Diff) vault.State {
	diffs = where(diffs, func(d event.Diff) bool { return realPath(d.Path) == path })
	if onDisk.Kind != vault.File || len(diffs) == 0 || len(diffs) > wholeDiffs {
		return onDisk
	}
	before, err := t.vault.Get(onDisk.Hash)
	if err != nil || !utf8.Valid(before) || !utf8.Valid(after) {
		return onDisk
	}
	text, room := plain(string(after)), wholeDiffBytes
	for _, d := range slices.Backward(diffs) {
		room -= max(len(d.Old.Value), len(d.New.Value))
		if d.Created || d.Deleted || room < 0 || strings.Count(text, d.New.Value) != 1 {
			return onDisk
		}
		text = strings.Replace(text, d.New.Value, d.Old.Value, 1)
	}
	if text == plain(string(before)) {
		return onDisk
	}

	if strings.Contains(string(before), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if strings.HasPrefix(string(before), "\uFEFF") {
		text = "\uFEFF" + text
	}
	found := vault.State{Kind: vault.File, Mode: onDisk.Mode, Hash: vault.Hash([]byte(text))}
	_ = t.keep(l, found, []byte(text)) // without it the edit cannot be undone, which loses nothing
	return found
}

// plain is a text as diffs show it.
func plain(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
}
