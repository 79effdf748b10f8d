package skills

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/setup"
	"acpd/toolbridge"
)

// expand makes a prompt of a skill: it fills in the arguments, and the output of each !`command`.
// The commands are found first, so neither an argument nor a command's output can become one.
// The skill's ask and deny rules take effect first, whoever has loaded it.
func (k *keeper) expand(ctx context.Context, skill setup.Skill, typed string) (string, error) {
	state, err := k.Log.State(ctx)
	if err != nil {
		return "", err
	}
	k.grant(skill.Restricted, false)
	root := k.Library().Root
	body := strings.NewReplacer("${CLAUDE_SESSION_ID}", state.ID, "${CLAUDE_PROJECT_DIR}", root).Replace(skill.Fill(skill.Body))

	var text strings.Builder
	if skill.Dir != "" {
		fmt.Fprintf(&text, "This is the skill %s. The files that it names are in %s.\n\n", skill.Name, skill.Dir)
	}
	args, done := splitArguments(typed), 0
	args.fromOne = skill.CountsFromOne
	for _, command := range setup.CommandsIn(body) {
		output, err := k.run(ctx, state.Settings, skill, args.fill(command.Line, true))
		if err != nil {
			return "", err
		}
		text.WriteString(args.fill(body[done:command.Start], false) + output)
		done = command.End
	}
	text.WriteString(args.fill(body[done:], false))
	if typed != "" && !args.used {
		text.WriteString("\n\nARGUMENTS: " + typed)
	}
	return text.String(), nil
}

// run takes a skill's command through the hooks and the gate, as the model's own would go. What fails or is refused
// is said in the prompt, where the model can make up for it.
func (k *keeper) run(ctx context.Context, settings event.Settings, skill setup.Skill, command string) (output string, _ error) {
	notRun := func(why string) (string, error) {
		return fmt.Sprintf("[The command %q did not run. %s]", command, why), ctx.Err()
	}
	ws, err := k.Workspace(ctx)
	switch {
	case err != nil:
		return notRun(err.Error())
	case skill.CommandsDisabledBy != "":
		return notRun("Commands in skills are disabled by " + skill.CommandsDisabledBy + ".")
	case !skill.MayRun:
		return notRun("The user has not trusted it.")
	case settings.Tools != nil && !slices.Contains(settings.Tools, k.Shell.Name()):
		return notRun("This session has no shell.")
	}
	arguments, _ := json.Marshal(map[string]string{"command": command}) // strings cannot fail
	action, err := k.Shell.Plan(ws, string(arguments))
	if err != nil {
		return notRun(err.Error())
	}
	if k.Objection != nil {
		if why := k.Objection(ws, k.Shell, action.Access); why != "" {
			return notRun("As this kind of subagent, " + why)
		}
	}
	call := event.Call{ID: event.AsidePrefix + event.NewID(), Name: k.Shell.Name(), Arguments: string(arguments)}
	verdict, err := k.CheckCall(ctx, call, action.Access)
	if err != nil {
		return notRun(err.Error())
	} else if verdict.Refuse != "" {
		return notRun(verdict.Refuse)
	}
	judgeCall := func(ws toolbridge.Workspace) toolbridge.Ruling {
		if verdict.Ask != "" {
			return ws.Judge(call, action).Questioned(verdict.Ask)
		}
		return ws.Judge(call, action)
	}
	ruling := judgeCall(ws)
	judgeAnew := func(ctx context.Context) (toolbridge.Ruling, error) {
		ws, err := k.Workspace(ctx)
		if err == nil {
			ruling = judgeCall(ws)
		}
		return ruling, err
	}
	q := actor.Question{Caveat: action.Caveat, Mode: ruling.Mode, Always: ruling.Always}
	q.Display, q.Ruling = event.Display{Title: command, Kind: event.KindOther}, ruling.Ruling
	decide := actor.Asker(func(ctx context.Context, q actor.Question) actor.Answer {
		if ruling.Outcome == event.Asked {
			return k.Ask.Gated(judgeAnew)(ctx, q)
		}
		return actor.Answer{Allowed: ruling.Outcome == event.Allowed}
	})
	answer, err := decide.Confirm(ctx, k.Log, q, func() error {
		if err := k.Log.Commit(ctx); err != nil { // the log must hold that it may have run
			return err
		}
		result, err := action.Run(ctx, func(string) {})
		output = strings.TrimSpace(event.PlainText(result.Content))
		return err
	})
	if err != nil {
		return notRun(err.Error())
	} else if !answer.Allowed {
		return notRun(ruling.Why)
	}
	return output, ctx.Err()
}
