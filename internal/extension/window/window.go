// Package window is the commands about the model's context window: /context and /compact.
package window

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
)

// Compact has the conversation summarised now.
func Compact() actor.SlashCommand {
	return actor.SlashCommand{
		Name:        "compact",
		Description: "Replace the conversation with a summary, to free the context window",
		Hint:        "what the summary should dwell on",
		Kind:        actor.Exclusive,
		Run: func(ctx context.Context, session actor.Session, focus string) (string, error) {
			done, err := session.Compact(ctx, focus)
			switch {
			case errors.Is(err, actor.ErrNothingToCompact):
				return "There is nothing to compact.", nil
			case errors.Is(err, chatstate.ErrNoGain):
				return "The conversation is no longer than its summary, so it stays as it is.", nil
			case err != nil:
				return "", fmt.Errorf("the history is as it was, since compaction failed: %w", err)
			}
			return done.Explain(), nil
		},
	}
}

// Context shows what fills the window. It answers at once, even during a turn.
func Context() actor.SlashCommand {
	return actor.SlashCommand{
		Name:        "context",
		Description: "Show what fills the context window, and the cache hit rate",
		Kind:        actor.Immediate,
		Run: func(ctx context.Context, session actor.Session, _ string) (string, error) {
			census, err := session.Census(ctx)
			if err != nil {
				return "", err
			}
			state, err := session.State(ctx)
			text := headline(census) + parts(census) + history(state)
			if census.Window > 0 && census.Window == state.Overflowed.Window {
				text += "- The window is the one that the provider named as it refused a request. It holds until the session is opened again.\n"
			}
			return text, err
		},
	}
}

func headline(c chatstate.Census) string {
	used := fmt.Sprint(c.Used)
	if !c.Reported {
		used = "About " + used
	}
	if c.Window == 0 {
		return used + " tokens are in use. The window's size is unknown, so compaction waits for the provider to report an overflow; " +
			"set `context_window` in config.toml to have it come earlier.\n\n"
	}
	return fmt.Sprintf("%s of %d tokens are in use (%s). Compaction begins at %d.\n\n", used, c.Window, percent(c.Used, c.Window), chatstate.Threshold(c.Window))
}

func parts(c chatstate.Census) string {
	var table strings.Builder
	table.WriteString("| Part | Tokens, estimated | Share |\n|---|--:|--:|\n")
	for _, part := range []struct {
		name   string
		tokens int
	}{
		{"System prompt", c.System}, {"Tools", c.Tools}, {"Summary", c.Summary}, {"Notes from acpd", c.Notes},
		{"Your prompts", c.Prompts}, {"Replies and calls", c.Replies}, {"Tool results", c.Results},
	} {
		if part.tokens > 0 {
			fmt.Fprintf(&table, "| %s | %d | %s |\n", part.name, part.tokens, percent(part.tokens, c.Used))
		}
	}
	return table.String() + "\n"
}

func history(s chatstate.State) string {
	rates := "none reported yet"
	if s.Usage.Input > 0 {
		rates = fmt.Sprintf("%s in the last request, %s in the session", hitRate(s.LastStep), hitRate(s.Usage))
	}
	return fmt.Sprintf("- Cache hit rate: %s\n- Compactions: %d\n", rates, s.Compactions)
}

func hitRate(u event.Usage) string {
	if u.Input == 0 {
		return "unknown"
	}
	return percent(u.Cached, u.Input)
}

func percent(part, whole int) string { return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole)) }
