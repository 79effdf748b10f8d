package skills

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/setup"
	"acpd/internal/words"
)

//go:embed list.md
var listPreamble string

const (
	// maxList is in bytes, and holds some eighty skills as people describe them.
	maxList = 24 << 10
	// A list takes about a twentieth of a small window, at four bytes to a token.
	tokensPerListByte = 5
)

// list tells the model the names and descriptions, and nothing else of a skill until it is loaded.
func (k *keeper) list(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
	if m.Step > 1 {
		return actor.Verdict{}, nil
	}
	budget := maxList
	if window := chatstate.Window(m.Route); window > 0 {
		budget = min(budget, window/tokensPerListByte)
	}
	note := event.Context{Topic: "skills"}
	if list := listing(k.Library().Skills, budget); list != "" && m.Tools.Has(toolName) {
		note.Text = listPreamble + list
	}
	return actor.Verdict{}, m.Log.Record(ctx, note)
}

// listing shortens all descriptions until they fit. Only then does it leave skills out, the farthest first.
func listing(skills []setup.Skill, budget int) string {
	var text strings.Builder
	for _, most := range []int{2000, 500, 250, 120, 60, 0} {
		text.Reset()
		leftOut := 0
		for _, skill := range skills {
			switch {
			case !skill.ForModel:
			case text.Len() > budget:
				leftOut++
			case most == 0 || skill.HidesDescription:
				text.WriteString("\n- " + skill.Name)
			default:
				text.WriteString("\n- " + skill.Name + ": " + words.Clip(skill.Description, most))
			}
		}
		if leftOut == 0 && text.Len() <= budget {
			break
		} else if leftOut > 0 {
			fmt.Fprintf(&text, "\nThere is no room to list %d more, which the user may name.", leftOut)
		}
	}
	return text.String()
}
