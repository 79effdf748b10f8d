package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/checkpoint/restore"
	"acpd/internal/extension/checkpoint/vault"
)

func stale() error {
	return refuse("a file or the conversation has changed since the preview, so nothing was done; look again")
}

// Apply carries out a request, if it still comes to what the preview with this token showed.
func (m *Manager) Apply(ctx context.Context, s actor.Session, r Request, token string) (Preview, error) {
	d, p, err := m.plan(ctx, s, r)
	if err != nil {
		return Preview{}, err
	} else if token != p.Token {
		return Preview{}, stale()
	} else if p.Token = ""; !p.does() {
		return p.Preview, nil
	}

	started := restoreStarted{ID: event.NewID(), Title: p.Title, Conversation: p.Conversation, Undo: r.Undo, Steps: p.steps(), Heads: p.heads}
	start := custom(typeRestore, started)
	writes := restore.Plan{ID: started.ID, Session: d.session, Receipt: vault.Receipt(start.Data), MaxFile: d.limits.File}
	bodies := []event.Body{start}
	if writes.Steps, err = d.secure(p, start.Data); err != nil {
		return Preview{}, err
	}
	for _, root := range d.workspace.roots {
		if slices.ContainsFunc(writes.Steps, func(c vault.Change) bool { return under(root, string(c.Path)) }) {
			writes.Roots = append(writes.Roots, vault.Path(root))
		}
	}
	if note := p.note(started); note != "" {
		bodies = append(bodies, event.Context{Text: note})
	}
	if len(p.headMoves) > 0 {
		bodies = append(bodies, event.Context{Text: "Git's branch and commits were not taken back, so the files may differ from HEAD. Run git status before you commit."})
	}
	defer d.resetWatchList()
	err = m.journal.Run(ctx, writes, func() error {
		if p.Conversation {
			return s.Rewind(ctx, p.to, bodies...)
		}
		return s.Commit(ctx, bodies...)
	}, func(skipped []restore.Skipped) error {
		p.skip(skipped)
		m.bulletin.post(writes.Steps)
		return s.Commit(ctx, d.workspace.ending(restoreEnded{started.ID, skipped})...)
	})
	if err == nil {
		d.writeBuffers(ctx, p)
	}
	return p.Preview, err
}

// does reports whether there is anything to do.
func (p Preview) does() bool {
	return p.Conversation || slices.ContainsFunc(p.Files, func(f File) bool { return f.Action != "" })
}

// secure keeps all that a plan will overwrite or write, and returns its writes. The
// vault's limits do not hold here: without these contents, the plan could not be undone.
func (d *desk) secure(p *plan, receipt []byte) (writes []vault.Change, err error) {
	var hashes []string
	put := func(data []byte) {
		if err == nil {
			var added int64
			added, err = d.vault.Put(data)
			d.size, hashes = d.size+added, append(hashes, vault.Hash(data))
		}
	}
	for _, o := range where(p.outcomes, func(o *outcome) bool { return o.from != o.to }) {
		onDisk := o.getDiskState()
		writes = append(writes, vault.Change{Path: vault.Path(o.path), Before: onDisk, After: o.to})
		if onDisk.Hash != "" {
			now, data := vault.Inspect(o.path, d.limits.File)
			if now != onDisk {
				return nil, stale()
			}
			put(data)
		}
		if o.from != onDisk {
			put(d.merged[o.from.Hash])
		}
		if data, made := d.merged[o.to.Hash]; made {
			put(data)
		} else if o.to.Hash != "" {
			hashes = append(hashes, o.to.Hash)
		}
	}
	if err == nil {
		_, err = d.vault.PutReceipt(receipt)
	}
	if err == nil {
		err = d.vault.Sync(append(hashes, vault.Receipt(receipt)))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep what would be overwritten, so nothing was done: %w", err)
	}
	return writes, nil
}

func (p *plan) skip(skipped []restore.Skipped) {
	reasons := map[string]string{}
	for _, s := range skipped {
		reasons[string(s.Path)] = s.Reason
	}
	for _, o := range p.outcomes {
		if reason, ok := reasons[o.path]; ok {
			o.leave(Skipped, reason)
		}
	}
	p.Files = listed(p.outcomes, nil)
}

// note tells the model where the files differ from what its conversation says.
func (p *plan) note(s restoreStarted) string {
	var stay, changed []string
	for _, chain := range byPath(p.stay) {
		stay = append(stay, shown(chain[0].Path))
	}
	for _, f := range p.Files {
		if f.Action == "" {
			stay = append(stay, f.Name)
		} else {
			changed = append(changed, f.Name)
		}
	}
	switch {
	case !p.Conversation:
		return s.takenBack(changed)
	case len(stay) > 0:
		return "The user has moved the conversation to another point, but these files were left as they were: " + some(stay) + ". Read them again before you rely on them."
	}
	return ""
}

func (s restoreStarted) takenBack(names []string) string {
	if s.Undo > 0 {
		return "The user has reversed a rewind or an undo, so what that did to these files no longer holds: " + some(names) + ". Read them again before you rely on them."
	}
	return "The user has taken these files back to an earlier state: " + some(names) + ". Read them again before you rely on them."
}

// ending returns the events that close a restore.
func (w workspace) ending(end restoreEnded) []event.Body {
	var names []string
	end.Skipped = slices.Clone(end.Skipped)
	for i, s := range end.Skipped {
		end.Skipped[i].Path = w.name(string(s.Path))
		names = append(names, shown(end.Skipped[i].Path))
	}
	bodies := []event.Body{custom(typeRestored, end)}
	if len(names) > 0 {
		bodies = append(bodies, event.Context{Text: "These files could not be taken back: " + some(names) + "."})
	}
	return bodies
}
