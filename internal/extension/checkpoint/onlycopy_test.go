//go:build unix

package checkpoint_test

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestTheOnlyCopyOfAFileIsNotDeleted(t *testing.T) {
	const setup = `printf 'key.log\ndist/\n' >.gitignore; echo key >key.log; mkdir dist; echo rows >dist/db; echo 1 >a; echo mine >../report
		seq 9000 >big; echo 'snapshots.max_file_mb = 0.03' >$ACPD_HOME/config.toml; touch -t 202001010000 a; tar cf ../old.tar a`
	for _, c := range []struct {
		name, agent, user, files string
		needsBirth               bool
	}{
		{name: "an ignored file", agent: "mv key.log key.log.bak", files: "key.log.bak conflict"},
		{name: "an ignored directory", agent: "mv dist old", files: "old/db conflict"},
		{name: "out of one", agent: "mv dist/db .; echo 2 >b", files: "delete b clean; db conflict"},
		{name: "from outside", agent: "mv ../report .", files: "report conflict"},
		{name: "over another", agent: "mv ../report a", files: "a conflict"},
		{name: "a large file packed", agent: "gzip big", files: "big not_kept; big.gz conflict"},
		{name: "an ignored file packed", agent: "gzip key.log; mv a b", files: "create a clean; delete b clean; key.log.gz conflict"},
		{name: "edited and moved on", agent: "mv key.log b | echo more >>b | mv b c; echo 2 >d", files: "c conflict; delete d clean"},
		{name: "packed later", agent: "mv key.log b | gzip b", files: "b.gz conflict"},
		{name: "moved back", agent: "mv key.log b | mv b key.log | echo 2 >b", files: "delete b clean"},
		{name: "with no way back", agent: "mv a b", user: "mkdir a; touch a/mine", files: "a/ conflict; b conflict"},
		{name: "a recorded move", agent: "mv a b; echo 2 >>b", files: "create a clean; delete b clean"},
		{name: "a build", agent: "rm -r dist; mkdir dist; cp key.log b; echo 2 >>big; echo 2 >c", files: "delete b clean; big not_kept; delete c clean"},
		{name: "old times", agent: "cp -p a b; mkdir d; tar xf ../old.tar -C d", files: "delete b clean; delete d/a clean", needsBirth: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, setup).start()
			if c.needsBirth && (runtime.GOOS != "linux" || r.sh("stat -c %W a") == "0\n") {
				t.Skip("birth times cannot tell here")
			}
			for command := range strings.SplitSeq(c.agent, " | ") {
				r.run(command)
			}
			r.sh(c.user)
			before := r.tree()
			r.expect("the files", r.rewind(object{"prompt": 1}), c.files)
			r.rewind(object{"undo": 1})
			r.rewind(object{"prompt": 1, "force": true})
			r.rewind(object{"undo": 1})
			r.expect("after forcing and undoing", r.tree(), before)
		})
	}
}

func TestMoveFromAnotherFileSystemIsOnlyCopy(t *testing.T) {
	dir, err := os.MkdirTemp("/dev/shm", "acpd") //nolint:usetesting // it must be on another file system than t.TempDir
	if err != nil {
		t.Skip("there is no /dev/shm")
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	r := newRig(t, "echo mine >"+dir+"/report").start()
	r.run("mv " + dir + "/report .; echo 2 >b")
	r.expect("the files", r.rewind(object{"prompt": 1}), "delete b clean; report conflict")
}

func TestAnOnlyCopyIsExplainedAndYieldsToForce(t *testing.T) {
	r := newRig(t, "echo key.log >.gitignore; echo key >key.log").start()
	r.run("mv key.log a")
	r.run("mv a b")
	r.expect("the second move", r.rewind(object{"prompt": 2}), "create a clean; delete b clean")
	r.expectIn(r.say("/undo yes"), "leave a (conflict: it may be the only copy")
	r.expect("what is left", r.sh("cat a"), "key\n")
	r.expect("with force", r.rewind(object{"prompt": 1, "force": true}), "delete a conflict")
}
