package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/merge"
	"acpd/internal/tool/files/textfile"
	"acpd/internal/words"
)

// An editor reloads a file that a restore has written only if its buffer is
// unmodified. A modified buffer is merged into the plan, and written after the disk.

// maxBufferReads limits the buffers that one plan reads, since each read opens the file in the editor.
const maxBufferReads = 200

// modifiedBuffer is an editor's text of a file that differs from the disk.
type modifiedBuffer struct {
	textfile.File
	disk vault.State
}

// readModifiedBuffers returns the modified buffers of the paths in chains, and a gap line if some were not read.
func (d *desk) readModifiedBuffers(ctx context.Context, chains [][]*edit) (buffers map[vault.Path]textfile.File, gaps []string) {
	if d.editorWorkspace.Editor.ReadText == nil {
		return nil, nil
	}
	chains = where(chains, func(chain []*edit) bool {
		last := chain[len(chain)-1]
		return last.After.Kind == vault.File && d.believes(last.of) && d.workspace.covers(d.workspace.path(last.Path))
	})
	// The files of edit tools come first, as they are the likeliest to be open.
	byCommand := func(chain []*edit) bool { return !slices.ContainsFunc(chain, func(e *edit) bool { return !e.seen() }) }
	chains = append(where(chains, func(chain []*edit) bool { return !byCommand(chain) }), where(chains, byCommand)...)
	unreadCount := max(0, len(chains)-maxBufferReads)
	buffers = map[vault.Path]textfile.File{}
	var store textfile.Store
	for _, chain := range chains[:len(chains)-unreadCount] {
		name := chain[0].Path
		// The editor knows the session's directory by the path that it sent, which may lead through a link.
		file, err := store.Open(ctx, d.editorWorkspace, workspace{dir: d.editorWorkspace.Dir}.path(name))
		switch {
		case err != nil || file.Real != d.workspace.path(name): // not a text file, so it has no buffer
		case file.Unsaved():
			buffers[name] = file
		case file.Note != "":
			unreadCount++
		}
	}
	if unreadCount > 0 {
		gaps = []string{fmt.Sprintf("Unsaved changes in the editor to %s whose buffers were not read. Reload any that you have modified.", words.Count(unreadCount, "file"))}
	}
	return buffers, gaps
}

// revertBuffer is [desk.revertPath] for a file that has a modified buffer.
func (d *desk) revertBuffer(o *outcome, diskData []byte, file textfile.File, chain []*edit, onlyCopy, force bool) {
	buffer, data := &modifiedBuffer{file, o.from}, file.Bytes()
	bufferState := d.addContents(o.from, data)
	revertDisk := func() {
		o.from, o.reason, o.left = buffer.disk, "", false
		d.revertPath(o, diskData, chain, onlyCopy, force)
	}
	if slices.ContainsFunc(d.listEdits(o.name), func(e *edit) bool { return e.Before.Hash == bufferState.Hash }) {
		// The buffer is an earlier state of the file, so it has no typing to merge.
		revertDisk()
		if o.to != o.from && o.to.Hash != bufferState.Hash {
			o.buffer = buffer
		}
		return
	}
	if last := chain[len(chain)-1].After; last.Hash != o.from.Hash {
		base, err := d.contents(last)
		var ok bool
		if data, ok = merge.Three(base, diskData, data); err != nil || !ok {
			o.leave(NotKept, "it has both saved and unsaved changes that cannot be merged; save it in the editor first")
			return
		}
	}
	o.from = d.addContents(o.from, data)
	d.revertPath(o, data, chain, onlyCopy, force)
	switch {
	case o.left:
		o.reason = "the editor has unsaved changes, and " + o.reason
	case o.to.Hash == bufferState.Hash: // only the disk has the changes
		revertDisk()
	default:
		o.from, o.buffer = bufferState, buffer
		o.reason = cmp.Or(o.reason, "with your unsaved changes, which are saved too")
	}
}

// addContents returns state with the hash of data, which [desk.contents] can then return.
func (d *desk) addContents(state vault.State, data []byte) vault.State {
	state.Hash = vault.Hash(data)
	d.merged[state.Hash] = data
	return state
}

// getDiskState returns what is at the path before a restore.
func (o *outcome) getDiskState() vault.State {
	if o.buffer != nil {
		return o.buffer.disk
	}
	return o.from
}

// writeBuffers gives each modified buffer the restored text, and marks the outcomes for which that fails.
func (d *desk) writeBuffers(ctx context.Context, p *plan) {
	for _, o := range where(p.outcomes, func(o *outcome) bool { return o.buffer != nil && !o.left }) {
		if o.to.Kind != vault.File {
			o.status, o.reason = Skipped, "on disk only; close its buffer in the editor without saving"
			continue
		}
		data, err := d.contents(o.to)
		if err == nil {
			err = o.buffer.ReplaceBuffer(ctx, data)
		}
		if err != nil {
			o.status, o.reason = Skipped, fmt.Sprintf("on disk only, so reload it in the editor: %v", err)
		}
	}
	p.Files = listed(p.outcomes, nil)
}
