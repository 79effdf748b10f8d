//go:build unix

package checkpoint_test

import (
	"strings"
	"testing"
)

// fork goes on in a fork.
func (r *rig) fork(params object) {
	r.session = r.call("_acpd/sessions/fork", params)["sessionId"].(string)
	r.open()
}

// told sends a prompt, and returns all that the user has seen and what the model was last sent.
func (r *rig) told() (user, model string) {
	r.model.Script("text Hello.")
	r.say("Next.")
	for _, m := range r.client.Received {
		if content, ok := m.Update()["content"].(object); ok {
			text, _ := content["text"].(string)
			user += text
		}
	}
	requests := r.model.Requests()
	return user, requests[len(requests)-1].Last()
}

func TestAForkKnowsOfItsParentsLaterChanges(t *testing.T) {
	r := newRig(t, "echo old >a").start()
	r.run("echo one >a")
	r.run("echo two >a; mkdir d; touch d/b")
	r.fork(object{"beforePrompt": 2})
	r.expectIn(r.say("/diff"), "-old\n+two\n")

	// Its own call has the id of the one that it left out.
	r.run("echo three >a")
	requests := r.model.Requests()
	r.expectIn(requests[len(requests)-2].Last(), "left as later work had changed them: a, d/b.")
	user, _ := r.told()
	r.expectIn(user, "later changes: a, d/b.")
	r.expect("its own", r.rewind(object{"prompt": 2})+r.sh("cat a"), "modify a cleantwo\n")
	r.expectIn(r.say("/diff"), "-old\n+two\n")
	r.expect("all", r.rewind(object{"prompt": 1})+r.sh("ls; cat a"), "modify a clean; delete d/b cleana\nold\n")
	r.expectIn(r.say("/diff"), "No changes are under review.")
}

func TestAForkFollowsItsParentsLaterRewinds(t *testing.T) {
	r := newRig(t, "echo old >a").start()
	r.run("touch early")
	r.rewind(object{"prompt": 1})
	r.run("echo one >a")
	r.run("touch b")
	r.run("touch c")
	r.rewind(object{"prompt": 3})
	r.say("/undo a yes")
	r.fork(object{"beforePrompt": 2})
	_, model := r.told()
	r.expectIn(model, "changed them: a, b.")
	if said := r.say("/diff"); strings.Contains(said, "modify a") || !strings.Contains(said, "create b") {
		t.Errorf("the diff is %s", said)
	}
	r.expectIn(r.say("/rewind undo 2 yes"), "Done: changed 2 files.")
}

func TestAForkIsNotToldOfChangesThatItDoesNotShare(t *testing.T) {
	for _, elsewhere := range []bool{false, true} {
		r := newRig(t, "mkdir ../other").start()
		r.run("touch a")
		params := object{}
		if elsewhere {
			r.Work = r.Root + "/other"
			params = object{"beforePrompt": 1, "cwd": r.Work}
		}
		r.fork(params)
		if user, model := r.told(); strings.Contains(user+model, "later") {
			t.Errorf("the user was told %q, and the model %q", user, model)
		}
	}
}

func TestAForkElsewhereReviewsOnlyItsOwnChanges(t *testing.T) {
	r := newRig(t, "mkdir ../other; echo old | tee a >../other/a").start()
	r.run("echo parent >a; touch b")
	r.Work = r.Root + "/other"
	r.fork(object{"cwd": r.Work})
	r.expectIn(r.say("/diff"), "No changes are under review.")
	r.run("echo fork >a")
	r.expectIn(r.say("/diff"), "-old\n+fork\n")
	r.expect("a rewind of both", r.rewind(object{"prompt": 1})+r.sh("ls; cat a"), "modify a cleana\nold\n")
}
