package acp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/escape"
)

const (
	choiceAlways = "always"
	// maxZedTitleBytes is about what fits on the one line that Zed gives a title.
	maxZedTitleBytes = 50
)

type permissionParams struct {
	SessionID string             `json:"sessionId"`
	ToolCall  toolCall           `json:"toolCall"`
	Options   []permissionOption `json:"options"`
	Meta      questionMeta       `json:"_meta,omitzero"`
}

type permissionOption struct {
	OptionID string `json:"optionId"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
}

type permissionResult struct {
	Outcome struct {
		Outcome  string `json:"outcome"`
		OptionID string `json:"optionId"`
	} `json:"outcome"`
}

// ask puts a question in the best way that the editor offers.
func (f *feed) ask(ctx context.Context, q actor.Question) (answer actor.Answer) {
	var err error
	switch {
	case q.Visit != nil && bool(f.conn.offers.Load().Elicitation.URL):
		answer, err = f.elicitURL(ctx, q)
	case q.Form != nil && bool(f.conn.offers.Load().Elicitation.Form):
		answer, err = f.elicit(ctx, q)
	case q.Form != nil && f.conn.offers.Load().showsEveryOption():
		answer, err = f.askInTurn(ctx, q)
	case q.Form != nil:
		answer = f.skipForm(ctx, q)
	default:
		answer, err = f.choose(ctx, q, choicesOf(q, f.dir))
	}
	if err != nil {
		answer.Abstains, answer.Reason = true, "This call did not run: the user could not be asked, as "+err.Error()
	}
	return answer
}

// choicesOf puts into the buttons what the title leaves out. That is the bare command, and some editors show nothing else.
func choicesOf(q actor.Question, sessionDir string) []actor.Choice {
	if q.Choices != nil {
		return q.Choices
	}
	var caveats string
	if q.Dir != "" && q.Dir != sessionDir {
		caveats = ", in " + q.Dir
	}
	if q.Caveat != "" {
		caveats += ", " + q.Caveat
	}
	choices := []actor.Choice{{ID: "allow", Label: "Allow" + caveats, Allows: true}}
	if len(q.Always) > 0 {
		choices = append(choices, actor.Choice{ID: choiceAlways, Label: "Always allow " + strings.Join(q.Always, ", "), Allows: true})
	}
	return append(choices, actor.Choice{ID: "reject", Label: "Reject"})
}

func optionsOf(choices []actor.Choice) (options []permissionOption) {
	for _, choice := range choices {
		options = append(options, permissionOption{choice.ID, choice.Label, getOptionKind(choice)})
	}
	return options
}

func getOptionKind(choice actor.Choice) string {
	switch {
	case choice.ID == choiceAlways:
		return "allow_always"
	case choice.Allows:
		return "allow_once"
	}
	return "reject_once"
}

// keepFirstOfEachKind leaves the most conservative choice of each kind; see [actor.Question].
func keepFirstOfEachKind(choices []actor.Choice) (kept []actor.Choice) {
	for _, choice := range choices {
		if !slices.ContainsFunc(kept, func(other actor.Choice) bool { return getOptionKind(other) == getOptionKind(choice) }) {
			kept = append(kept, choice)
		}
	}
	return kept
}

// explainApproval returns Markdown with what a client that hides approval details leaves out:
// the diffs of a change to several files, and each option's name if it says more than its kind.
func explainApproval(q actor.Question, choices []actor.Choice) string {
	var diffs, optionLabels []string
	if len(q.Diffs) > 1 {
		for _, diff := range q.Diffs {
			diffs = append(diffs, formatUnifiedDiff(diff))
		}
	}
	buttons := map[string]string{"allow_once": "Accept", "allow_always": "Always accept", "reject_once": "Reject"}
	for _, choice := range choices {
		if button := buttons[getOptionKind(choice)]; choice.Label != button && choice.Label != "Allow" {
			optionLabels = append(optionLabels, button+": "+choice.Label+".")
		}
	}
	text := paragraph(strings.Join(diffs, "\n\n"))
	if len(optionLabels) > 0 {
		text += ownWords(strings.Join(optionLabels, " "))
	}
	return text
}

// sendEphemeral sends a message about an open question. Like the question, it is not in the log.
func (f *feed) sendEphemeral(ctx context.Context, markdown string) {
	f.do(ctx, func() { f.translator.say("agent_message_chunk", "question_"+event.NewID(), markdown) })
}

// chosen abstains for an option that was never offered.
func chosen(choices []actor.Choice, id string) actor.Answer {
	i := slices.IndexFunc(choices, func(c actor.Choice) bool { return c.ID == id })
	if i < 0 {
		return actor.Answer{Abstains: true}
	}
	return actor.Answer{Allowed: choices[i].Allows, Always: id == choiceAlways, Choice: id}
}

func (f *feed) choose(ctx context.Context, q actor.Question, choices []actor.Choice) (actor.Answer, error) {
	call, err := f.introduce(ctx, q.CallProposed)
	if err != nil {
		return actor.Answer{}, err
	}
	client := f.conn.offers.Load()
	if !client.showsEveryOption() {
		choices = keepFirstOfEachKind(choices)
	}
	if client.hidesApprovalDetails() {
		f.sendEphemeral(ctx, explainApproval(q, choices))
	}
	var result permissionResult
	params := permissionParams{f.sessionOf(q.Call), call, optionsOf(choices), f.conn.metaOf(q)}
	if err := f.conn.call(ctx, "session/request_permission", params, &result); err != nil {
		return actor.Answer{}, err
	} else if result.Outcome.Outcome != "selected" {
		return actor.Answer{Abstains: true}, nil
	}
	return chosen(choices, result.Outcome.OptionID), nil
}

// introduce goes through the feed, so that the client has seen a call before it is asked about it.
func (f *feed) introduce(ctx context.Context, about event.CallProposed) (toolCall, error) {
	var call toolCall
	sent := f.do(ctx, func() {
		t := f.translator
		if c := t.calls[about.Call]; c == nil || !c.proposed {
			t.propose(about)
		}
		c := t.calls[about.Call]
		call = t.describe(c, about.Diffs)
		if about.Title == "" {
			return
		}
		title := t.titleOf(about)
		call.Title, c.retitled = t.formatTitle(title, c.display.Kind), c.retitled || title != c.display.Title
		if t.offers.isZed() && c.display.Kind == event.KindOther && (strings.Contains(title, "\n") || len(title) > maxZedTitleBytes) {
			call.Content = append(call.Content, textContent(escape.MarkdownLines(title)))
		}
	})
	if !sent {
		return toolCall{}, errors.New("their editor has gone")
	}
	return call, nil
}

// sessionOf returns the session on which the client has been shown a call.
func (f *feed) sessionOf(call string) string {
	if f.translator.children == nil { // which never changes
		return f.id
	}
	return event.Within(f.id, event.Owner(call))
}
