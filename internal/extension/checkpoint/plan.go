package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/words"
	"acpd/toolbridge"
)

// desk is what one operation works with: the session's ledger and workspace as they are now.
type desk struct {
	*tracker
	ledger    *ledger
	workspace workspace
	limits    limits
	believed  map[*record]bool
	merged    map[string][]byte // contents that are in no vault yet
	// sensitivePaths is nil until [desk.isSensitive] needs it.
	sensitivePaths map[vault.Path]bool
	// editorWorkspace has the directories as the client named them, and its editor.
	editorWorkspace toolbridge.Workspace
}

// plan is a request, worked out.
type plan struct {
	Preview
	// to is the event that the conversation goes back to, or 0.
	to       uint64
	outcomes []*outcome // by path
	// stay are the edits that the conversation forgets while they stay on disk.
	stay []*edit
	// records are those whose changes it reverts, and headMoves describes how HEAD has moved since, to heads.
	records   []*record
	heads     []gitHead
	headMoves []string
}

func (m *Manager) desk(ctx context.Context, s actor.Session) (*desk, error) {
	t, err := m.tracker(ctx, s.Log)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	open := t.open
	t.mu.Unlock()
	state, err := s.State(ctx)
	if open != nil && state.Phase == "" { // its turn is over, although the subscriber has yet to see that
		t.callEnded(open.Call, event.Result{})
	}
	if err := cmp.Or(err, t.afterCrash(ctx)); err != nil {
		return nil, err
	}
	d, err := t.newDesk(ctx)
	if err == nil {
		d.attributeOldRecords()
	}
	return d, err
}

// newDesk waits for the changes of ended calls to be recorded, and then reads the ledger.
func (t *tracker) newDesk(ctx context.Context) (*desk, error) {
	state, err := t.log.State(ctx)
	if err := cmp.Or(err, t.catchUp(ctx)); err != nil {
		return nil, err
	}
	l, err := readLedger(ctx, t.log)
	return &desk{
		tracker: t, ledger: l, workspace: newWorkspace(state, t.store.Dir()), limits: t.limits(),
		believed: map[*record]bool{}, merged: map[string][]byte{},
		editorWorkspace: toolbridge.Workspace{Dir: state.Dir, ExtraDirs: state.Settings.ExtraDirs, Editor: t.findEditor(t.session)},
	}, err
}

// believes reports whether a record was made here, and has not expired.
func (d *desk) believes(r *record) bool {
	believed, known := d.believed[r]
	if !known {
		_, believed = d.vault.Size(r.receipt)
		d.believed[r] = believed
	}
	return believed
}

// Preview works out a request, and changes nothing. Like [Manager.Apply], it must run as an exclusive operation.
func (m *Manager) Preview(ctx context.Context, s actor.Session, r Request) (Preview, error) {
	d, p, err := m.plan(ctx, s, r)
	if err != nil {
		return Preview{}, err
	}
	room := maxDiffs
	p.Files = listed(p.outcomes, func(o *outcome) string { return d.unified(o, &room, maxFileDiff) })
	return p.Preview, nil
}

