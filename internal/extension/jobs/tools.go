package jobs

import (
	"context"
	"strings"

	"acpd/event"
	"acpd/toolbridge"
)

// deferred makes a tool that costs a session nothing until it has a job.
func deferred[Args any](name, description string, plan func(toolbridge.Workspace, Args) (toolbridge.Action, error)) toolbridge.Tool {
	return toolbridge.New(name, strings.TrimSpace(description), plan).Deferred()
}

// attend plans a call that touches only what the session already holds.
func attend(title string, run func(context.Context) (string, error)) toolbridge.Action {
	return action(title, toolbridge.Access{Verb: toolbridge.Attend}, run)
}

func action(title string, access toolbridge.Access, run func(context.Context) (string, error)) toolbridge.Action {
	return toolbridge.Action{
		Title: title, Kind: event.KindOther,
		Access: []toolbridge.Access{access},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			text, err := run(ctx)
			return result(text), err
		},
	}
}

func result(text string) event.Result {
	return event.Result{Content: []event.Content{event.Text(text)}}
}
