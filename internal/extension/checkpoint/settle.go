package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/snapshot"
)

// maxChanges keeps an event far below the longest line that a transcript may have.
const maxChanges = 100_000

// close records what a call has changed.
func (t *tracker) close(ctx context.Context, c *capture, result event.Result) error {
	defer c.release()
	end := closed{Call: c.Call, Uncertain: c.uncertain}
	note := func(err error) {
		if err != nil {
			end.Gap = cmp.Or(end.Gap, err.Error())
		}
	}
	seen := map[vault.Path]bool{}
	var edited []vault.Change
	var undeclared []foundChange
	for _, change := range c.Files {
		path := c.workspace.path(change.Path)
		var data []byte
		change.After, data = vault.Inspect(path, c.limits.File)
		if seen[change.Path] = true; change.After != change.Before || change.After.Kind == vault.Unknown && !result.Failed {
			edited = append(edited, vault.Change{Path: vault.Path(path), Before: change.Before, After: change.After})
			change.Before = t.withUnsaved(c.limits, change.Before, path, data, result.Diffs)
			end.Changes = append(end.Changes, change)
			if c.command != nil { // a hook's file or a command's ignored target, which it only might write
				undeclared = append(undeclared, foundChange{Change: change, isIgnored: !c.command.isHook})
			}
			note(cmp.Or(c.unkept[change.Path], t.keep(c.limits, change.After, data)))
		}
	}
	if !c.uncertain {
		t.bulletin.post(edited)
	}
	from := origins{movedIn: map[vault.Path]bool{}}
	for _, before := range c.before {
		changes, err := t.changesSince(ctx, c, before, &from, &end.blindSpots)
		note(err)
		var others map[string][]posting
		if len(changes) > 0 && !c.uncertain {
			others = t.bulletin.since(c.bulletinAt)
		}
		for _, change := range changes {
			theirs := others[digest(c.workspace.path(change.Path))]
			if seen[change.Path] || explain(theirs, change.Change) {
				continue
			}
			end.Changes, seen[change.Path] = append(end.Changes, change.Change), true
			undeclared = append(undeclared, change)
			if len(theirs) > 0 && change.After.Kind != vault.Dir {
				end.Shared = append(end.Shared, change.Path)
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return err // it stays open, for the next process to settle
	}
	if !c.uncertain {
		end.IsAttributed, end.Unattributed = c.Command && len(end.Changes) > 0, t.findUnattributed(c, undeclared)
	}
	if heads := c.workspace.readHeads(ctx); !slices.Equal(heads, c.Heads) {
		end.Heads = heads
	}
	from.addExternalMoves(c, end.Changes)
	end.Sensitive = t.findSensitive(c, undeclared)
	end.OnlyCopies = from.onlyCopies(end.Changes)
	if len(c.before) < len(c.Snapshots) {
		end.Gap = "the snapshot from before it is gone"
	}

	body := custom(typeClosed, end)
	if len(end.Changes) > 0 {
		added, err := t.vault.PutReceipt(body.Data)
		t.size += added
		note(err)
	}
	t.tell(end.Gap, "Not all that a call changed can be undone, as "+end.Gap+".")
	if err := t.log.Record(ctx, body); err != nil {
		return err
	}
	t.vault.Drop(c.opening)
	unattributed := setOf(end.Unattributed)
	t.watched.addCall(c.opened, where(end.Changes, func(change vault.Change) bool { return !unattributed[change.Path] }), true)
	return t.expireIfDue(ctx, c)
}

// changesSince takes a second snapshot, and keeps the contents of what differs.
func (t *tracker) changesSince(ctx context.Context, c *capture, before *snapshot.Snapshot, from *origins, blind *blindSpots) (changes []foundChange, failure error) {
	patient := c.limits.Limits
	patient.Wait *= 3 // as there is more to lose, and the turn goes on meanwhile
	after, err := t.snapshots.TakeAfter(ctx, before, patient)
	if err != nil {
		return nil, err
	}
	defer t.carry(ctx, after)
	difference := before.ChangesTo(after)
	found := difference.Changes
	from.lost = from.lost || difference.Lost
	blind.add(c.workspace, difference)
	if len(found) > maxChanges {
		return nil, errors.New("it changed over 100,000 files")
	}
	reader := after.Reader()
	defer reader.Close()
	state := func(v snapshot.Version) vault.State {
		switch v.Kind {
		case snapshot.Absent:
			return vault.State{}
		case snapshot.Dir:
			return vault.State{Kind: vault.Dir, Mode: v.Perm}
		case snapshot.File, snapshot.Link:
			data, err := reader.Read(ctx, v)
			state := vault.State{Kind: vault.File, Mode: v.Perm, Hash: vault.Hash(data)}
			if v.Kind == snapshot.Link {
				state.Kind = vault.Link
			}
			if err == nil {
				failure = cmp.Or(failure, t.keep(c.limits, state, data))
				return state
			}
			failure = cmp.Or(failure, err)
		}
		return vault.State{Kind: vault.Unknown}
	}
	readIndex := sync.OnceValue(func() snapshot.Index { return before.ReadIndex(ctx) })
	for i := 0; i < len(found) && ctx.Err() == nil; i++ {
		name := c.workspace.name(found[i].Path)
		from.movedIn[name] = found[i].MovedIn
		change := foundChange{Path: name, Before: state(found[i].Before), After: state(found[i].After), isIgnored: found[i].IsIgnored}
		change.changedAt, change.modifiedAt = found[i].GetFileTimes()
		change.matchesGitIndex = func() bool { return readIndex().Matches(found[i].Path, found[i].After) }
		changes = append(changes, change)
	}
	return changes, failure
}

// settleLate closes a call that a crash left open. It must have been opened here,
// or an imported transcript could have any file read, and then called the agent's.
func (t *tracker) settleLate(ctx context.Context, r *record) error {
	if _, ours := t.vault.Size(r.opening); !ours {
		return nil
	}
	o := r.opened
	c, err := t.newCapture(ctx, o)
	if err != nil {
		return err
	}
	c.uncertain, c.opening = true, r.opening
	c.Files = where(o.Files, func(f vault.Change) bool { return c.workspace.covers(c.workspace.path(f.Path)) })
	for _, b := range o.Snapshots {
		if dir := c.workspace.path(b.Dir); c.limits.enabled && slices.Contains(c.workspace.roots, dir) {
			if before, err := t.snapshots.Load(ctx, dir, b.ID); err == nil {
				c.before = append(c.before, before)
			}
		}
	}
	return t.close(ctx, c, event.Result{Failed: true})
}
