package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/words"
)

// SlashCommand is a feature that any editor can reach, as a prompt that begins with /Name.
type SlashCommand struct {
	Name        string
	Description string
	// Hint describes the arguments, if it takes any.
	Hint string
	Kind SlashKind
	// KindFor, if set, replaces Kind for a command whose arguments decide that.
	KindFor func(arguments string) SlashKind
	// Run gets the text after the name. It returns the answer for the user
	// or, for the kind [Expanding], the prompt for the model.
	Run func(ctx context.Context, session Session, arguments string) (string, error)
}

// Invalid is the error for a request that is wrong in itself, such as a command's arguments. Nothing was changed.
type Invalid struct{ Reason string }

func (e *Invalid) Error() string { return e.Reason }

// SlashKind says when a slash command runs.
type SlashKind int

// The kinds of slash command.
const (
	// Exclusive waits its turn, and keeps turns out while it runs.
	Exclusive SlashKind = iota
	// Immediate runs at once, even during a turn.
	Immediate
	// Expanding becomes the prompt of a turn.
	Expanding
)

func (k SlashKind) lane() lane {
	if k == Immediate {
		return immediate
	}
	return exclusive
}

// resolve decides what a prompt is: a slash command, or else a turn. Text
// that merely begins with a slash, such as a path, goes to the model.
func (c *crew) resolve(id string, prompt Prompt) (lane, func(context.Context) (event.StopReason, error)) {
	first, arguments := words.Cut(prompt.line())
	name, slashed := strings.CutPrefix(first, "/")
	slashed = slashed && name != "" && !prompt.Literal
	if command, ok := findCommand(c.SlashCommands, name); ok && slashed {
		if command.KindFor != nil {
			command.Kind = command.KindFor(arguments)
		}
		return command.Kind.lane(), func(ctx context.Context) (event.StopReason, error) { return c.runCommand(ctx, id, prompt, command) }
	}
	return exclusive, func(ctx context.Context) (event.StopReason, error) {
		if slashed && c.MoreCommands != nil { // which the loop could not wait for
			if command, ok := findCommand(c.MoreCommands(ctx, name), name); ok {
				return c.runCommand(ctx, id, prompt, command)
			}
		}
		return c.runTurn(ctx, event.TurnStarted{Prompt: id, Content: prompt.Content, Echoed: prompt.echoed}, prompt.MaxSteps)
	}
}

func (p Prompt) line() string {
	return strings.TrimSpace(event.PlainText(p.Content[:min(1, len(p.Content))]))
}

func findCommand(commands []SlashCommand, name string) (SlashCommand, bool) {
	if i := slices.IndexFunc(commands, func(c SlashCommand) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return commands[i], true
	}
	return SlashCommand{}, false
}

// Commands returns the slash commands that a feature has now. Of two with one name, only the first can be reached.
func (f Feature) Commands(ctx context.Context) []SlashCommand {
	all := slices.Clone(f.SlashCommands)
	if f.MoreCommands != nil {
		all = append(all, f.MoreCommands(ctx, "")...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(c SlashCommand) bool {
		name := strings.ToLower(c.Name)
		defer func() { seen[name] = true }()
		return seen[name]
	})
}

func (c *crew) runCommand(ctx context.Context, id string, prompt Prompt, command SlashCommand) (event.StopReason, error) {
	line, session := prompt.line(), c.session(id, command.Kind.lane())
	session.Attachments = prompt.Content[1:]
	if command.Kind != Expanding {
		if err := c.History.Record(ctx, event.CommandRan{Prompt: id, Line: line}); err != nil {
			return event.StopError, err
		}
	}
	_, arguments := words.Cut(line)
	text, err := command.Run(ctx, session, arguments)
	switch {
	case errors.Is(err, context.Canceled):
		return event.StopCancelled, nil
	case err != nil:
		return event.StopError, fmt.Errorf("/%s: %w", command.Name, err)
	case command.Kind == Expanding:
		content := slices.Concat([]event.Content{event.Text(text)}, *session.added, session.Attachments)
		return c.runTurn(ctx, event.TurnStarted{Prompt: id, Typed: line, Content: content}, prompt.MaxSteps, *session.opening...)
	}
	return event.StopEndTurn, cmp.Or(c.History.Commit(ctx, event.CommandRan{Prompt: id, Output: text}), ctx.Err()) // a cancel is answered as one, even if the work stands
}
