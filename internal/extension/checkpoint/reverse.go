package checkpoint

import (
	"slices"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/merge"
)

// joined makes one change of each run of edits with nobody else's in between, and leaves out those that come to nothing.
func joined(chain []*edit) (runs []vault.Change) {
	for _, e := range chain {
		if n := len(runs); n > 0 && runs[n-1].After == e.Before {
			runs[n-1].After = e.After
		} else {
			runs = append(runs, e.Change)
		}
		if last := runs[len(runs)-1]; last.Before == last.After && last.After.Kind != vault.Unknown {
			runs = runs[:len(runs)-1]
		}
	}
	return runs
}

type merger func(base, users, reversed []byte) (merged []byte, ok bool)

// without takes changes out of a state, latest first. Where that is not how a change
// left the file, the user has edited it, and their edits are merged with its reverse.
func (d *desk) without(runs []vault.Change, state vault.State, data []byte, combine merger) (_ vault.State, _ Status, ok bool) {
	if len(runs) > 0 && state == runs[0].Before {
		return state, Clean, true // somebody has put it back already
	}
	status, made := Clean, false
	for _, run := range slices.Backward(runs) {
		switch kind := state.Kind; {
		case state == run.Before:
		case state == run.After, run.Before.Kind == vault.Absent && run.After.Kind == vault.File && isEmptyFile(state):
			state, data, made = run.Before, nil, false
		case kind == vault.Dir && (run.Before.Kind == vault.Dir || run.After.Kind == vault.Dir): // with other permissions
			if run.Before.Kind != vault.Dir {
				state = run.Before
			}
		case kind != vault.File || run.Before.Kind != kind || run.After.Kind != kind:
			return state, Conflict, false
		default:
			if state.Mode == run.After.Mode {
				state.Mode = run.Before.Mode
			}
			if status = Merged; state.Hash == run.After.Hash {
				state.Hash, data, made = run.Before.Hash, nil, false
			} else if state.Hash != run.Before.Hash && run.Before.Hash != run.After.Hash {
				if data, made = d.mergeReverse(run, state, data, combine); !made {
					return state, Conflict, false
				}
				state.Hash = vault.Hash(data)
			}
		}
	}
	if made {
		d.merged[state.Hash] = data
	}
	return state, status, true
}

func (d *desk) mergeReverse(run vault.Change, state vault.State, data []byte, combine merger) (_ []byte, ok bool) {
	before, errBefore := d.contents(run.Before)
	after, errAfter := d.contents(run.After)
	var err error
	if data == nil {
		data, err = d.contents(state)
	}
	if err != nil || errBefore != nil || errAfter != nil {
		return nil, false
	}
	return combine(after, data, before)
}

func (d *desk) contents(state vault.State) ([]byte, error) {
	if data, ok := d.merged[state.Hash]; ok || state.Hash == "" {
		return data, nil
	}
	return d.vault.Get(state.Hash)
}

// forced returns what force makes of a conflict, and says how much of the user's work that costs.
func (d *desk) forced(runs []vault.Change, state vault.State, data []byte) (_ vault.State, reason string) {
	if merged, _, ok := d.without(runs, state, data, merge.Overrule); ok {
		return merged, "it has changed since in the same lines; force overwrites only the edits that clash"
	} else if runs[0].Before.Kind == vault.Absent {
		return vault.State{}, "it has changed since; force deletes the whole file"
	}
	return runs[0].Before, "it has changed since, and cannot be merged; force replaces the whole file"
}
