//go:build unix

package checkpoint_test

import (
	"testing"

	"acpd/internal/testkit"
)

func TestBufferOfIgnoredFileIsReadAgainAfterCommand(t *testing.T) {
	r := newRig(t, "echo ignored.txt > .gitignore; echo Hello > ignored.txt")
	r.client = r.Start()
	r.call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"fs": object{"readTextFile": true, "writeTextFile": true}}})
	r.open()
	r.client.Type(r.Path("ignored.txt"), "Hello\n")
	r.model.Script(`call shell {"command":"echo Howdy > ignored.txt"}
call edit_file {"file_path":"ignored.txt","old_string":"Howdy","new_string":"Howdy, world"}

text Done.`)
	request := r.client.Request("session/prompt", r.prompt("Go on."))
	r.client.Await("the first read of the buffer", func(m testkit.Message) bool { return m.Method == "fs/read_text_file" })
	r.client.Type(r.Path("ignored.txt"), "Howdy\n") // the editor reloads
	r.client.Response(request)
	r.expect("ignored.txt", r.sh("cat ignored.txt"), "Howdy, world\n")
}

func TestUndoReportsBufferThatCannotBeWritten(t *testing.T) {
	r := newRig(t, `printf 'one\ntwo\n' > notes.txt`)
	r.client = r.Start()
	r.call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"fs": object{"readTextFile": true}}})
	r.open()
	r.agent("edit_file", object{"file_path": "notes.txt", "old_string": "one", "new_string": "ONE"})
	r.client.Type(r.Path("notes.txt"), "ONE\ntwo\ntyped\n")
	r.expectIn(r.say("/undo all yes"), "notes.txt (skipped: on disk only, so reload it in the editor")
	r.expect("notes.txt", r.sh("cat notes.txt"), "one\ntwo\ntyped\n")
}
