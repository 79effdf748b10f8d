package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/merge"
	"acpd/internal/snapshot"
	"acpd/internal/tool/files/textfile"
)

// outcome is what becomes of one path.
type outcome struct {
	name     vault.Path
	path     string
	from, to vault.State
	status   Status
	reason   string
	// left says that the path stays as it is, with its edits still standing.
	left   bool
	flips  []string
	during []string
	// missing is what to say if its contents turn out not to be kept.
	missing string
	// buffer, if not nil, must be given the result too.
	buffer *modifiedBuffer
	// reverted says, in a review, that the user has already taken the changes back.
	reverted bool
}

func (o *outcome) leave(status Status, reason string) {
	o.to, o.status, o.reason, o.left = o.from, status, reason, true
}

// byPath sorts edits into the chain of each path, oldest first.
func byPath(edits []*edit) (chains [][]*edit) {
	grouped := map[vault.Path][]*edit{}
	for _, e := range edits {
		grouped[e.Path] = append(grouped[e.Path], e)
	}
	for _, path := range slices.Sorted(maps.Keys(grouped)) {
		chains = append(chains, grouped[path])
	}
	return chains
}

// revert works out what the files would be without some edits.
func (d *desk) revert(ctx context.Context, edits []*edit, buffers map[vault.Path]textfile.File, selected selection) ([]*outcome, error) {
	var outcomes []*outcome
	force := selected.force
	chains, planned, precious := byPath(edits), map[string]*outcome{}, onlyCopies(edits)
	spellings := map[string][]string{}
	for _, chain := range chains {
		path := d.workspace.path(chain[0].Path)
		spellings[strings.ToLower(path)] = append(spellings[strings.ToLower(path)], path)
	}
	for _, chain := range chains {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		o := &outcome{name: chain[0].Path, path: d.workspace.path(chain[0].Path), flips: netFlips(chain), during: during(chain), missing: whyMissing(chain)}
		outcomes, planned[o.path] = append(outcomes, o), o
		switch {
		case slices.ContainsFunc(chain, func(e *edit) bool { return !d.believes(e.of) }):
			o.leave(NotKept, "the change has expired, or came with an import")
		case !d.workspace.covers(o.path):
			o.leave(NotKept, "it is not in the workspace now")
		default:
			var data []byte
			if len(spellings[strings.ToLower(o.path)]) == 1 || isSpeltSo(o.path) {
				o.from, data = vault.Inspect(o.path, d.limits.File)
			}
			selectedEdits := selected.excludeUnattributed(o, chain)
			reverted := chain // with nothing selected, only to find out whether the change is still there
			if len(selectedEdits) > 0 {
				reverted, o.flips = selectedEdits, netFlips(selectedEdits)
			}
			if buffer, modified := buffers[o.name]; modified && o.from.Kind == vault.File {
				d.revertBuffer(o, data, buffer, reverted, precious[o.name], force)
			} else {
				d.revertPath(o, data, reverted, precious[o.name], force)
			}
			o.markUnattributed(chain, selectedEdits)
		}
	}
	if d.fitTogether(outcomes, planned); spareStranded(outcomes, chains, force) {
		d.fitTogether(outcomes, planned)
	}
	return outcomes, nil
}

// isSpeltSo tells a file from its namesake in another case, where the file system does not.
func isSpeltSo(path string) bool {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == filepath.Base(path) }) {
			return false
		}
	}
	return true
}

// netFlips leaves out the calls that the chain flips an even number of times.
func netFlips(chain []*edit) (calls []string) {
	for _, e := range chain {
		for _, call := range e.flips {
			if i := slices.Index(calls, call); i >= 0 {
				calls = slices.Delete(calls, i, i+1)
			} else {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

func (d *desk) revertPath(o *outcome, now []byte, chain []*edit, onlyCopy, force bool) {
	runs := joined(chain)
	for _, run := range runs {
		if run.Before.Kind == vault.Unknown || run.After.Kind == vault.Unknown {
			o.leave(NotKept, "it was larger than snapshots.max_file_mb, or could not be read")
			return
		}
	}
	var ok bool
	o.to, o.status, ok = d.without(runs, o.from, now, merge.Three)
	doubt := doubtOf(chain)
	if onlyCopy && o.from.Hash != "" && o.to.Hash != o.from.Hash {
		doubt = reasonOnlyCopy
	}
	switch {
	case ok && (doubt == "" || o.to == o.from):
	case o.from.Kind == vault.Unknown:
		o.leave(NotKept, "what is there now is too large to keep, or cannot be read")
	case ok:
		o.status, o.reason = Conflict, doubt
	case o.from.Kind == vault.Absent:
		o.to, o.status, o.reason = runs[0].Before, Conflict, "it has been deleted since"
	default:
		o.status = Conflict
		o.to, o.reason = d.forced(runs, o.from, now)
	}
	if _, err := d.contents(o.to); err != nil && o.to != o.from {
		o.leave(NotKept, o.missing)
	} else if o.status == Conflict && !force {
		o.leave(Conflict, o.reason)
	}
}

// during names the commands around which snapshots found some edits.
func during(chain []*edit) (titles []string) {
	for _, e := range where(chain, (*edit).seen) {
		if title := cmp.Or(e.of.opened.Title, "a command"); !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	return titles
}

func whyMissing(chain []*edit) string {
	for _, e := range chain {
		switch e.of.gap {
		case snapshot.ErrNoRoom.Error():
			return "its contents were not kept, as the disk was nearly full"
		case gapTooMuch:
			return "its contents were not kept, as they would have exceeded snapshots.max_total_mb"
		}
	}
	return vault.ErrNotKept.Error()
}

// doubtOf says why some edits may not be the agent's alone, if there is a reason.
func doubtOf(chain []*edit) string {
	switch {
	case slices.ContainsFunc(chain, func(e *edit) bool { return e.of.uncertain }):
		return "acpd was stopped during the call, so the change may be your own"
	case slices.ContainsFunc(chain, func(e *edit) bool { return e.shared }):
		return "another session changed it too while the command ran"
	}
	return ""
}

// fitTogether withdraws what the rest of the plan, or what is not in it, makes impossible.
func (d *desk) fitTogether(outcomes []*outcome, planned map[string]*outcome) {
	for _, o := range slices.Backward(outcomes) {
		if o.from.Kind != vault.Dir || o.to.Kind == vault.Dir {
			continue
		}
		entries, _ := os.ReadDir(o.path)
		stays := slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			inner := planned[filepath.Join(o.path, e.Name())]
			return inner == nil || inner.left || inner.to.Kind != vault.Absent
		})
		if stays && o.to.Kind == vault.Absent {
			if o.leave(Clean, d.whyItStays(o.path, entries, planned)); o.reason != "" {
				o.status = NotKept
			}
		} else if stays {
			o.leave(NotKept, "a directory with other files is in its place; move them first")
		}
	}
	for _, o := range outcomes {
		if o.to == o.from || o.to.Kind == vault.Absent {
			continue
		}
		if obstacle := vault.Obstacle(o.path); obstacle != "" && (planned[obstacle] == nil || planned[obstacle].to.Kind != vault.Dir) {
			o.leave(NotKept, "a link or a file stands where its directory was; move that first")
		}
	}
}
