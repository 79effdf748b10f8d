package checkpoint

import (
	"slices"

	"acpd/internal/extension/checkpoint/vault"
)

// To a snapshot, "mv build/report report" only makes a file, as build is ignored.
// Reversing that would delete the one copy there is, and bring nothing back.
const reasonOnlyCopy = "it may be the only copy of something that was moved or removed, and cannot be brought back"

// origins is what snapshots can tell of where a call's files came from.
type origins struct {
	movedIn map[vault.Path]bool
	lost    bool // something that was not kept, of which any new file may have been made
}

// addExternalMoves marks the changes that a command of c moved in from outside the
// workspace. A move from another file system has a new birth time, like a copy.
func (o origins) addExternalMoves(c *capture, changes []vault.Change) {
	isExternal := func(source string) bool { return !within(c.workspace.roots, realPath(source)) }
	for _, running := range c.listCommands() {
		for _, change := range changes {
			if slices.ContainsFunc(running.evidence.ListMoveSources(c.workspace.path(change.Path)), isExternal) {
				o.movedIn[change.Path] = true
			}
		}
	}
}

// onlyCopies picks from a call's changes those whose contents may be nowhere else.
func (o origins) onlyCopies(changes []vault.Change) (paths []vault.Path) {
	recorded := map[string]bool{"": true}
	for _, c := range changes {
		recorded[c.Before.Hash] = true
	}
	for _, c := range changes {
		if !recorded[c.After.Hash] && (o.movedIn[c.Path] || o.lost && c.Before.Hash == "") {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// onlyCopies follows such contents through later calls, which may edit, move or pack them. It returns where they end up.
func onlyCopies(edits []*edit) map[vault.Path]bool {
	holders := map[vault.Path]bool{}
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].of == edits[0].of {
			n++
		}
		call := edits[:n]
		edits = edits[n:]

		left, vanished := map[string]bool{}, map[string]bool{}
		for _, e := range call {
			if holders[e.Path] && e.Before.Hash != "" {
				left[e.Before.Hash] = true
				if e.After.Hash == "" {
					vanished[e.Before.Hash] = true
				}
			}
		}
		for _, e := range call {
			delete(vanished, e.After.Hash)
		}
		for _, e := range call {
			packed := len(vanished) > 0 && e.Before.Hash == "" && e.of.restore == nil
			holders[e.Path] = e.After.Hash != "" && (e.onlyCopy || holders[e.Path] || left[e.After.Hash] || packed)
		}
	}
	return holders
}

// spareStranded keeps a moved file where it is, if it cannot go back to where it was.
func spareStranded(outcomes []*outcome, chains [][]*edit, force bool) (found bool) {
	stranded := map[string]bool{}
	for i, o := range outcomes {
		if hash := chains[i][0].Before.Hash; o.left && hash != "" && hash != o.from.Hash {
			stranded[hash] = true
		}
	}
	delete(stranded, vault.Hash(nil))
	for _, o := range outcomes {
		if stranded[o.from.Hash] && o.to.Hash != o.from.Hash && o.status != Conflict {
			if o.status, o.reason, found = Conflict, reasonOnlyCopy, true; !force {
				o.leave(Conflict, reasonOnlyCopy)
			}
		}
	}
	return found
}
