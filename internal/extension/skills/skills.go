// Package skills offers the user's skills and Markdown commands: to the user as
// slash commands, and to the model as a list from which it loads what it needs.
package skills

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/rule"
	"acpd/internal/setup"
	"acpd/internal/words"
	"acpd/toolbridge"
)

const toolName = "skill"

//go:embed skill.md
var description string

// Host is what skills need of their session.
type Host struct {
	Log actor.Log
	Ask actor.Asker
	// Library returns the one that the latest turn found, and Reload reads it anew.
	Library, Reload func() *setup.Library
	Workspace       func(context.Context) (toolbridge.Workspace, error)
	// Shell is the tool that runs a skill's own commands.
	Shell toolbridge.Tool
	// CheckCall runs the PreToolUse hooks on one of those commands.
	CheckCall func(context.Context, event.Call, []toolbridge.Access) (actor.Verdict, error)
	// Grant replaces the permission rules that skills add to the session's.
	Grant func(rule.Set)
	// Preloaded names the skills that a subagent starts with.
	Preloaded []string
	// Objection, if set, says why a subagent's kind may not make a call, or returns "".
	Objection func(toolbridge.Workspace, toolbridge.Tool, []toolbridge.Access) string
}

type keeper struct {
	Host
	mu      sync.Mutex
	granted rule.Set
	// typed is the slash command of the skill that the user started last. Its rules stay for that command's turn.
	typed string
}

// Feature returns the tool, the list and the slash commands.
func Feature(host Host) actor.Feature {
	k := &keeper{Host: host}
	return actor.Feature{
		Tools: []toolbridge.Tool{toolbridge.New(toolName, strings.TrimSpace(description), k.plan).Deferred()},
		Interceptors: []actor.Interceptor{
			{Name: "loading skills", At: actor.BeforeTurn, Run: k.beforeTurn},
			{Name: "listing skills", At: actor.BeforeStep, Run: k.list},
		},
		MoreCommands: k.commands,
	}
}

func (k *keeper) commands(_ context.Context, wanted string) (commands []actor.SlashCommand) {
	library := k.Library
	if wanted != "" { // it may have been written a moment ago
		library = k.Reload
	}
	for _, skill := range library().Skills {
		if !skill.ForUser {
			continue
		}
		commands = append(commands, actor.SlashCommand{
			Name: skill.Name, Description: words.Clip(skill.Description, 200), Hint: skill.Hint, Kind: actor.Expanding,
			Run: func(ctx context.Context, _ actor.Session, arguments string) (string, error) {
				k.grant(skill.Allowed, true)
				k.typed = "/" + skill.Name
				return k.expand(ctx, skill, arguments)
			},
		})
	}
	return commands
}

// grant adds to the rules of the running turn, or starts them afresh.
func (k *keeper) grant(rules rule.Set, afresh bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if afresh {
		k.granted = nil
	}
	k.granted = slices.Concat(k.granted, rules)
	k.Grant(k.granted)
}

func (k *keeper) beforeTurn(ctx context.Context, m actor.Moment) (goOn actor.Verdict, _ error) {
	if command, _ := words.Cut(m.Typed); command == "" || !strings.EqualFold(command, k.typed) {
		k.grant(nil, true)
	}
	for _, name := range k.Preloaded {
		skill, err := k.find(name)
		if err != nil {
			continue // the agent's own prompt still stands
		}
		text, err := k.expand(ctx, skill, "")
		if err == nil {
			err = k.Log.Record(ctx, event.Context{Topic: "the skill " + skill.Name, Text: text})
		}
		if err != nil {
			return goOn, err
		}
	}
	return goOn, nil
}

// arguments are named as in Claude Code, for the hooks and the skills that speak of them.
type arguments struct {
	Skill string `json:"skill"`
	Args  string `json:"args,omitempty"`
}

func (k *keeper) plan(ws toolbridge.Workspace, args arguments) (toolbridge.Action, error) {
	skill, err := k.find(args.Skill)
	if err != nil {
		return toolbridge.Action{}, err
	} else if !skill.ForModel {
		return toolbridge.Action{}, fmt.Errorf("only the user can start %s, with /%[1]s", skill.Name)
	}
	return toolbridge.Action{
		Title: "Load the skill " + skill.Name, Kind: event.KindRead,
		Access: []toolbridge.Access{{Verb: toolbridge.Attend, Name: skill.Name}},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			// Otherwise any text that the model has read could talk it into a skill's rights.
			if ws.Allows(toolName, skill.Name) {
				k.grant(skill.Allowed, false)
			}
			text, err := k.expand(ctx, skill, args.Args)
			return event.Result{Content: []event.Content{event.Text(text)}}, err
		},
	}, nil
}

// find also takes a plugin's skill without the plugin's name, if that leaves no doubt.
func (k *keeper) find(name string) (setup.Skill, error) {
	name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "/"))
	var similar []setup.Skill
	for _, skill := range k.Library().Skills {
		if own := strings.ToLower(skill.Name); own == name {
			return skill, nil
		} else if strings.HasSuffix(own, ":"+name) {
			similar = append(similar, skill)
		}
	}
	if len(similar) == 1 {
		return similar[0], nil
	}
	return setup.Skill{}, errors.New("there is no such skill; use a name from the list that you were given, if there is one")
}
