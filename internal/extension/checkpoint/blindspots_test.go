//go:build unix

package checkpoint_test

import (
	"strings"
	"testing"
)

// expectTwice looks in both the preview and the result of a command.
func (r *rig) expectTwice(said string, wants ...string) {
	r.t.Helper()
	preview, result, _ := strings.Cut(said, "`/rewind undo` takes this back.")
	for _, want := range wants {
		r.expectIn(preview, want)
		r.expectIn(result, want)
	}
}

func TestWhatStaysOfAMovedDirectoryIsNamed(t *testing.T) {
	for _, command := range []string{"/rewind 1 yes", "/undo yes"} {
		r := newRig(t, "echo a.log >.gitignore; mkdir src; echo key >src/a.log; echo 1 >src/a; git init -q sub; echo 2 >sub/b").start()
		r.run("mv src lib; mv sub sub2; git init -q cl")
		r.expectTwice(r.say(command),
			"lib/ (not kept: it holds files that are ignored or yours: a.log)",
			"sub2/ (not kept: it holds a repository's .git", "cl/ (not kept: it holds a repository's .git",
			"removed or moved is not restored: sub/.git.")
		r.sh("test -e src/a; test -e sub/b; test -e lib/a.log; test -e sub2/.git")
	}
}

func TestANewIgnoreRuleDoesNotHideItsCommandsChanges(t *testing.T) {
	r := newRig(t, "git init -q; echo 'x.o' >.gitignore; echo 1 >notes; mkdir d; echo 2 >d/a; echo 3 >d/b").start()
	r.run("mkdir dist; echo x >dist/x; echo more >>notes; echo more >>d/a; rm d/b; touch d/c.o; printf 'dist\\nnotes\\nd\\n' >>.gitignore")
	r.run("touch x.o")
	r.expect("what is ignored by then", r.rewind(object{"prompt": 2}), "")
	r.expectTwice(r.say("/rewind 1 yes"), "changed the ignore rules, and these new paths stay, as they are ignored: d/c.o, dist.")
	r.expect("the files", r.sh("cat .gitignore notes d/a d/b dist/x | xargs"), "x.o 1 2 3 x\n")
}

func TestContentsThatHadNoRoomAreExplained(t *testing.T) {
	r := newRig(t, "echo 'snapshots.max_total_mb = 0.01' >$ACPD_HOME/config.toml; seq 9000 >a").start()
	r.agent("edit_file", object{"file_path": "a", "old_string": "8999", "new_string": "x"})
	const why = "its contents were not kept, as they would have exceeded"
	r.expectIn(r.say("/diff"), "a: "+why)
	r.expectIn(r.say("/undo yes"), "not kept: "+why)
}
