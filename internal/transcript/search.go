package transcript

import (
	"errors"
	"iter"
	"regexp"
	"strings"

	"acpd/event"
	"acpd/internal/escape"
)

const (
	maxQuery    = 1000 // bytes
	maxSnippets = 3
	margin      = 60 // bytes on each side of a match
)

// Query is a phrase to look for, in any letter case and however its words are spaced.
type Query struct{ pattern *regexp.Regexp }

// NewQuery takes text literally.
func NewQuery(text string) (Query, error) {
	if strings.TrimSpace(text) == "" || len(text) > maxQuery {
		return Query{}, errors.New("give some text to search for, of up to 1000 bytes")
	}
	pattern, err := regexp.Compile("(?i)" + strings.ReplaceAll(regexp.QuoteMeta(oneLine(strings.ToValidUTF8(text, "\uFFFD"))), " ", `[\s\pZ]+`))
	return Query{pattern}, err
}

// Findings are where a query occurs in one session.
type Findings struct {
	// Matches counts the titles, prompts and answers that hold it, and Snippets shows the first few.
	Matches  int       `json:"matches"`
	Snippets []Snippet `json:"snippets"`
}

// Snippet is a match and its surroundings, on one line.
type Snippet struct {
	// In is "title", "prompt" or "answer".
	In   string `json:"in"`
	Text string `json:"text"`
}

// Search goes through a log, and holds no more than one message at a time. Rewound turns count too.
func (q Query) Search(title string, events iter.Seq2[event.Event, error]) (found Findings, _ error) {
	look := func(in, text string) {
		if at := q.pattern.FindStringIndex(text); at != nil {
			if found.Matches++; len(found.Snippets) < maxSnippets {
				found.Snippets = append(found.Snippets, Snippet{in, around(text, at[0], at[1])})
			}
		}
	}
	var answer strings.Builder
	endAnswer := func() { look("answer", answer.String()); answer.Reset() }
	look("title", title)
	for e, err := range events {
		if err != nil {
			return found, err
		}
		switch body := e.Body.(type) {
		case event.TurnStarted:
			look("prompt", strings.TrimSpace(body.Typed+"\n"+event.PlainText(body.Content)))
		case event.Steered:
			look("prompt", event.PlainText(body.Content))
		case event.Delta:
			if body.Stream == event.StreamText {
				answer.WriteString(body.Text)
			}
		case event.Replied, event.ReplyDropped, event.TurnEnded:
			endAnswer()
		}
	}
	endAnswer()
	return found, nil
}

func around(text string, start, end int) string {
	from, to := max(start-margin, 0), min(end+margin, len(text))
	snippet := escape.Controls(oneLine(strings.ToValidUTF8(text[from:to], "")))
	if from > 0 {
		snippet = "…" + snippet
	}
	if to < len(text) {
		snippet += "…"
	}
	return strings.Clone(snippet) // or it might keep a long message in memory
}
