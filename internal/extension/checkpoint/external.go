package checkpoint

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/merge"
)

// ACP has no notification for an edit that the user rejects in the editor. So each
// turn starts by comparing the files that the agent changed with how it left them.

const (
	// maxWatchedPerCommand is the most changes of a command that count as edits, rather than as bulk output.
	maxWatchedPerCommand = 100
	// racyInterval is the age below which a second write could leave a modification time unchanged.
	racyInterval = 2 * time.Second
)

// watchedFile is a file that the agent has changed.
type watchedFile struct {
	// expected is the state that the model knows of.
	expected vault.State
	// earlier holds the states from before the agent's changes.
	earlier []vault.State
	// verified, if not nil, is a result of Lstat at which the file had the expected state.
	verified fs.FileInfo
}

// watchList holds a session's watched files. It is derived from the ledger, and then kept current.
type watchList map[vault.Path]*watchedFile

// update records a change. It starts to watch the path only if add is true.
func (w watchList) update(change vault.Change, add bool) {
	if w[change.Path] == nil && add && (change.Before.Kind == vault.File || change.After.Kind == vault.File) {
		w[change.Path] = &watchedFile{}
	}
	if file := w[change.Path]; file != nil {
		file.expected, file.earlier, file.verified = change.After, append(file.earlier, change.Before), nil
	}
}

// addCall records the changes of a call. If the conversation lacks the call, it adds no path.
func (w watchList) addCall(o opened, changes []vault.Change, inConversation bool) {
	add := inConversation && !o.Interval && (!o.Command || len(changes) <= maxWatchedPerCommand)
	for _, change := range changes {
		w.update(change, add)
	}
}

func (d *desk) buildWatchList() watchList {
	watched, reports := watchList{}, d.ledger.reports
	applyReports := func(beforeSeq uint64) {
		for ; len(reports) > 0 && reports[0].seq < beforeSeq; reports = reports[1:] {
			for _, change := range reports[0].Changes {
				if file := watched[change.Path]; file != nil && d.ledger.lineage.Holds(reports[0].seq) {
					file.expected = change.After
				}
			}
		}
	}
	for _, r := range where(d.ledger.records, func(r *record) bool { return len(r.edits) > 0 && d.believes(r) }) {
		applyReports(r.seq)
		var changes []vault.Change
		for _, e := range where(r.edits, func(e *edit) bool { return !e.isUnattributed }) {
			changes = append(changes, e.Change)
		}
		watched.addCall(r.opened, changes, r.restore == nil && d.ledger.lineage.Holds(r.seq))
	}
	applyReports(^uint64(0))
	return watched
}

// resetWatchList has the next turn derive the watch list from the ledger again.
func (t *tracker) resetWatchList() { t.watchListValid.Store(false) }

// reportExternalChanges tells the model which watched files have changed since it last knew their state.
func (t *tracker) reportExternalChanges(ctx context.Context) error {
	if data, err := t.log.Latest(ctx, typeOpened); data == nil {
		return err // no call of this conversation has changed anything
	}
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	if !t.watchListValid.Swap(true) {
		d, err := t.newDesk(ctx)
		if err != nil {
			t.resetWatchList()
			return err
		}
		t.watched = d.buildWatchList()
	}
	state, err := t.log.State(ctx)
	if err != nil {
		return err
	}
	changes := t.watched.findChanges(newWorkspace(state, t.store.Dir()), t.limits().File)
	if len(changes) == 0 {
		return nil
	}
	if err := t.log.Record(ctx, custom(typeExternal, externalChanges{changes}), event.Context{Text: t.watched.describeChanges(changes)}); err != nil {
		return err
	}
	for _, change := range changes {
		t.watched[change.Path].expected = change.After
	}
	return nil
}

// findChanges reads only the files whose Lstat result has changed. It ignores a change of permissions.
func (w watchList) findChanges(workspace workspace, maxFileSize int64) (changes []vault.Change) {
	for _, name := range slices.Sorted(maps.Keys(w)) {
		file, path := w[name], workspace.path(name)
		if !workspace.covers(path) {
			continue
		}
		info, err := os.Lstat(path)
		if old := file.verified; err == nil && old != nil && os.SameFile(old, info) && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
			continue
		}
		current, _ := vault.Inspect(path, maxFileSize)
		file.verified = nil
		if !hasSameContents(current, file.expected) {
			changes = append(changes, vault.Change{Path: name, Before: file.expected, After: current})
		} else if err == nil && time.Since(info.ModTime()) > racyInterval {
			file.verified = info
		}
	}
	return changes
}

func (w watchList) describeChanges(changes []vault.Change) string {
	var reverted, emptied, deleted, modified []string
	for _, change := range changes {
		name, earlier := shown(change.Path), w[change.Path].earlier
		switch {
		case change.After.Kind == vault.Absent:
			deleted = append(deleted, name)
		case slices.ContainsFunc(earlier, func(s vault.State) bool { return hasSameContents(s, change.After) }):
			reverted = append(reverted, name)
		case isEmptyFile(change.After):
			emptied = append(emptied, name)
		default:
			modified = append(modified, name)
		}
	}
	lines := []string{"Files that you changed have been changed again since. The user may have rejected your edits."}
	addLine := func(label string, names []string) {
		if len(names) > 0 {
			lines = append(lines, "- "+label+": "+some(names))
		}
	}
	addLine("Reverted to an earlier state", reverted)
	addLine("Now empty", emptied)
	addLine("Deleted", deleted)
	addLine("Modified", modified)
	return strings.Join(append(lines, "Read them again before you rely on them, and do not redo a change unless the user asks for it."), "\n")
}

func hasSameContents(a, b vault.State) bool { return a.Kind == b.Kind && a.Hash == b.Hash }

// isEmptyFile is true of what Zed leaves when the user rejects the creation of a file.
func isEmptyFile(state vault.State) bool {
	return state.Kind == vault.File && state.Hash == vault.Hash(nil)
}

// excludeReverted narrows o, which runs add up to, to the changes that the file still has.
func (d *desk) excludeReverted(o *outcome, runs []vault.Change) {
	if !d.workspace.covers(o.path) || o.from.Kind == vault.Unknown || o.to.Kind == vault.Unknown {
		return
	}
	current, data := vault.Inspect(o.path, d.limits.File)
	if current == o.to || current.Kind == vault.Unknown {
		return
	}
	original, _, ok := d.without(runs, current, data, merge.Three)
	if !ok {
		return
	}
	if current.Hash != "" {
		d.merged[current.Hash] = data
	}
	o.reverted = original == current || original.Kind == vault.Absent && isEmptyFile(current) && !isEmptyFile(o.to)
	o.from, o.to, o.reason = original, current, ""
}
