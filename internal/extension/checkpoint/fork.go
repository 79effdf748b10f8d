package checkpoint

import (
	"iter"
	"path/filepath"
	"slices"

	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
)

// Bequeath returns what a fork needs that leaves out its parent's events after cut, yet shares
// the files that those changed: the records of the changes, so that it can show and reverse
// them, and a note for its model. The notice is for its user. Either may be empty.
func Bequeath(parent iter.Seq2[event.Event, error], cut uint64) (bodies []event.Body, notice string, _ error) {
	later := newLedger()
	for e, err := range parent {
		if err != nil {
			return nil, "", err
		}
		if body, ok := e.Body.(event.Custom); ok && e.Seq > cut && slices.Contains([]string{typeOpened, typeClosed, typeKept, typeRestore, typeRestored}, body.Kind) {
			later.apply(e)
			bodies = append(bodies, body)
		}
	}
	var edits []*edit
	for _, r := range later.records {
		edits = append(edits, r.edits...)
	}
	var names []string
	for _, chain := range byPath(edits) {
		if slices.ContainsFunc(joined(chain), func(c vault.Change) bool { return c.Before.Kind+c.After.Kind != vault.Dir }) {
			names = append(names, shown(chain[0].Path))
		}
	}
	if len(names) == 0 {
		return bodies, "", nil
	}
	note := "This session is a fork from an earlier point, but these files were left as later work had changed them: " + some(names) + ". Read them again before you rely on them."
	return append(bodies, event.Context{Text: note}),
		"This fork shares its files with the session that it came from, and these still have that session's later changes: " + some(names) + ". /diff shows them.", nil
}

// Disown returns what a fork into another directory needs, which has its parent's events up to cut:
// the changes that those made to the parent's directory are not the fork's to review.
func Disown(parent iter.Seq2[event.Event, error], cut uint64) ([]event.Body, error) {
	l := newLedger()
	for e, err := range parent {
		if err != nil {
			return nil, err
		} else if e.Seq > cut {
			break
		}
		l.apply(e)
	}
	var k kept
	for _, chain := range byPath(standing(l.calls(0))) {
		if path := chain[0].Path; !filepath.IsAbs(string(path)) { // additional directories are still shared
			k.Paths = append(k.Paths, path)
		}
	}
	if len(k.Paths) == 0 {
		return nil, nil
	}
	return []event.Body{custom(typeKept, k)}, nil
}
