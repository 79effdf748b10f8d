//go:build unix

package checkpoint_test

import (
	"fmt"
	"testing"
)

// meanwhile does something while the agent's command runs, which ends with last.
func (r *rig) meanwhile(something func(), last string) {
	r.sh("mkfifo ../began ../go")
	r.model.Script("call " + shellCall("cat ../began ../go; "+last))
	id := r.client.Request("session/prompt", r.prompt("Go on."))
	r.sh("echo >../began")
	something()
	r.model.Script("text Done.")
	r.sh("echo >../go")
	r.client.Response(id)
}

func TestChangesDuringACommandAreMarked(t *testing.T) {
	r := newRig(t, "echo 1 >mine").start()
	r.meanwhile(func() { r.sh("echo 2 >mine") }, "true")
	r.agent("write_file", object{"file_path": "written", "content": "text"})
	const heading = "\n\nChanged during “cat ../began ../go; true”:\n"
	r.expectIn(r.say("/diff"), "- create written"+heading+"- modify mine (unattributed: ")
	preview := r.call("_acpd/review/preview", object{"paths": []string{"mine"}})
	r.expect("the method", fmt.Sprint(preview["files"].([]any)[0].(object)["during"]), "[cat ../began ../go; true]")
	said := r.say("/undo yes")
	r.expectIn(said, "- delete written (clean)"+heading+"- leave mine (unattributed: ")
	r.expectIn(said, "Partly done: changed 1 file, left 1 file alone.")
}

func TestAnotherSessionsEditsAreNotACommands(t *testing.T) {
	r := newRig(t, "echo 1 >undone").start()
	other := (&rig{Site: r.Site, t: t, model: r.model}).start()
	other.run("echo 2 >undone")
	r.meanwhile(func() {
		other.say("/undo yes")
		other.agent("write_file", object{"file_path": "new/theirs", "content": "text"})
		other.agent("write_file", object{"file_path": "both", "content": "text"})
	}, "echo more >>both; touch ours")
	r.expect("the files", r.rewind(object{"prompt": 1}), "both conflict; delete ours clean")
	r.expect("what is left", r.sh("cat undone new/theirs"), "1\ntext")
}
