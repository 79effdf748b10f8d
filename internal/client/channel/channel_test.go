package channel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/bot"
	"acpd/internal/record"
)

const writeNote = `call write_file {"file_path":"note.txt","content":"hello\n"}`

func TestAllowLists(t *testing.T) {
	users, chats := []string{"ada"}, []string{"team"}
	messages := []Message{
		{Sender: "ada", Chat: "direct"}, {Sender: "ada", Chat: "team", Group: true}, {Sender: "ada", Chat: "other", Group: true},
		{Sender: "bob", Chat: "direct"}, {Sender: "bob", Chat: "team", Group: true},
	}
	for want, settings := range map[string]bot.Settings{"-----": {}, "+++--": {Users: users}, "-+--+": {Chats: chats}, "++---": {Users: users, Chats: chats}} {
		for i, m := range messages {
			if got := (&loop{settings: settings}).admits(m); got != (want[i] == '+') {
				t.Errorf("with %v and %v, %s in %s is admitted: %v", settings.Users, settings.Chats, m.Sender, m.Chat, got)
			}
		}
	}
}

func TestMessagesWaitTheirTurn(t *testing.T) {
	r := newRig(t, "hang\ntext One.\n\ntext Two.\n\ntext Three.")
	r.say("first")
	r.model.Await(1)
	second, third := r.message("second"), r.message("third")
	r.deliver(third) // which has overtaken
	r.deliver(second)
	r.expect("get to this next")
	r.expect("get to this next")
	r.say("/queue")
	r.expect("waiting")
	r.model.Release()
	r.expect("One.")
	r.expect("Two.")
	r.expect("Three.")
	if got := r.model.Await(2).Last(); !strings.Contains(got, "second") {
		t.Errorf("the second prompt was %q", got)
	}
}

func TestStopAndNew(t *testing.T) {
	r := newRig(t, "hang\n\ntext Released.\n\ntext Fresh.")
	r.say("/stop")
	r.expect("Nothing is running.")
	r.say("first")
	r.model.Await(1)
	r.say("held")
	r.expect("get to this next")
	r.say("/STOP")
	r.expect("Stopped.", "held: 1")
	r.model.AwaitIdle()
	r.say("/queue run")
	r.skipTo("Released.")

	old := r.session()
	r.say("/new begin again")
	r.skipTo("This is a new session.")
	r.expect("Fresh.")
	if sent := string(r.model.Await(3).Body); strings.Contains(sent, `first"`) || !strings.Contains(sent, "begin again") || r.session() == old {
		t.Errorf("the session is not new:\n%s", sent)
	}
}

func TestStopDuringADownload(t *testing.T) {
	r := newRig(t, "text Next.")
	m := r.message("look")
	m.Images = []string{"slow"}
	r.deliver(m)
	await(r, r.warnings)
	r.say("/stop")
	r.expect("Stopped.")
	r.say("next")
	r.expect("Next.")
}

func TestApprovals(t *testing.T) {
	r := newRig(t, writeNote+"\n\n"+writeNote+"\n\ntext Written.")
	r.say("write")
	r.expect("Question 1", "note.txt (new)\n+hello", "/1 a", "Allow", "Reject")

	service := r.app.Service()
	questions, err := service.Questions(r.session())
	r.check(err)
	r.check(service.Answer(r.session(), questions[0].ID, func(actor.Question) (actor.Answer, error) { return actor.Answer{Choice: "reject"}, nil }))
	r.expect("Question 1 is withdrawn")
	r.expect("Question 2")

	stranger := r.message("/2 a")
	stranger.Sender = "bob"
	r.deliver(stranger)
	if warning := await(r, r.warnings); !strings.Contains(warning, "user bob in the chat direct") {
		t.Errorf("the warning is %q", warning)
	}
	for _, wrong := range [][2]string{{"/1 a", "Question 1 is no longer open"}, {"a", "First answer question 2"}, {"/2 a b", "pick one"}, {"/2", "pick one"}} {
		r.say(wrong[0])
		r.expect(wrong[1])
	}

	r.restartBot()
	r.expect("Question 3", "+hello")
	if _, err := os.Stat(r.site.Path("note.txt")); err == nil {
		t.Fatal("the file was written before it was allowed")
	}
	r.say("/3 allow")
	r.expect("Written.")
	_, err = os.Stat(r.site.Path("note.txt"))
	r.check(err)
}

func TestTheModelsQuestions(t *testing.T) {
	r := newRig(t, `text First, this.
		call ask_user {"questions":[{"question":"How many?","options":["2","1"]},{"question":"Where?","options":["Linux","macOS","BSD"],"multiple":true},{"question":"Its name?"},{"question":"More?"}]}

		call ask_user {"questions":[{"question":"Sure?"}]}

		text Done.`)
	r.say("plan")
	r.expect("First, this.")
	r.expect("Question 1", "How many?")
	r.say("/1 a b")
	r.expect("pick only one")
	r.say("1")
	r.expect("Question 2", "Where?", "Several")
	r.say("/2 A, c")
	r.expect("Question 3", "Its name?")
	r.say("a small thing")
	r.expect("Question 4")
	r.say("/4 skip")
	r.expect("Question 5", "Sure?")
	r.say("/5 decline")
	r.expect("Done.")
	answers := r.model.Await(2).Last()
	for _, want := range []string{"1", "Linux", "BSD", "a small thing"} {
		if !strings.Contains(answers, want) || strings.Contains(answers, "macOS") || strings.Contains(answers, "skip") {
			t.Errorf("for %q, the model was told:\n%s", want, answers)
		}
	}
}

