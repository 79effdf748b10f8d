//go:build unix

package checkpoint_test

import (
	"strings"
	"testing"
)

func TestForceOverwritesOnlyTheEditsThatClash(t *testing.T) {
	r := newRig(t, `seq 9 >a; printf '1\0' >binary`).start()
	r.run(`seq 9 | sed s/2/agent/ >a; printf '2\0' >binary; echo 1 >new`)
	r.sh(`seq 9 | sed 's/2/user/; s/8/mine/' >a; printf '3\0' >binary; echo 2 >>new`)
	before := r.tree()
	said := r.say("/rewind 1 force yes")
	r.expect("the text", r.sh("xargs <a"), "1 2 3 4 5 6 7 mine 9\n")
	r.expectIn(said, "modify a (conflict: it has changed since in the same lines; force overwrites only")
	r.expectIn(said, "modify binary (conflict: it has changed since, and cannot be merged; force replaces the whole file)")
	r.expectIn(said, "delete new (conflict: it has changed since; force deletes the whole file)")
	r.rewind(object{"undo": 1})
	r.expect("after undoing", r.tree(), before)
}

func TestTheAdviceAfterAConflictWorks(t *testing.T) {
	for _, c := range []struct{ before, command, advice, want string }{
		{"", "/rewind 1", "`/rewind undo`, and then `/rewind 1 force`", "old"},
		{"", "/rewind 1 files", "`/rewind 1 files force`", "old"},
		{"", "/undo", "`/undo FILE force`", "old"},
		{"/rewind 1 yes", "/rewind undo", "`/rewind undo 2 force`", "agent"},
	} {
		r := newRig(t, "echo old | tee a >b").start()
		if r.run("echo agent | tee a >b"); c.before != "" {
			r.say(c.before)
		}
		r.sh("echo user >a")
		_, result, _ := strings.Cut(r.say(c.command+" yes"), "Partly done:")
		r.expectIn(result, "To overwrite the conflicts, send "+c.advice+".")
		for command := range strings.SplitSeq(strings.NewReplacer("`", "", "FILE", "a").Replace(c.advice), ", and then ") {
			r.say(command + " yes")
		}
		r.expect(c.command, r.sh("cat a b | xargs"), c.want+" "+c.want+"\n")
	}
}

func TestTakingBackAnUndoIsWordedAsSuch(t *testing.T) {
	r := newRig(t, "").start()
	r.run("touch a")
	r.say("/undo yes")
	r.told()
	r.say("/rewind undo yes")
	if _, model := r.told(); !strings.Contains(model, "reversed a rewind or an undo") || strings.Contains(model, "earlier state") {
		t.Errorf("the model was told %q", model)
	}
	r.say("/rewind undo yes")
	list := r.say("/rewind")
	r.expectIn(list, "1` takes back: Redo “Undo the agent's changes”\n")
	r.expectIn(list, "2` takes back: Take back “Undo the agent's changes”\n")
}
