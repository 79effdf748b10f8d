package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/actor"
	"acpd/internal/words"
)

const (
	maxPromptText = 200_000
	promptTimeout = 2 * time.Minute
)

// prompts returns the servers' prompts as slash commands.
func (p *Pool) prompts(ctx context.Context, wanted string) (commands []actor.SlashCommand) {
	var missing error
	if strings.HasPrefix(strings.ToLower(wanted), prefix) {
		missing = cmp.Or(p.sync(ctx, false), p.await(ctx, wanted))
	}
	for _, s := range p.all() {
		for _, prompt := range cmp.Or(s.now().catalogue, &catalogue{}).prompts {
			commands = append(commands, actor.SlashCommand{
				Name: prompt.command, Hint: prompt.hint(), Kind: actor.Expanding,
				Description: strings.TrimSpace(line(prompt.Description, 300) + " (MCP server " + s.name() + ")"),
				Run: func(ctx context.Context, session actor.Session, arguments string) (string, error) {
					return s.expand(ctx, session, prompt, arguments, p.host.OutputDir())
				},
			})
		}
	}
	if missing != nil { // or else the line would go to the model as it stands
		fail := func(context.Context, actor.Session, string) (string, error) { return "", cmp.Or(ctx.Err(), missing) }
		commands = append(commands, actor.SlashCommand{Name: wanted, Kind: actor.Expanding, Run: fail})
	}
	return commands
}

func (s *server) expand(ctx context.Context, session actor.Session, p prompt, typed, outputDir string) (string, error) {
	arguments, rest, err := p.parse(typed)
	if err != nil {
		return "", err
	}
	l, err := s.ready(ctx)
	if err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, min(promptTimeout, s.toolTimeout()))
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	got, err := l.session.GetPrompt(limited, &sdk.GetPromptParams{Name: p.Name, Arguments: arguments})
	if err != nil {
		return "", s.blame(ctx, l, err)
	}
	d, role := digest{redactors: l.redactors, outputDir: outputDir}, sdk.Role("user")
	for _, message := range slices.DeleteFunc(got.Messages, func(m *sdk.PromptMessage) bool { return m == nil }) {
		if message.Role != role { // it all becomes one prompt
			role = message.Role
			d.parts = append(d.parts, "["+line(string(role), 20)+"]")
		}
		d.add(message.Content)
	}
	if len(d.parts) == 0 {
		return "", errors.New("the server's prompt is empty")
	}
	session.Attach(d.images...)
	return strings.TrimSpace(d.text(maxPromptText) + "\n\n" + rest), nil
}

func (p prompt) hint() string {
	return line(strings.Join(mapped(p.Arguments, func(a *sdk.PromptArgument) string {
		if a.Required {
			return a.Name
		}
		return "[" + a.Name + "]"
	}), " "), 200)
}

// parse takes arguments in order, or as name=value. The last takes all the words that
// are left. A prompt that has no argument for them gets them back as rest.
func (p prompt) parse(typed string) (arguments map[string]string, rest string, _ error) {
	arguments = map[string]string{}
	open := mapped(p.Arguments, func(a *sdk.PromptArgument) string { return a.Name })
	for rest = typed; rest != "" && len(open) > 0; {
		at := 0
		if name, value, named := strings.Cut(rest, "="); named && slices.Contains(open, name) {
			at, rest = slices.Index(open, name), value
		}
		name := open[at]
		open = slices.Delete(open, at, at+1)
		arguments[name], rest = cutValue(rest, len(open) == 0)
	}
	for _, a := range p.Arguments {
		if _, given := arguments[a.Name]; a.Required && !given {
			return nil, "", &actor.Invalid{Reason: fmt.Sprintf("%s is missing; the arguments are: %s", line(a.Name, 100), p.hint())}
		}
	}
	return arguments, rest, nil
}

// cutValue returns a text in quotes, or else one word, or else all.
func cutValue(text string, all bool) (value, rest string) {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		if value, rest, closed := strings.Cut(text[1:], text[:1]); closed && (rest == "" || !all) {
			return value, strings.TrimSpace(rest)
		}
	}
	if all {
		return text, ""
	}
	return words.Cut(text)
}
