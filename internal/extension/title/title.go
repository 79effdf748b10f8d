// Package title names a session: at once after the start of its first prompt,
// and then better, by the fast model, while the turn goes on.
package title

import (
	"context"
	"strings"
	"unicode"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/words"
)

const maxRunes = 80

// Interceptor gives a session that has no title one. It passes over a prompt that has yet to
// be screened, so it must run again after whatever does that.
func Interceptor() actor.Interceptor {
	return actor.Interceptor{Name: "title", At: actor.BeforeTurn, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		state, err := m.Log.State(ctx)
		if err != nil || state.Title != "" || state.Withheld {
			return actor.Verdict{}, err
		}
		// A command's prompt is boilerplate, unless it begins with the user's own words.
		if name, own := words.Cut(m.Typed); name != "" && !strings.HasSuffix(own, strings.SplitN(event.PlainText(m.Prompt), "\n", 2)[0]) {
			m.Prompt = []event.Content{event.Text(m.Typed)}
		}
		if title := of(m.Prompt); title != "" {
			err = m.Log.Record(ctx, event.Titled{Title: title})
		}
		return actor.Verdict{}, err
	}}
}

// Of makes a title of any text. It is empty if the text is blank.
func Of(text string) string { return of([]event.Content{event.Text(text)}) }

func of(prompt []event.Content) string {
	line, _, _ := strings.Cut(strings.TrimSpace(event.TextWithMentions(prompt)), "\n")
	var title []rune
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		for _, r := range word + " " {
			if title = append(title, r); len(title) > maxRunes+1 {
				return strings.TrimSpace(string(title[:maxRunes-1])) + "…"
			}
		}
	}
	return strings.TrimSpace(string(title))
}
