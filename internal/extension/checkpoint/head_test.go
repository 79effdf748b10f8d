//go:build unix

package checkpoint_test

import (
	"strings"
	"testing"
)

func TestRewindAcrossCommitSaysThatHeadStays(t *testing.T) {
	for _, command := range []string{"/rewind 1 yes", "/undo yes"} {
		r := newRig(t, "echo 1 >a; "+commitAll+"; git pack-refs --all").start()
		readCommit := func() string { return r.sh("git rev-parse HEAD")[:7] }
		earlier := readCommit()
		r.run("echo 2 >a; " + commitAll)
		r.expectTwice(r.say(command), "from commit "+earlier+" to "+readCommit()+". HEAD stays at "+readCommit(), "git reset "+earlier)
		r.expect("the status", r.sh("git status --short"), " M a\n")
	}
}

func TestUndoOnAnotherBranchLeavesChangesUnderReview(t *testing.T) {
	r := newRig(t, "echo 1 >a; "+commitAll).start()
	r.run("git switch -qc feature; echo 2 >a; echo 3 >b")
	r.sh(commitAll + "; git switch -q main")
	output := r.say("/undo yes")
	r.expectIn(output, "leave a (other branch: the change was made on branch feature, and branch main is checked out)")
	r.expectIn(output, "The switch from branch feature to branch main")
	output = r.say("/rewind 1 yes")
	r.expectIn(output, "Partly done: dropped 1 prompt, left 2 files alone.")
	if strings.Contains(output, "Done") {
		t.Errorf("the rewind reported success: %s", output)
	}
	r.sh("git switch -q feature")
	r.expectIn(r.say("/undo yes"), "Done: changed 2 files.")
	r.expect("the files", r.sh("ls; cat a"), "a\n1\n")
}

func TestRewindOfBranchSwitchSaysThatHeadStays(t *testing.T) {
	r := newRig(t, "echo 1 >a; "+commitAll+"; git switch -qc feature; echo 2 >a; "+commitAll).start()
	r.run("git switch -q main")
	r.expectTwice(r.say("/rewind 1 yes"), "HEAD stays on branch main: files are reverted there as uncommitted changes")
	r.expect("the status", r.sh("git status --short --branch"), "## main\n M a\n")
}

func TestRewindUndoOnAnotherBranchSaysThatHeadStays(t *testing.T) {
	r := newRig(t, "echo 1 >a; "+commitAll).start()
	r.run("echo 2 >a")
	r.say("/undo yes")
	r.sh("git switch -q --detach")
	r.expectTwice(r.say("/rewind undo yes"), "The switch from branch main to commit ")
}

func TestPreviewIsStaleAfterCommit(t *testing.T) {
	r := newRig(t, "echo 1 >a; "+commitAll).start()
	r.run("echo 2 >a")
	token := r.call("_acpd/review/preview", object{})["token"]
	r.sh(commitAll)
	if response := r.client.Call("_acpd/review/undo", object{"sessionId": r.session, "token": token}); response.Error == nil {
		t.Errorf("expected a stale token, got %v", response.Result)
	}
}
