package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
)

const (
	gapUnrecorded = "nothing was recorded for it"
	gapUnsettled  = "its end has not been recorded"
)

// ledger is the fold of all that has happened to a session's files, whether or
// not the conversation still holds it. It is made when it is needed, and not kept.
type ledger struct {
	records []*record // in order
	prompts chatstate.Prompts
	texts   map[int]string // the whole of each turn's prompt
	turn    int
	lineage event.Lineage
	reports []externalReport // in order

	byID    map[string]*record
	byPath  map[vault.Path][]*edit   // those of calls
	acting  map[string]event.Display // the calls that have been shown as edits or commands
	opens   map[string]int           // how many calls have had each id
	rewound uint64                   // such an event, until its restore comes
}

// externalReport is an [externalChanges] event.
type externalReport struct {
	externalChanges
	seq  uint64
	turn int
}

// record is a call or a restore.
type record struct {
	id    string
	seq   uint64
	turn  int
	time  time.Time
	edits []*edit
	// receipt names the copy of the event that lists the edits. They are believed only
	// while the vault holds that, as it does not after an import or after expiry.
	receipt string
	ended   bool

	opened    opened
	opening   string // the receipt without which it is not settled after a crash
	gap       string
	uncertain bool
	blind     blindSpots
	// heads has HEAD at the record's start, followed by HEAD at its end if that differs.
	heads []gitHead
	// display and closedAt are the evidence for a command whose changes are not attributed yet.
	display      event.Display
	closedAt     time.Time
	isAttributed bool

	restore *restoreStarted
	// rewound is the [event.Rewound] that came with a restore, if one did.
	rewound uint64
}

// edit is what a record did to one path.
type edit struct {
	vault.Change
	of *record
	// flips are the calls whose edits of this path are taken back, or brought back, by reversing this one.
	flips                       []string
	undone, kept                bool
	onlyCopy, shared            bool
	isUnattributed, isSensitive bool
}

// seen says that a snapshot found it, so that anybody may have made it while the call ran.
func (e *edit) seen() bool {
	return e.of.opened.Command && !slices.ContainsFunc(e.of.opened.Files, func(f vault.Change) bool { return f.Path == e.Path })
}

func readLedger(ctx context.Context, log actor.Log) (*ledger, error) {
	cursor, err := log.Subscribe(ctx)
	if err != nil {
		return nil, err
	}
	return fold(ctx, cursor.Past())
}

func newLedger() *ledger {
	return &ledger{texts: map[int]string{}, byID: map[string]*record{}, byPath: map[vault.Path][]*edit{}, acting: map[string]event.Display{}, opens: map[string]int{}}
}

func fold(ctx context.Context, events iter.Seq2[event.Event, error]) (*ledger, error) {
	l := newLedger()
	for e, err := range events {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		l.apply(e)
	}
	return l, nil
}

func (l *ledger) apply(e event.Event) {
	l.prompts.Add(e)
	l.lineage.Add(e)
	switch body := e.Body.(type) {
	case event.TurnStarted:
		l.turn, l.texts[e.Turn] = e.Turn, cmp.Or(body.Typed, event.TextWithMentions(body.Content))
	case event.TurnEnded:
		if body.Forgotten() { // the model's context drops such a turn
			l.reports = where(l.reports, func(r externalReport) bool { return r.turn != e.Turn })
		}
	case event.Rewound:
		l.rewound = e.Seq
	case event.CallProposed:
		if e.Turn > 0 && (body.Kind == event.KindEdit || body.Kind == event.KindExecute) {
			l.acting[body.Call] = event.Display{Title: body.Title, Kind: body.Kind, Dir: body.Dir}
		}
	case event.CallStarted:
		if l.acting[body.Call].Kind != "" && l.byID[body.Call] == nil {
			l.add(e, &record{id: body.Call, gap: gapUnrecorded, ended: true})
		}
	case event.Forked: // what was open then is the other session's to settle
		for _, r := range l.records {
			r.ended = true
		}
		clear(l.byID)
	case event.Custom:
		switch body.Kind {
		case typeOpened:
			decode(body.Data, func(o opened) { l.open(e, o, vault.Receipt(body.Data)) })
		case typeClosed:
			decode(body.Data, func(c closed) { l.close(c, e.Time, vault.Receipt(body.Data)) })
		case typeKept:
			decode(body.Data, l.keep)
		case typeExternal:
			decode(body.Data, func(c externalChanges) { l.reports = append(l.reports, externalReport{c, e.Seq, l.turn}) })
		case typeRestore:
			decode(body.Data, func(s restoreStarted) { l.startRestore(e, s, vault.Receipt(body.Data)) })
		case typeRestored:
			decode(body.Data, l.endRestore)
		}
	}
}

