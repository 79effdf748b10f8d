package checkpoint

import (
	"testing"
	"time"

	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
)

// The events are those that version 0.1 wrote, without "attributed".
func TestAttributeOldRecords(t *testing.T) {
	for duration, isSaveUnattributed := range map[time.Duration]bool{time.Millisecond: false, time.Minute: true} {
		dir, start, created := realPath(t.TempDir()), time.Now(), vault.State{Kind: vault.File, Hash: vault.Hash(nil)}
		l := newLedger()
		l.apply(event.Event{Turn: 1, Body: event.CallProposed{Call: "c", Display: event.Display{Title: "make test; touch made", Kind: event.KindExecute, Dir: dir}}})
		l.apply(event.Event{Time: start, Body: custom(typeOpened, opened{Call: "c", Command: true})})
		l.apply(event.Event{Time: start.Add(duration), Body: custom(typeClosed, closed{Call: "c", Changes: []vault.Change{{Path: "made", After: created}, {Path: "saved", After: created}}})})
		d := &desk{
			tracker: &tracker{vault: vault.Vault(t.TempDir())}, ledger: l, workspace: workspace{dir: dir, roots: []string{dir}},
			limits: limits{shortCommand: time.Second}, believed: map[*record]bool{l.records[0]: true},
		}
		d.attributeOldRecords()
		if made, saved := l.byPath["made"][0], l.byPath["saved"][0]; made.isUnattributed || saved.isUnattributed != isSaveUnattributed {
			t.Errorf("after %v, isUnattributed is %t for made and %t for saved, expected false and %t", duration, made.isUnattributed, saved.isUnattributed, isSaveUnattributed)
		}
	}
}
