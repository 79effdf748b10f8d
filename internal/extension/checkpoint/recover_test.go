//go:build unix

package checkpoint_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"acpd/internal/extension/checkpoint/restore"
	"acpd/internal/extension/checkpoint/vault"
)

const manyFiles = "for i in $(seq 1000 1400); do echo old $i >f$i; done"

// killHalfway leaves a rewind of manyFiles with its first file written, and its last not.
func (r *rig) killHalfway(beforeEach func()) {
	for halfDone := false; !halfDone; {
		beforeEach()
		r.client.Request("session/prompt", r.prompt("/rewind 1 force yes"))
		for data := []byte("new"); strings.HasPrefix(string(data), "new"); {
			data, _ = os.ReadFile(r.Path("f1000"))
		}
		r.client.Kill()
		if halfDone = r.sh("cat f1400") == "new\n"; !halfDone {
			r.start().say("/rewind undo yes")
		}
	}
}

func TestARestoreThatIsKilledIsFinishedAtTheNextStart(t *testing.T) {
	r := newRig(t, manyFiles).start()
	want := r.tree()
	r.run("for f in f*; do echo new >$f; done")
	markers := func() []string {
		found, _ := filepath.Glob(filepath.Join(r.Data, "restores", "*.json"))
		return found
	}
	r.killHalfway(func() {})
	r.sh("echo mine >f1400")
	want = strings.Replace(want, "old 1400", "mine", 1)

	// Any acpd finishes it, without the session being opened.
	r.client = r.Start()
	r.call("initialize", object{"protocolVersion": 1})
	for len(markers()) > 0 {
		runtime.Gosched()
	}
	r.expect("the files", r.tree(), want)
	said := r.open().say("/diff")
	r.expectIn(said, "has now finished that. It left alone: f1400")
	r.expectIn(said, "- modify f1400\n\n")
	r.say("/rewind undo yes")
	r.expect("after undoing", r.sh("cat f* | uniq"), "new\nmine\n")
}

func TestARestoreIsFinishedThoughItsSessionIsDeleted(t *testing.T) {
	for name, remove := range map[string]func(*rig){
		"by acpd": func(r *rig) { r.acpd("sessions", "delete", r.session) },
		"by hand": func(r *rig) { r.sh("rm -r $ACPD_HOME/sessions/*"); r.acpd("sessions", "list") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, manyFiles).start()
			want := r.tree()
			r.run("for f in f*; do echo new >$f; done")
			r.killHalfway(func() {})
			remove(r)
			r.expect("the files", r.tree(), want)
			r.expect("what is left", r.sh("cd $ACPD_HOME; find restores sessions -mindepth 1"), "")
		})
	}
}

func TestARestoreIsFinishedThoughItsEventIsLost(t *testing.T) {
	r := newRig(t, manyFiles).start()
	want := r.tree()
	r.run("for f in f*; do echo new >$f; done")
	r.sh("echo mine >f1001")
	before, folder := r.tree(), "$ACPD_HOME/sessions/"+r.session
	r.killHalfway(func() { r.sh("cp " + folder + "/*.db ..") })
	r.sh("cp ../*.db " + folder + "; rm -f " + folder + "/journal*")
	r.expectIn(r.start().say("/diff"), "has now finished that.")
	r.expect("the files", r.tree(), want)
	r.say("/rewind undo yes")
	r.expect("after undoing", r.tree(), before)
}

func TestAMarkerWithoutACommitWritesNothing(t *testing.T) {
	r := newRig(t, "mkdir d; chmod 755 d; mkdir $ACPD_HOME/restores").start()
	r.run("true")
	r.WriteFile(filepath.Join(r.Data, "restores", "torn.json"), `{"id":`)
	r.WriteFile(filepath.Join(r.Data, "restores", "early.json"),
		fmt.Sprintf(`{"id":"early","session":%q}`+"\n"+`[{"path":%q,"before":{"kind":"dir","mode":493}}]`+"\n", r.session, r.Path("d")))
	r.run("true")
	r.expect("what is left", r.sh("ls . $ACPD_HOME/restores | grep -v : | xargs"), "d\n")
}

func TestARestoreHoldsUpOnlyItsOwnWorkspace(t *testing.T) {
	r := newRig(t, "mkdir d ../other").start()
	journal := restore.Journal{Dir: filepath.Join(r.Data, "restores"), Vault: func(string) vault.Vault { return "" }}
	during := func(root string, work func()) {
		plan := restore.Plan{
			ID: "running", Session: "another", Roots: []vault.Path{vault.Path(root)},
			Steps: []vault.Change{{Path: vault.Path(filepath.Join(root, "made")), After: vault.State{Kind: vault.Dir, Mode: 0o700}}},
		}
		if err := journal.Run(t.Context(), plan, func() error { work(); return nil }, func([]restore.Skipped) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	during(filepath.Join(r.Root, "other"), func() {
		r.run("touch a")
		r.expect("a rewind meanwhile", r.rewind(object{"prompt": 1}), "delete a clean")

		stopped, stop := context.WithCancel(t.Context())
		stop()
		if err := journal.Await(stopped, func(restore.Heading) bool { return true }, restore.Recovery{}); !errors.Is(err, context.Canceled) {
			t.Errorf("whom it concerns did not wait: %v", err)
		}
	})

	// One that was cut off is finished before the turn only where it overlaps.
	for root, want := range map[string]string{r.Path("d"): "gone\n", r.Root: "gone\n", filepath.Join(r.Root, "other"): ""} {
		r.sh("mkdir -p -m 700 " + root + "/half")
		r.WriteFile(filepath.Join(journal.Dir, "cut.json"),
			fmt.Sprintf(`{"id":"cut","session":"another","roots":[%q]}`+"\n"+`[{"path":%q,"before":{"kind":"dir","mode":448}}]`+"\ntrue\n", root, root+"/half"))
		r.say("/diff")
		r.expect(root, r.sh("test -e "+root+"/half || echo gone"), want)
	}
}
