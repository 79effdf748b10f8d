package checkpoint

import (
	"context"
	"slices"

	"acpd/actor"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/tool/files/textfile"
)

// maxOverwritten limits how many earlier contents of a file are compared with an editor's buffer.
const maxOverwritten = 16

// FileHistory returns what the commands and restores of the session in log did to the file at realPath.
func (m *Manager) FileHistory(ctx context.Context, log actor.Log, realPath string) (textfile.History, error) {
	t, err := m.tracker(ctx, log)
	if err != nil {
		return textfile.History{}, err
	}
	d, err := t.newDesk(ctx)
	if err != nil {
		return textfile.History{}, err
	}
	var history textfile.History
	edits := d.listEdits(d.workspace.name(realPath))
	for _, e := range slices.Backward(edits) {
		// An edit tool leaves the buffer in sync, so earlier writes cannot be what it lacks.
		if len(history.Overwritten) == maxOverwritten || e.of.restore == nil && !e.seen() {
			break
		}
		if data, err := d.contents(e.Before); err == nil && e.Before.Kind == vault.File {
			history.Overwritten = append(history.Overwritten, data)
		}
	}
	current, _ := vault.Inspect(realPath, d.limits.File)
	recorded := len(edits) > 0 && edits[len(edits)-1].After == current && len(history.Overwritten) > 0
	if i := slices.IndexFunc(d.ledger.records, func(r *record) bool { return r.opened.Command }); i >= 0 && !recorded {
		history.UnrecordedSince = d.ledger.records[i].time
	}
	return history, nil
}

// listEdits returns the edits of calls and restores to path, oldest first, without expired or imported ones.
func (d *desk) listEdits(path vault.Path) (edits []*edit) {
	for _, r := range d.ledger.records {
		for _, e := range r.edits {
			if e.Path == path && d.believes(r) {
				edits = append(edits, e)
			}
		}
	}
	return edits
}
