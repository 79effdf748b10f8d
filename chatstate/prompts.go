package chatstate

import (
	"slices"
	"strings"
	"time"

	"acpd/event"
)

// Prompt is a point that a session can be rewound to, or forked at.
type Prompt struct {
	// Number counts the prompts of the present conversation from 1.
	Number int `json:"number"`
	// ID is that of the user's message.
	ID string `json:"-"`
	// Turn also counts those that were rewound, and Seq is the event that began it.
	Turn int       `json:"turn"`
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Text is the start of its first line.
	Text string `json:"text"`
}

// Prompts folds a log into its prompts. The zero value is ready to use.
type Prompts struct {
	all     []Prompt
	lineage event.Lineage
}

// Add takes in the log's next event.
func (p *Prompts) Add(e event.Event) {
	p.lineage.Add(e)
	if started, ok := e.Body.(event.TurnStarted); ok {
		content := started.Content
		if started.Typed != "" {
			content = plain(started.Typed)
		}
		p.all = append(p.all, Prompt{ID: started.Prompt, Turn: e.Turn, Seq: e.Seq, Time: e.Time, Text: Excerpt(content)})
	}
}

// List returns the prompts that no rewind has taken back.
func (p *Prompts) List() []Prompt {
	list := slices.DeleteFunc(slices.Clone(p.all), func(prompt Prompt) bool { return !p.lineage.Holds(prompt.Seq) })
	for i := range list {
		list[i].Number = i + 1
	}
	return list
}

// Excerpt returns the start of a prompt, on one line.
func Excerpt(content []event.Content) string {
	const most = 100 // bytes
	text := strings.TrimSpace(event.TextWithMentions(content))
	if text == "" {
		return "(an attachment)"
	}
	line := strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), most)], "")), " ")
	if len(text) > most {
		line += "…"
	}
	return strings.Clone(line) // or it might keep a long prompt in memory
}
