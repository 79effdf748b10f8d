//go:build unix

package checkpoint_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"acpd/internal/testkit"
)

// TestAnyHistoryComesBackExactly mixes random commands and edits with rewinds and their undoing.
func TestAnyHistoryComesBackExactly(t *testing.T) {
	names := []string{"a", "b", "a/c", "a/d", "b/e/f", "'g h'", `'"i'`, `"$(printf 'j\nk')"`}
	if runtime.GOOS == "linux" {
		names = append(names, `"$(printf 'l\377')"`)
	}
	commands := []string{
		"echo $RANDOM >>%s", `printf '\0\r\n%%s' $RANDOM >%s`, "rm -rf %s", "mkdir -p %s", "test -L %[1]s || chmod 700 %[1]s",
		"rm -rf %[1]s; ln -s nowhere %[1]s", "mv %s b", "rm -rf %[1]s; : >%[1]s",
	}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			r := newRig(t, "mkdir a; echo 1 >a/c; echo 2 >b; chmod 600 b").start()
			trees := []string{r.tree()} // before each prompt, and now
			var undone [][]string
			for i := range 40 {
				switch n := random.IntN(10); {
				case n == 0 && len(undone) > 0:
					back := 1 + random.IntN(len(undone))
					r.rewind(object{"undo": back})
					undone = append(undone, trees)
					trees = undone[len(undone)-1-back]
				case n <= 2 && len(trees) > 1:
					prompt := 1 + random.IntN(len(trees)-1)
					r.rewind(object{"prompt": prompt})
					undone, trees = append(undone, trees), trees[:prompt]
				case n == 3:
					r.agent("write_file", object{"file_path": fmt.Sprintf("a/new%d/deep/file", i), "content": "text"})
					trees = append(slices.Clone(trees), r.tree())
				default:
					var script []string
					for range 3 {
						script = append(script, fmt.Sprintf(commands[random.IntN(len(commands))], names[random.IntN(len(names))]))
					}
					r.run(strings.Join(script, "; "))
					trees = append(slices.Clone(trees), r.tree())
				}
				r.expect(fmt.Sprint("step ", i), r.tree(), trees[len(trees)-1])
			}
		})
	}
}

func TestTheUsersWorkSurvives(t *testing.T) {
	for _, c := range []struct{ name, setup, agent, user, again, files, check string }{
		{name: "an edit between two of the agent's", setup: "seq 9 >a", agent: "echo 10 >>a", user: "sed s/5/five/ a >t; cat t >a; rm t", again: "echo 11 >>a",
			files: "modify a merged", check: `test "$(echo $(cat a))" = '1 2 3 4 five 6 7 8 9'`},
		{name: "a file of their own", agent: "mkdir d; touch d/a", user: "touch d/mine", again: "true", files: "d/ not_kept; delete d/a clean", check: "test -e d/mine"},
		{name: "an edit of a new file", agent: "echo 1 >a", user: "echo 2 >>a", files: "a conflict", check: "grep 2 a"},
		{name: "a deletion", setup: "echo 1 >a", agent: "echo 2 >a", user: "rm a", files: "a conflict", check: "test ! -e a"},
		{name: "a mode", setup: "echo 1 >a", agent: "echo 2 >a", user: "chmod +x a", files: "modify a merged", check: "test -x a; grep 1 a"},
		{name: "already put back", setup: "echo 1 >a", agent: "echo 2 >a", user: "echo 1 >a", check: "grep 1 a"},
		{name: "a link in the way", setup: "mkdir d ../out; echo 1 >d/a", agent: "rm d/a", user: "rmdir d; ln -s ../out d", files: "d/a not_kept", check: "test ! -e ../out/a"},
		{name: "a link to a twin", setup: "mkdir d ../out; echo 1 >../out/a", agent: "echo 1 >d/a", user: "rm -r d; ln -s ../out d", check: "test -e ../out/a"},
		{name: "a full directory in the way", setup: "echo 1 >a", agent: "rm a; mkdir a", user: "touch a/mine", files: "a/ not_kept", check: "test -e a/mine"},
		{name: "ignored files", setup: "echo '*.env' >.gitignore; echo key >a.env", agent: "rm .gitignore; touch b", files: "create .gitignore clean; delete b clean", check: "grep key a.env"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.setup).start()
			r.run(c.agent)
			if r.sh(c.user); c.again != "" {
				r.run(c.again)
			}
			before := r.tree()
			r.expect("the files", r.rewind(object{"prompt": 1}), c.files)
			r.sh(c.check)
			r.rewind(object{"undo": 1})
			r.expect("after undoing", r.tree(), before)
			r.rewind(object{"prompt": 1, "force": true})
			r.rewind(object{"undo": 1})
			r.expect("after forcing and undoing", r.tree(), before)
		})
	}
}

