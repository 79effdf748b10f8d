package actor

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
)

//go:embed summary_cached.md
var cachedSummaryPrompt string

// summariseCached asks for the summary at the end of the session's own request,
// which the provider has cached. It returns "" and no error if the model does
// anything else or the request does not fit, so that the caller can send the record as text.
func (s *summariser) summariseCached(ctx context.Context, view chatstate.View) (string, error) {
	state, err := s.History.State(ctx)
	if err != nil {
		return "", err
	}
	instruction := event.Text(cachedSummaryPrompt + "\n" + summaryPrompt + "\n" + s.formatClosing(s.tokens*2/3))
	messages := slices.Clone(view.Messages)
	if messages[len(messages)-1].Role != sampler.User {
		messages = append(messages, sampler.Message{Role: sampler.User})
	}
	last := &messages[len(messages)-1]
	last.Content = append(slices.Clip(last.Content), instruction)

	request := newViewRequest(s.route, view, state.ID, state.Settings.ThoughtLevel)
	request.Messages = messages
	answer, finish, err := s.ask(ctx, request)
	if rejection, ok := errors.AsType[*sampler.Error](err); ok && rejection.BlamesInput() && !rejection.IsSafetyBlock {
		return "", nil
	}
	if err != nil || finish != event.FinishStop || !strings.Contains(answer, "## ") { // without headings, it is a reply to the user
		return "", err
	}
	return answer, nil
}
