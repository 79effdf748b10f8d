// Package status is the /status command.
package status

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"acpd/actor"
)

// Command describes the session. It answers at once, even during a turn.
func Command() actor.SlashCommand {
	return actor.SlashCommand{
		Name:        "status",
		Description: "Show this session's id, model, mode, token use and cost",
		Kind:        actor.Immediate,
		Run: func(ctx context.Context, session actor.Session, _ string) (string, error) {
			s, err := session.State(ctx)
			text := fmt.Sprintf("- Session: `%s`\n- Directory: `%s`\n- Model: `%s`\n- Mode: `%s`\n- Turns: %d, now %s\n- Tokens: %d in (%d cached), %d out\n",
				s.ID, s.Dir, cmp.Or(s.Settings.Model, "none"), s.Settings.Mode,
				s.Turns, cmp.Or(strings.ReplaceAll(string(s.Phase), "_", " "), "idle"),
				s.Usage.Input, s.Usage.Cached, s.Usage.Output)
			if s.Cost > 0 {
				text += fmt.Sprintf("- Cost: $%.4f\n", s.Cost)
			}
			return text, err
		},
	}
}