func TestUndoOfOneFileTakesItsNewDirectoriesOnceTheyAreEmpty(t *testing.T) {
	r := newRig(t, "").start()
	r.run("mkdir -p d/e; touch d/e/a d/b")
	undo := func(path string) string {
		return r.restore("_acpd/review/preview", "_acpd/review/undo", object{"paths": []string{path}})
	}
	r.expect("the first", undo("d/e/a"), "delete d/e/a clean")
	r.expect("what is left", r.sh("find ."), ".\n./d\n./d/b\n")
	r.expect("the second", undo(r.Path("d/b")), "delete d/b clean")
	r.expect("what is left", r.sh("find ."), ".\n")
}

func TestRootLeavesFilesToTheirOwner(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can give files away")
	}
	r := newRig(t, "mkdir d; echo 1 >a; echo 2 >d/b; chown -R 4321 .").start()
	r.run("echo 3 >a; rm -r d")
	r.rewind(object{"prompt": 1})
	r.expect("the files", r.sh("find . -user 4321 | sort | xargs"), ". ./a ./d ./d/b\n")
}

func TestASessionDropsItsOldestChangesToStayWithinItsShare(t *testing.T) {
	r := newRig(t, "echo 'snapshots.max_total_mb = 1' >$ACPD_HOME/config.toml").start()
	told := 0
	for range 12 {
		told += strings.Count(r.run("head -c 50000 /dev/urandom >a"), "can no longer be undone")
	}
	if told != 1 {
		t.Errorf("the user was told %d times", told)
	}
	r.sh("test $(cat $ACPD_HOME/sessions/*/files/* | wc -c) -le 262144")
	r.expect("the latest", r.rewind(object{"prompt": 12}), "modify a clean")
	r.expect("the first", r.rewind(object{"prompt": 1}), "a not_kept")
}

func TestACommandDoesNotWaitLongForItsSnapshot(t *testing.T) {
	r := newRig(t, `mkdir ../bin; printf '#!/bin/sh\nexec sleep 600\n' >../bin/git; chmod +x ../bin/git
		echo 'snapshots.timeout_seconds = 0.05' >$ACPD_HOME/config.toml`)
	r.Env = append(r.Env, "PATH="+filepath.Join(r.Root, "bin")+":"+os.Getenv("PATH"))
	r.expectIn(r.start().run("touch a"), "took longer than snapshots.timeout_seconds")
	r.expect("the second time", r.run("rm a"), "Done.")

	// Nor does a cancel wait for it.
	r.sh("printf 'snapshots.timeout_seconds = 600\\nsnapshots.short_command_seconds = 3600' >$ACPD_HOME/config.toml")
	r.model.Script(`call shell {"command":"touch never"}`)
	id := r.client.Request("session/prompt", r.prompt("Go on."))
	r.client.Await("the call", func(m testkit.Message) bool { return m.Update()["title"] == "touch never" })
	r.client.Notify("session/cancel", object{"sessionId": r.session})
	r.expect("the turn", fmt.Sprint(r.client.Response(id).Result["stopReason"], r.sh("ls")), "cancelled")
}

