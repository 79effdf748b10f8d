//go:build unix

package checkpoint_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// acpd runs a subcommand.
func (r *rig) acpd(arguments ...string) string {
	r.t.Helper()
	out, err := r.Command(arguments...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%v: %v\n%s", arguments, err, out)
	}
	return string(out)
}

// forge opens an import of the session's transcript, with more events at its end: a type and its data for each.
func (r *rig) forge(events ...[2]string) {
	r.model.Script("text Hello.")
	r.say("Hello.")
	text := strings.ReplaceAll(r.acpd("sessions", "export", r.session), r.session, "stranger")
	found := regexp.MustCompile(`"seq":(\d+),"time":("[^"]*")`).FindAllStringSubmatch(text, -1)
	var seq int
	_, _ = fmt.Sscan(found[len(found)-1][1], &seq)
	for i, e := range events {
		text += fmt.Sprintf(`{"v":1,"seq":%d,"time":%s,"type":%q,"data":%s}`+"\n", seq+1+i, found[0][2], e[0], e[1])
	}
	file := filepath.Join(r.Root, "forged.jsonl")
	r.WriteFile(file, text)
	r.acpd("sessions", "import", file)
	r.session = "stranger"
	r.open()
}

func TestAnImportedOpenCallIsNotSettled(t *testing.T) {
	r := newRig(t, "echo .env >.gitignore; echo sekret >.env; echo 1 >a").start()
	r.forge([2]string{"checkpoint_opened", `{"call":"x","files":[{"path":"a"},{"path":".env"}]}`})
	before := r.tree()
	r.expectIn(r.say("/diff"), "No changes are under review.")
	r.expect("the files", r.rewind(object{"prompt": 1, "force": true}), "")
	r.expect("the workspace", r.tree(), before)
	r.sh("! grep -rl sekret $ACPD_HOME/sessions")
}

func TestAFileCannotPassForAReceipt(t *testing.T) {
	const closed = `{"call":"x","changes":[{"path":"d","after":{"kind":"dir","mode":493}}]}`
	r := newRig(t, "mkdir -m 755 d; printf %s '"+closed+"' >bait").start()
	r.forge([2]string{"checkpoint_opened", `{"call":"x"}`}, [2]string{"checkpoint_closed", closed})
	r.run("rm bait")
	r.expect("the files", r.rewind(object{"prompt": 1}), "create bait clean; d not_kept")
}
