package chatstate

import (
	"fmt"
	"strings"

	"acpd/event"
	"acpd/sampler"
)

// passages retells the first so many messages as plain text, for a model to summarise. Sent as
// they are, they would invite it to carry on, and could not be cut just anywhere.
func passages(entries []entry, count, window int) []string {
	const cut = "[…]"
	var out []string
	tools := map[string]string{}
	for i, e := range entries[:count] {
		var passage strings.Builder
		text := event.PlainText(withoutImages(e.Content, "is left out"))
		switch {
		case e.Role == sampler.Tool && e.Failed:
			fmt.Fprintf(&passage, "[%s failed]\n%s\n", tools[e.call], clip(text, endBytes, cut))
		case e.Role == sampler.Tool:
			fmt.Fprintf(&passage, "[Result of %s]\n%s\n", tools[e.call], clip(text, endBytes, cut))
		case e.prompt && e.tokens() > window*3/4 && !answered(entries, i): // it never fitted, so no work rests on it
			fmt.Fprintf(&passage, "[User, too long to be answered]\n%s\n", clip(text, min(endBytes, window/4), cut))
		case e.Role == sampler.User && text != "":
			fmt.Fprintf(&passage, "[User]\n%s\n", text)
		case text != "":
			fmt.Fprintf(&passage, "[Agent]\n%s\n", text)
		}
		for _, call := range e.Calls {
			tools[call.ID] = call.Name
			fmt.Fprintf(&passage, "[Agent calls %s]\n%s\n", call.Name, clip(call.Arguments, endBytes/2, cut))
		}
		for _, n := range e.notes {
			if n.Topic == "" { // the others are stated again
				fmt.Fprintf(&passage, "[Note from acpd]\n%s\n", n.Text)
			}
		}
		if passage.Len() > 0 {
			out = append(out, passage.String())
		}
	}
	return out
}

func answered(entries []entry, prompt int) bool {
	return prompt+1 < len(entries) && entries[prompt+1].Model != ""
}