func TestAReplyWaitsForTheBot(t *testing.T) {
	r := newRig(t, "text Half\nhang\ntext \" and half.\"\n\ntext Second.")
	first := r.say("first")
	r.model.Await(1)
	r.say("second")
	r.expect("get to this next")
	r.check(r.stopBot())

	events, err := r.app.Service().Subscribe(r.session())
	r.check(err)
	r.model.Release()
	for e := range events.Follow(t.Context()) {
		if _, ended := e.Body.(event.TurnEnded); ended {
			break
		}
	}
	r.startBot()
	r.deliver(first)
	r.expect("Half and half.")
	r.expect("Second.")
	r.restartBot()
	r.deliver(first)
	r.say("/help")
	r.expect("Send me text")
}

func TestTheServerStopsDuringATurn(t *testing.T) {
	r := newRig(t, "hang\n\ntext Again.")
	r.say("first")
	r.model.Await(1)
	r.check(errors.Join(r.stopBot(), r.app.Close()))
	r.startKernel()
	r.startBot()
	r.expect("stopped")
	r.say("go on")
	r.expect("Again.")
}

func TestWhatACrashHasLeft(t *testing.T) {
	r := newRig(t, "text Hello.\n\ntext Kept.")
	r.say("hello")
	r.expect("Hello.")
	r.check(r.stopBot())
	events, err := r.app.Service().Subscribe(r.session())
	r.check(err)
	r.edit(func(e *record.Entry[state]) error {
		e.Value.Unconfirmed, e.Value.Position = true, fmt.Sprintf("%d.0.0", events.Position().Seq)
		e.Value.Inbox = []Message{{ID: "x", Chat: "direct", Sender: "bob", Text: "no longer allowed"}, r.message("kept")}
		return e.Save()
	})
	r.startBot()
	r.expect("may not have reached the agent")
	r.expect("Kept.")
}

func TestFailuresAreTold(t *testing.T) {
	r := newRig(t, "status 400 no such thing\n\ntext Late.\n\ntext Rude.\n\ntext Anew.")
	r.say("fail")
	r.expect("That failed", "no such thing")

	m := r.message("listen")
	m.Unreadable = "audio"
	r.deliver(m)
	r.expect("only text and images", "audio")
	m = r.message("look")
	m.Images = []string{"gone"}
	r.deliver(m)
	r.expect("not taken this message", "it is gone")

	r.failures <- errors.New("too many requests")
	r.say("retry")
	r.expect("Late.")
	r.failures <- ErrRefused
	r.say("refuse")
	r.expect("A message is missing here", r.session())

	r.check(r.stopBot())
	r.check(r.app.Service().DeleteSession(r.session()))
	r.startBot()
	r.say("still there?")
	r.expect("has been deleted")
	r.expect("Anew.")
}

func TestASessionGetsItsModeOrNoPrompt(t *testing.T) {
	r := newRig(t, writeNote+"\n\ntext Unasked.")
	r.settings.Mode = "nonsense"
	r.restartBot()
	r.say("write")
	r.expect("cannot be opened", "nonsense")
	r.settings.Mode = "acceptEdits"
	r.restartBot()
	r.say("write")
	r.expect("Unasked.")
}

func TestADamagedRecordIsLeftAlone(t *testing.T) {
	r := newRig(t, "")
	r.say("/help")
	r.expect("Send me text")
	r.check(r.stopBot())
	var path string
	r.edit(func(e *record.Entry[state]) error {
		path = filepath.Join(e.Dir, "record.json")
		return os.WriteFile(path, []byte("{"), 0o600)
	})
	r.startBot()
	m := r.message("/help")
	if err, warning := r.listener.Receive(m), await(r, r.warnings); err == nil || !strings.Contains(warning, path) {
		t.Errorf("the message got %v, and the log %q", err, warning)
	}
	other := r.message("/help")
	other.Chat = "another"
	r.deliver(other)
	r.expect("Send me text")

	r.check(os.Remove(path))
	r.deliver(m)
	r.expect("Send me text")
}

func TestSomeoneWhoIsShutOutGetsNothingMore(t *testing.T) {
	r := newRig(t, "text Private.\n\ntext Public.")
	for range 3 {
		r.failures <- errors.New("the platform is down")
	}
	first := r.say("First.")
	await(r, r.warnings)
	r.check(r.stopBot())
	for len(r.failures) > 0 {
		<-r.failures //nolint:errcheck // it discards the failures so far
	}
	r.settings.Users = []string{"another"}
	r.startBot()
	next := r.message("Next.")
	next.Sender, next.Chat = "another", first.Chat
	r.deliver(next)
	r.expect("Public.")
}