func TestExtraDirectoriesAreCovered(t *testing.T) {
	r := newRig(t, "mkdir ../extra; echo 1 >../extra/a")
	r.extra = []string{filepath.Join(r.Root, "extra")}
	r.start().run("rm ../extra/a")
	r.expect("the files", r.rewind(object{"prompt": 1}), "create "+r.extra[0]+"/a clean")
	r.sh("grep 1 ../extra/a")
}

func TestWithoutGitTheEditToolsAreCovered(t *testing.T) {
	r := newRig(t, `mkdir ../bin; ln -s "$(command -v bash)" ../bin; printf '\377\376a\0\r\0\n\0' >a; chmod 750 a`)
	path, before := r.Env, r.tree()
	r.Env = append(r.Env, "PATH="+filepath.Join(r.Root, "bin"))
	r.start().Env = path
	r.expectIn(r.run(":"), "as git is not installed")
	r.expect("the second time", r.run(":"), "Done.")
	r.agent("edit_file", object{"file_path": "a", "old_string": "a", "new_string": "b"})
	said := r.say("/rewind 1 yes")
	r.expectIn(said, "modify a (clean)")
	r.expectIn(said, "What 2 calls changed, as git is not installed")
	r.expect("the files", r.tree(), before)
}

// An import has the log and no vault. Deleting a new file would need no contents, and must not happen all the same.
func TestALogAloneRestoresNothing(t *testing.T) {
	for _, harm := range []string{"rm -r $vault", "for f in $vault/*; do grep -q call $f || echo damaged >$f; done; rm b"} {
		r := newRig(t, "echo 1 >a").start()
		r.run("echo 2 >a; echo 3 >b")
		r.sh("vault=$ACPD_HOME/sessions/" + r.session + "/files; " + harm)
		before := r.tree()
		r.expectIn(r.rewind(object{"prompt": 1, "force": true}), "a not_kept")
		r.expect("the files", r.tree(), before)
	}
}

func TestWhatIsNoLongerUsedExpires(t *testing.T) {
	r := newRig(t, `cd $ACPD_HOME; mkdir -p snapshots/old snapshots/recent sessions/old/files; touch -t 202001010000 snapshots/old sessions/old/files`).start()
	r.run("touch a")
	r.sh(`until test -e $ACPD_HOME/snapshots/swept; do :; done`)
	r.sh(`cd $ACPD_HOME; test ! -e snapshots/old; test ! -e sessions/old/files; test -e snapshots/recent; test -e sessions/` + r.session + "/files")
}

// BenchmarkFirstToken alternates new processes with snapshots on and off, in a
// repository of 50,000 files with no snapshot yet, and reports the ratio of their medians.
func BenchmarkFirstToken(b *testing.B) {
	r := newRig(b, "git init -q")
	for i := range 50_000 {
		r.WriteFile(fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/20, i), fmt.Sprintf("package q // %0500d\n", i))
	}
	_ = exec.Command("sync").Run()
	took := map[bool][]float64{}
	for b.Loop() {
		for _, enabled := range []bool{true, false} {
			r.sh(fmt.Sprintf("rm -rf $ACPD_HOME/*; echo 'snapshots.enabled = %t' >$ACPD_HOME/config.toml", enabled))
			r.session = ""
			r.start().model.Script("text Hello.")
			began := time.Now()
			id := r.client.Request("session/prompt", r.prompt("Hello."))
			r.client.Await("the first token", func(m testkit.Message) bool { return m.Update()["sessionUpdate"] == "agent_message_chunk" })
			took[enabled] = append(took[enabled], time.Since(began).Seconds()*1000)
			r.client.Response(id)
			r.client.HangUp()
		}
	}
	on, off := slices.Sorted(slices.Values(took[true]))[b.N/2], slices.Sorted(slices.Values(took[false]))[b.N/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(on, "on-ms")
	b.ReportMetric(off, "off-ms")
	b.ReportMetric(on/off, "on/off")
}