func (m *Manager) plan(ctx context.Context, s actor.Session, r Request) (*desk, *plan, error) {
	d, err := m.desk(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	var p plan
	var edits []*edit
	switch {
	case r.Prompt != 0:
		edits, err = d.sincePrompt(&p, r.Prompt, r.Scope)
	case r.Undo != 0:
		edits, err = d.sinceRestore(&p, r.Undo)
	default:
		p.Title = "Undo the agent's changes"
		edits, p.Gaps, err = d.underReview(0, r.Paths)
		touched := map[*record]bool{}
		for _, e := range edits {
			touched[e.of] = true
		}
		p.records = where(d.ledger.calls(0), func(r *record) bool { return touched[r] })
		p.unseen = unseen(p.records)
	}
	if err != nil {
		return nil, nil, err
	}
	buffers, bufferGaps := d.readModifiedBuffers(ctx, byPath(edits))
	p.Gaps, p.unseen = append(p.Gaps, bufferGaps...), append(p.unseen, bufferGaps...)
	if p.outcomes, err = d.revert(ctx, edits, buffers, d.newSelection(r)); err != nil {
		return nil, nil, err
	}
	p.heads = d.workspace.readHeads(ctx)
	d.markOtherBranches(p.outcomes, byPath(edits), p.heads)
	p.headMoves = describeHeadMoves(p.records, p.heads)
	p.Conversation, p.Files, p.forceLater = p.to > 0, listed(p.outcomes, nil), r.forceLater()
	p.Gaps, p.unseen = append([]string{}, slices.Concat(p.headMoves, p.Gaps)...), slices.Concat(p.headMoves, p.unseen)
	essence, _ := json.Marshal(restoreStarted{ID: fmt.Sprint(p.to, d.ledger.turn, len(d.ledger.records), p.Files), Steps: p.steps(), Heads: p.heads})
	p.Token = vault.Hash(essence)[:32]
	return d, &p, nil
}

func (d *desk) sincePrompt(p *plan, number int, scope Scope) ([]*edit, error) {
	prompts := d.ledger.prompts.List()
	if number < 1 || number > len(prompts) {
		return nil, refuse("there is no prompt %d, as the conversation has %d; /rewind lists them", number, len(prompts))
	} else if !slices.Contains([]Scope{"", Both, Conversation, Files}, scope) {
		return nil, refuse("the scope is both, conversation or files, not %.40q", scope)
	}
	prompt := prompts[number-1]
	calls := d.ledger.calls(prompt.Turn)
	what := map[Scope]string{Conversation: "the conversation ", Files: "the files "}[scope]
	p.Title = fmt.Sprintf("Rewind %sto before prompt %d, “%s”", what, number, prompt.Text)
	if scope != Files {
		p.to, p.DroppedPrompts, p.PromptText = prompt.Seq-1, len(prompts)-number+1, d.ledger.texts[prompt.Turn]
	}
	for _, r := range where(d.ledger.restores(), func(r *record) bool { return r.turn >= prompt.Turn }) {
		p.stay = append(p.stay, where(r.edits, func(e *edit) bool { // the model's note of these goes with the conversation
			return slices.ContainsFunc(d.ledger.byPath[e.Path], func(older *edit) bool { return older.undone && older.of.turn < prompt.Turn })
		})...)
	}
	if scope == Conversation {
		p.stay = append(p.stay, standing(calls)...)
		return nil, nil
	}
	p.records, p.Gaps, p.unseen = calls, gaps(calls), unseen(calls)
	return standing(calls), nil
}

// sinceRestore reverses a restore and all those after it. If the conversation
// goes back too, so do the changes of the turns that then leave it.
func (d *desk) sinceRestore(p *plan, back int) (edits []*edit, _ error) {
	restores := d.ledger.restores()
	if len(restores) == 0 {
		return nil, refuse("nothing has been rewound or undone in this session")
	} else if back < 1 || back > len(restores) {
		return nil, refuse("there is no undo %d, as this session has had %d; /rewind lists them", back, len(restores))
	}
	since := restores[len(restores)-back:]
	p.Title = reversalTitle(since)
	if i := slices.IndexFunc(since, func(r *record) bool { return r.rewound > 0 }); i >= 0 {
		p.to = since[i].rewound - 1
		p.DroppedPrompts = len(where(d.ledger.prompts.List(), func(prompt chatstate.Prompt) bool { return prompt.Seq > p.to }))
		since = slices.Concat(since[:i], d.ledger.records[slices.Index(d.ledger.records, since[i]):])
	}
	for _, r := range since {
		edits = append(edits, r.edits...)
	}
	p.records, p.Gaps = since, gaps(since)
	return edits, nil
}

func (p *plan) steps() (steps []step) {
	for _, o := range p.outcomes {
		if !o.left {
			steps = append(steps, step{vault.Change{Path: o.name, Before: o.from, After: o.to}, o.flips})
		}
	}
	return steps
}

// gaps says what the records of some calls leave out.
func gaps(records []*record) (lines []string) {
	calls := map[string]int{}
	for _, r := range where(records, func(r *record) bool { return r.gap != "" }) {
		calls[r.gap]++
	}
	for _, gap := range slices.Sorted(maps.Keys(calls)) {
		lines = append(lines, fmt.Sprintf("What %s changed, as %s.", words.Count(calls[gap], "call"), gap))
	}
	lines = append(lines, unseen(records)...)
	if slices.ContainsFunc(records, func(r *record) bool { return r.opened.Interval }) {
		lines = append(lines, "What jobs changed between turns. One that still runs is not stopped; see /jobs.")
	}
	if slices.ContainsFunc(records, func(r *record) bool { return len(r.opened.Snapshots) > 0 }) {
		lines = append(lines, "What commands did to large or generated ignored files, to git's commits and index, or outside the workspace.")
	}
	return lines
}
