package acp

import (
	"fmt"
	"time"

	"acpd/event"
	"acpd/internal/escape"
)

// origin is how an event relates to the client.
type origin int

const (
	live      origin = iota
	requested        // the start or end of a prompt that this client sent, and has its own record of
	replayed
)

// translator turns events into updates. Live and replayed events take the same
// path, which is why a loaded session looks like the one that was left.
type translator struct {
	offers clientProfile
	send   func(update)
	calls  map[string]*shownCall
	// rested, if set, fires when it is time for sendTails.
	rested <-chan time.Time
	anchor cursorAnchor
	// taskEvents holds the task lists, rewinds and refusals so far.
	taskEvents []event.Event
	roster     event.Roster
	// children is set if subagents are shown as sessions.
	children *childSessions
}

func newTranslator(offers clientProfile, send func(update)) *translator {
	return &translator{offers: offers, send: send, calls: map[string]*shownCall{}}
}

func (t *translator) translate(e event.Event, from origin) {
	if t.offers.Meta.Acpd.Progress {
		t.progressBefore(e)
		defer t.progressAfter(e)
	}
	if t.offers.Session.Cursors {
		defer t.markCursor(e)
	}
	switch body := t.roster.Flatten(e.Body).(type) {
	case event.SubagentStarted, event.Relayed, event.SubagentEnded:
		t.subagent(e)
	case event.TurnStarted:
		if from != requested && !body.Echoed {
			t.echo(body)
		}
	case event.CommandRan:
		if from != requested {
			t.say("user_message_chunk", body.Prompt, body.Line)
		}
		t.say("agent_message_chunk", asideID(e), body.Output)
	case event.Steered:
		if !body.Typed {
			t.echo(event.TurnStarted{Prompt: asideID(e), Content: body.Content})
		}
	case event.Delta:
		t.stream(body)
	case event.CallStreaming:
		t.announceStreamingCall("", body)
	case event.Replied:
		t.expect("", body.Calls)
		t.meter(body.Meter)
	case event.CompactionStarted, event.Compacted, event.CompactionFailed:
		t.compaction(e)
	case event.ReplyDropped:
		t.failStreamingCalls("")
		// Never a notice: it belongs right under the fragment, which stays on screen.
		t.aside(e, "Disregard the reply above: "+body.Reason)
	case event.Notice:
		t.warn(e, body.Text, from)
	case event.InputRejected:
		t.warn(e, body.Explain(), from)
	case event.Titled:
		t.send(titleUpdate{"session_info_update", body.Title})
	case event.Custom, event.Rewound:
		t.followTasks(e)
	case event.CallProposed:
		t.say("agent_message_chunk", asideID(e), paragraph(body.Document)) // not as the call's content, which some editors hide
		t.propose(body)
	case event.CallStarted:
		t.start(body)
	case event.CallEnded:
		t.end(body)
	case event.TurnEnded:
		t.failStreamingCalls("")
		t.followTasks(e)
		switch {
		case body.Reason == event.StopInterrupted:
			t.aside(e, "acpd was stopped during this turn.")
		case body.Reason == event.StopError && from != requested: // else the response says it
			t.aside(e, "This turn failed: "+body.Error)
		}
	}
}

func (t *translator) echo(started event.TurnStarted) {
	content := started.Content
	if started.Typed != "" {
		t.say("user_message_chunk", started.Prompt, started.Typed)
		content = content[1:]
	}
	for _, c := range content {
		t.send(chunkUpdate{"user_message_chunk", started.Prompt, toBlock(c)})
	}
}

func (t *translator) stream(delta event.Delta) {
	if kind := chunkKind(delta.Stream); kind != "" {
		t.say(kind, delta.ID, delta.Text)
	} else if delta.Stream == event.StreamOutput {
		t.output(delta)
	}
}

// chunkKind returns "" for a stream that is no message.
func chunkKind(stream event.Stream) string {
	switch stream {
	case event.StreamText:
		return "agent_message_chunk"
	case event.StreamThought:
		return "agent_thought_chunk"
	}
	return ""
}

func (t *translator) say(kind, messageID, text string) {
	if text != "" {
		t.send(chunkUpdate{kind, messageID, textBlock(text)})
	}
}

func (t *translator) warn(e event.Event, text string, from origin) {
	if !t.offers.Session.Notices {
		t.aside(e, text)
	} else if from != replayed { // ACP's notices are not history
		t.send(noticeUpdate{"notice", "warning", text})
	}
}

// aside is acpd's own remark among the model's messages. It may quote a
// provider, so it is escaped: editors render messages as Markdown.
func (t *translator) aside(e event.Event, text string) { t.remark(asideID(e), text) }

func (t *translator) remark(messageID, text string) {
	t.say("agent_message_chunk", messageID, ownWords(text))
}

func ownWords(text string) string { return "\n\n> **acpd:** " + escape.Markdown(text) + "\n\n" }

func paragraph(markdown string) string {
	if markdown == "" {
		return ""
	}
	return "\n\n" + markdown + "\n\n"
}

func asideID(e event.Event) string { return fmt.Sprintf("acpd_%d", e.Seq) }
