package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"acpd/event"
	"acpd/internal/extension/checkpoint/restore"
	"acpd/persist"
)

// recovered is the outcome of a restore that a crash cut off.
type recovered struct {
	restoreEnded
	Receipt string `json:"receipt"`
}

// recovery finishes such restores. Their sessions may be open in another
// process or in none, so each outcome is left in a file, for the owner to log.
func (m *Manager) recovery() restore.Recovery {
	return restore.Recovery{
		Due: func(p restore.Plan) (bool, error) {
			l, err := fold(context.WithoutCancel(m.ctx), persist.Events(m.store.Read(p.Session)))
			switch {
			case err == nil && l.byID[p.ID] != nil:
				return !l.byID[p.ID].ended, nil
			case p.Committed, errors.Is(err, persist.ErrNotFound):
				return p.Committed, nil
			}
			return false, err
		},
		Finished: func(p restore.Plan, skipped []restore.Skipped) error {
			data, _ := json.Marshal(recovered{restoreEnded{p.ID, skipped}, p.Receipt}) // which cannot fail
			if err := os.WriteFile(m.outcomeFile(p.Session), data, 0o600); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil // the session has been deleted
		},
	}
}

func (m *Manager) outcomeFile(session string) string {
	return filepath.Join(m.sessionsDir(), session, "restored.json")
}

// afterCrash returns once no restore in this workspace is half done, and logs the end of this session's.
func (t *tracker) afterCrash(ctx context.Context) error {
	state, err := t.log.State(ctx)
	if err != nil {
		return err
	}
	workspace := newWorkspace(state, t.store.Dir())
	matters := func(h restore.Heading) bool {
		return h.Session == t.session || slices.ContainsFunc(h.Roots, workspace.overlaps)
	}
	if err := t.journal.Await(ctx, matters, t.recovery()); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		t.tell("recovery", "A rewind that was cut off cannot be finished: "+err.Error())
	}
	data, err := os.ReadFile(t.outcomeFile(t.session))
	var end recovered
	if err != nil || json.Unmarshal(data, &end) != nil {
		return t.giveNotices(ctx)
	}
	t.resetWatchList()
	if err := t.restartIfLost(ctx, end); err != nil {
		return err
	}
	text := "acpd was stopped while it was restoring files, and has now finished that."
	var left []string
	for _, s := range end.Skipped {
		left = append(left, fmt.Sprintf("%s (%s)", shown(workspace.name(string(s.Path))), s.Reason))
	}
	if len(left) > 0 {
		text += " It left alone: " + some(left) + "."
	}
	t.tell(end.ID, text)
	if err := errors.Join(t.giveNotices(ctx), t.log.Commit(ctx, workspace.ending(end.restoreEnded)...)); err != nil {
		return err
	}
	return os.RemoveAll(t.outcomeFile(t.session))
}

// restartIfLost logs a restore's start again if damage has taken it, so that it can be undone.
func (t *tracker) restartIfLost(ctx context.Context, r recovered) error {
	l, err := readLedger(ctx, t.log)
	if err != nil || l.byID[r.ID] != nil {
		return err
	}
	data, _ := t.vault.Get(r.Receipt) // which may have expired
	decode(data, func(s restoreStarted) {
		s.Conversation = false // that went with the event before it
		var names []string
		for _, step := range s.Steps {
			names = append(names, shown(step.Path))
		}
		start := custom(typeRestore, s)
		if _, err = t.vault.PutReceipt(start.Data); err == nil && len(names) > 0 {
			err = t.log.Commit(ctx, start, event.Context{Text: s.takenBack(names)})
		}
	})
	return err
}
