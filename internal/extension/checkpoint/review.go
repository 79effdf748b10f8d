package checkpoint

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"acpd/actor"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/merge"
	"acpd/internal/words"
	"acpd/toolbridge"
)

// Review is the agent's changes that have been neither kept nor undone.
type Review struct {
	Files []File `json:"files"`
	// Gaps say what is not covered.
	Gaps []string `json:"gaps"`
}

// Diff returns the changes under review: all, or only the last turn's, or only those to some paths.
func (m *Manager) Diff(ctx context.Context, s actor.Session, lastTurn bool, paths []string) (Review, error) {
	d, err := m.desk(ctx, s)
	if err != nil {
		return Review{}, err
	}
	fromTurn := 0
	if prompts := d.ledger.prompts.List(); lastTurn && len(prompts) > 0 {
		fromTurn = prompts[len(prompts)-1].Turn
	}
	edits, gaps, err := d.underReview(fromTurn, paths)
	if err != nil {
		return Review{}, err
	}
	outcomes, room, most := d.net(edits), maxDiffs, maxFileDiff
	if len(outcomes) == 1 {
		most = room
	}
	files := listed(outcomes, func(o *outcome) string { return d.unified(o, &room, most) })
	return Review{files, append([]string{}, gaps...)}, nil
}

// Keep takes the changes to some paths, or to all, out of review, and returns them. A rewind still undoes them.
func (m *Manager) Keep(ctx context.Context, s actor.Session, paths []string) (Review, error) {
	d, err := m.desk(ctx, s)
	if err != nil {
		return Review{}, err
	}
	edits, _, err := d.underReview(0, paths)
	review := Review{listed(d.net(edits), nil), []string{}}
	if err != nil || len(edits) == 0 {
		return review, err
	}
	var k kept
	for _, chain := range byPath(edits) {
		k.Paths = append(k.Paths, chain[0].Path)
	}
	return review, s.Commit(ctx, custom(typeKept, k))
}

// underReview picks edits, and says what it cannot.
func (d *desk) underReview(fromTurn int, paths []string) (edits []*edit, uncovered []string, _ error) {
	calls := d.ledger.calls(fromTurn)
	edits = where(standing(calls), func(e *edit) bool { return !e.kept })
	if len(paths) > 0 {
		var err error
		if edits, err = d.narrow(edits, paths); err != nil {
			return nil, nil, err
		}
	}
	if lost := byPath(where(edits, func(e *edit) bool { return !d.believes(e.of) })); len(lost) > 0 {
		uncovered = append(uncovered, fmt.Sprintf("Changes to %s that are not kept, as they have expired or came with an import.", words.Count(len(lost), "path")))
	}
	return where(edits, func(e *edit) bool { return d.believes(e.of) }), append(uncovered, gaps(calls)...), nil
}

// narrow picks the edits at or under some paths, and those that made or removed the directories above them.
func (d *desk) narrow(edits []*edit, paths []string) ([]*edit, error) {
	var wanted []string
	for _, given := range paths {
		path := filepath.Clean(toolbridge.Workspace{Dir: d.workspace.dir}.Abs(given))
		names := append(meanings(path), path)
		if !slices.ContainsFunc(edits, func(e *edit) bool { return within(names, d.workspace.path(e.Path)) }) {
			return nil, refuse("no change to %.200q is under review; /diff lists those that are", given)
		}
		wanted = append(wanted, names...)
	}
	return where(edits, func(e *edit) bool {
		path := d.workspace.path(e.Path)
		return within(wanted, path) || e.Before.Kind != e.After.Kind && slices.ContainsFunc(wanted, func(w string) bool { return under(path, w) })
	}), nil
}

func within(places []string, path string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return place == path || under(place, path) })
}

// net returns what some edits add up to, without what the user did between them where that can be told apart.
func (d *desk) net(edits []*edit) (outcomes []*outcome) {
	for _, chain := range byPath(edits) {
		runs := joined(chain)
		if len(runs) == 0 {
			continue
		}
		o := &outcome{name: chain[0].Path, path: d.workspace.path(chain[0].Path), to: runs[len(runs)-1].After, during: during(chain), missing: whyMissing(chain)}
		var apart bool
		if o.from, _, apart = d.without(runs, o.to, nil, merge.Three); !apart {
			o.from, o.reason = runs[0].Before, "with edits of your own in between"
		}
		d.excludeReverted(o, runs)
		if o.from.Kind == vault.Unknown || o.to.Kind == vault.Unknown {
			o.status, o.reason = NotKept, "it is larger than snapshots.max_file_mb, or could not be read"
		} else if doubt := doubtOf(chain); doubt != "" {
			o.reason = doubt
		} else if hasUnattributed(chain) {
			o.status, o.reason = Unattributed, reasonUnattributed
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}
