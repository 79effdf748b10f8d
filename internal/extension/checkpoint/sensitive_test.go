//go:build unix

package checkpoint_test

import (
	"encoding/json"
	"strings"
	"testing"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

func TestIgnoredFilesAreRestoredWithoutShowingContents(t *testing.T) {
	const setup = `git init -q; printf '.env\nlocal\ndata\n' >.gitignore; mkdir local data; (cd data; seq 1001 | xargs touch)
		echo PASSWORD=hunter2-secret | tee .env tracked.env local/settings >data/rows; chmod 600 .env`
	for _, commands := range []string{
		"rm .env", "rm -r local", "rm data/rows", "echo A=1 >>.env", "rm tracked.env",
		"mv .env notes | echo more >>notes | mv notes final", "sed s/PASSWORD/KEY/ .env >copy",
	} {
		t.Run(commands, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, setup).start()
			original := r.tree()
			for command := range strings.SplitSeq(commands, " | ") {
				r.run(command)
			}
			r.expectIn(r.say("/diff"), "the contents are not shown")
			r.rewind(object{"prompt": 1})
			r.expect("the workspace", r.tree(), original)
			r.call("_acpd/rewind/preview", object{"undo": 1})
			r.call("_acpd/sessions/export", object{"format": "jsonl"})
			if received, err := json.Marshal(r.client.Received); err != nil || !strings.Contains(string(received), "checkpoint_closed") || strings.Contains(string(received), "hunter2") {
				t.Errorf("expected an export and no secret, got error %v and messages %s", err, received)
			}
		})
	}
}

func TestSavedCopiesAreHiddenFromTools(t *testing.T) {
	r := newRig(t, "git init -q; echo .env >.gitignore; echo PASSWORD=hunter2-secret >.env").start()
	r.run("rm .env")
	savedCopy := strings.TrimSpace(r.sh("grep -rl hunter2 $ACPD_HOME/sessions"))
	r.sh("echo 'wc -c " + savedCopy + " || echo hidden; ls " + r.Data + "/snapshots/*/git/HEAD || echo hidden too' >count.sh")
	r.call("session/set_mode", object{"modeId": "auto"})
	r.model.Script("call " + shellCall("sh count.sh >result 2>/dev/null") + "\n\ntext Done.")
	r.client.Received = nil
	r.client.Request("session/prompt", r.prompt("Go on."))
	isPermissionRequest := func(m testkit.Message) bool { return m.Method == "session/request_permission" }
	if isPermissionRequest(r.client.Await("the turn's end", func(m testkit.Message) bool { return isPermissionRequest(m) || m.Result["stopReason"] != nil })) {
		need.Missing(t, "a sandbox")
	}
	r.expect("the command's output", r.sh("cat result"), "hidden\nhidden too\n")
}