func (l *ledger) add(e event.Event, r *record) {
	r.seq, r.turn, r.time = e.Seq, l.turn, e.Time
	l.records, l.byID[r.id] = append(l.records, r), r
}

func (l *ledger) open(e event.Event, o opened, receipt string) {
	r := &record{id: o.Call, opened: o, opening: receipt, gap: cmp.Or(o.Gap, gapUnsettled), display: l.acting[o.Call], heads: o.Heads}
	l.add(e, r)
	if l.opens[o.Call]++; l.opens[o.Call] > 1 { // a fork's calls reuse the ids of its parent's later ones
		r.id = fmt.Sprint(o.Call, "#", l.opens[o.Call])
	}
}

func (l *ledger) close(c closed, closedAt time.Time, receipt string) {
	r := l.byID[c.Call]
	if r == nil || r.receipt != "" {
		return
	}
	r.ended, r.receipt, r.gap, r.uncertain = true, receipt, cmp.Or(r.opened.Gap, c.Gap), c.Uncertain
	r.blind, r.closedAt, r.isAttributed = c.blindSpots, closedAt, c.IsAttributed
	r.heads = slices.Concat(r.heads, c.Heads)
	onlyCopies, shared, unattributed, sensitive := setOf(c.OnlyCopies), setOf(c.Shared), setOf(c.Unattributed), setOf(c.Sensitive)
	for _, change := range c.Changes {
		e := &edit{Change: change, of: r, flips: []string{r.id}, onlyCopy: onlyCopies[change.Path], shared: shared[change.Path]}
		e.isUnattributed, e.isSensitive = unattributed[change.Path], sensitive[change.Path]
		r.edits, l.byPath[e.Path] = append(r.edits, e), append(l.byPath[e.Path], e)
	}
}

func (l *ledger) keep(k kept) {
	for _, path := range k.Paths {
		for _, e := range l.byPath[path] {
			e.kept = e.kept || !e.undone
		}
	}
}

func (l *ledger) startRestore(e event.Event, s restoreStarted, receipt string) {
	r := &record{id: s.ID, receipt: receipt, restore: &s, heads: s.Heads}
	if s.Conversation {
		r.rewound, l.rewound = l.rewound, 0 // a fork may have the restore alone
	}
	for _, step := range s.Steps {
		r.edits = append(r.edits, &edit{Change: step.Change, of: r, flips: step.Flips})
		l.flip(step.Path, step.Flips)
	}
	l.add(e, r)
}

func (l *ledger) endRestore(end restoreEnded) {
	r := l.byID[end.ID]
	if r == nil || r.restore == nil {
		return
	}
	skipped := map[vault.Path]bool{}
	for _, s := range end.Skipped {
		skipped[s.Path] = true
	}
	r.ended, r.edits = true, slices.DeleteFunc(r.edits, func(e *edit) bool {
		if skipped[e.Path] {
			l.flip(e.Path, e.flips)
		}
		return skipped[e.Path]
	})
}

func (l *ledger) flip(path vault.Path, calls []string) {
	for _, e := range l.byPath[path] {
		e.undone = e.undone != slices.Contains(calls, e.of.id)
	}
}

// calls returns the records of calls, from a turn on.
func (l *ledger) calls(fromTurn int) []*record {
	return where(l.records, func(r *record) bool { return r.restore == nil && r.turn >= fromTurn })
}

func (l *ledger) restores() []*record {
	return where(l.records, func(r *record) bool { return r.restore != nil })
}

// standing returns the edits of some records that have not been undone.
func standing(records []*record) (edits []*edit) {
	for _, r := range records {
		edits = append(edits, where(r.edits, func(e *edit) bool { return !e.undone })...)
	}
	return edits
}

func where[T any](items []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}

func setOf(paths []vault.Path) map[vault.Path]bool {
	set := map[vault.Path]bool{}
	for _, path := range paths {
		set[path] = true
	}
	return set
}
