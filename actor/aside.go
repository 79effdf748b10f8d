package actor

import (
	"context"
	"strings"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
)

// AskAside makes a model request that is no step of a turn, such as for a title.
// The user sees nothing of it, but what it costs goes on the session's account.
func AskAside(ctx context.Context, model *sampler.Handle, log Log, purpose string, request sampler.Request) (string, event.Finish, error) {
	return askAside(ctx, model, log, purpose, request, nil)
}

// askAside is [AskAside] with the permitRetry of [sampleAndCharge].
func askAside(ctx context.Context, model *sampler.Handle, log Log, purpose string, request sampler.Request,
	permitRetry func(context.Context, sampler.Route) error,
) (string, event.Finish, error) {
	if request.EstimatedUsage.Input == 0 {
		inputBytes := len(request.System)
		for _, m := range request.Messages {
			inputBytes += len(event.PlainText(m.Content))
		}
		request.EstimatedUsage.Input = chatstate.Estimate(inputBytes)
	}
	var text strings.Builder
	outputBytes := 0
	reply, err := sampleAndCharge(ctx, model, log, request, permitRetry, func(p sampler.Progress) error {
		outputBytes += len(p.Text)
		if p.Retry != nil {
			text.Reset()
			outputBytes = 0
		} else if p.Stream == event.StreamText {
			text.WriteString(p.Text)
		}
		return nil
	})
	if err != nil {
		return "", "", err
	}
	_, cost := reckon(request.Route, reply, event.Usage{Input: request.EstimatedUsage.Input, Output: chatstate.Estimate(outputBytes)})
	spent := event.Spent{For: purpose, Model: request.Route.Name(), Usage: reply.Usage, Cost: cost}
	return strings.TrimSpace(text.String()), reply.Finish, log.Record(ctx, spent)
}
