// Package environment tells the model where it is working, and when.
//
// None of this is in the system prompt. That stays the same for every session,
// and a new day or directory is appended, so the provider's cache keeps hitting.
package environment

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"acpd/actor"
	"acpd/event"
)

// Interceptor states the environment before a turn, whenever it has changed.
func Interceptor(shellName func() string) actor.Interceptor {
	return actor.Interceptor{Name: "environment", At: actor.BeforeTurn, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		state, err := m.Log.State(ctx)
		if err != nil {
			return actor.Verdict{}, err
		}
		text := fmt.Sprintf("System: %s (%s)\nShell: %s\nDate: %s\nWorking directory: %s",
			systemName(), runtime.GOARCH, shellName(), time.Now().Format(time.DateOnly), state.Dir)
		if extra := state.Settings.ExtraDirs; len(extra) > 0 {
			text += "\nAlso in the workspace: " + strings.Join(extra, ", ")
		}
		return actor.Verdict{}, m.Log.Record(ctx, event.Context{Topic: "environment", Text: text})
	}}
}

func systemName() string {
	if runtime.GOOS == "darwin" {
		return "macOS"
	}
	return runtime.GOOS
}
