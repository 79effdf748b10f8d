package acp

import (
	"maps"
	"slices"
	"strings"

	"acpd/event"
)

// announceStreamingCall shows a pending call while the model still writes its arguments.
// owner is the path of the subagent that makes the call, or "".
func (t *translator) announceStreamingCall(owner string, streaming event.CallStreaming) {
	id := event.Within(owner, streaming.Call)
	display := event.Display{Title: "Preparing " + streaming.Name + "…", Kind: event.KindOther}
	if verb := map[string]string{"write_file": "Write", "edit_file": "Edit", "apply_patch": "Edit"}[streaming.Name]; verb != "" {
		display = event.Display{Title: strings.TrimSpace(verb+" "+oneLine(streaming.Path)) + "…", Kind: event.KindEdit}
	}
	display.Title = t.titleOf(event.CallProposed{Call: id, Display: display})

	_, announced := t.shown(id)
	c := &shownCall{call: event.Call{ID: id, Name: streaming.Name}, display: display, announced: true, streaming: true}
	t.calls[id] = c
	u := t.describe(c, nil)
	u.Kind = "tool_call"
	if announced {
		u.Kind = "tool_call_update"
	}
	t.sendCall(u)
}

// failStreamingCalls ends the announced calls of owner that no reply has listed.
func (t *translator) failStreamingCalls(owner string) {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		if t.calls[id].streaming && event.Owner(id) == owner {
			delete(t.calls, id)
			u := change(id, "failed")
			u.Content = []toolCallContent{textContent("The model did not finish this call.")}
			t.sendCall(u)
		}
	}
}
