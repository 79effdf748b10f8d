package testkit

import (
	"cmp"
	"slices"
	"strings"

	"acpd/event"
)

// tidy removes from messages all that depends on timing.
func tidy(messages []Message) []Message {
	var files, others []Message
	for _, m := range messages {
		if strings.HasPrefix(m.Method, "fs/") {
			files = append(files, m)
		} else {
			others = append(others, m)
		}
	}
	// File requests do not wait for updates, and parallel reads end in any order.
	sortRuns(files, func(m Message) string { return at[string](m.Params, "path") })
	for depth := range 3 { // a subagent's calls stay within its own
		sortRuns(others, func(m Message) string {
			if id := callID(m); !strings.HasPrefix(id, event.AsidePrefix) && strings.Count(id, ".") == depth { // an aside's id is random
				return id
			}
			return ""
		})
	}
	// One cancel ends the running prompt and the waiting ones at once.
	sortRuns(others, func(m Message) string {
		if m.Result["stopReason"] == "cancelled" {
			return string(m.ID)
		}
		return ""
	})
	return append(files, merge(others)...)
}

// sortRuns sorts each run of messages that have a key, with call_9 before call_10.
func sortRuns(messages []Message, key func(Message) string) {
	for start := 0; start < len(messages); start++ {
		end := start
		for end < len(messages) && key(messages[end]) != "" {
			end++
		}
		slices.SortStableFunc(messages[start:end], func(a, b Message) int {
			return cmp.Or(cmp.Compare(len(key(a)), len(key(b))), cmp.Compare(key(a), key(b)))
		})
		start = end
	}
}

// merge joins the pieces of a message, or of a command's output, that stand side by side.
func merge(messages []Message) (merged []Message) {
	const text, output = "content.text", "_meta.terminal_output.data"
	for _, m := range messages {
		if len(merged) == 0 || merged[len(merged)-1].session() != m.session() {
			merged = append(merged, m)
			continue
		}
		last := &merged[len(merged)-1]
		before, now := last.Update(), m.Update()
		both := func(path string) bool { return at[any](before, path) != nil && at[any](now, path) != nil }
		same := func(key string) bool { return before[key] == now[key] }
		join := func(path string) {
			last.Params = with(m.Params, "update."+path, at[string](before, path)+at[string](now, path))
		}
		switch {
		case both(text) && same("sessionUpdate") && same("messageId"):
			join(text)
		case both(output) && same("toolCallId") && same("status"):
			join(output)
		case both("content") && same("toolCallId") && same("status") && now["status"] == "in_progress":
			*last = m // which repeats the output so far
		default:
			merged = append(merged, m)
		}
	}
	return merged
}

func callID(m Message) string { return at[string](m.Update(), "toolCallId") }

// isHistory tells the updates that a load must replay from those that only report a state.
func isHistory(m Message) bool {
	return strings.HasSuffix(m.updateKind(), "_chunk") || callID(m) != "" ||
		slices.Contains([]string{"session_info_update", "usage_update", "subagent_update", "session_message"}, m.updateKind())
}
