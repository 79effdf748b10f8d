package tasks

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/toolbridge"
)

//go:embed update.md
var description string

// Mirror keeps files in step with the list. It returns their paths, if there are any now, and how to change them.
type Mirror func(toolbridge.Workspace) (paths []string, update func(ctx context.Context, before, after List) ([]event.Diff, error))

// Feature is the tool update_tasks and the command /tasks.
func Feature(log actor.Log, mirror Mirror) actor.Feature {
	plan := func(ws toolbridge.Workspace, list List) (toolbridge.Action, error) {
		return planUpdate(log, mirror, ws, list)
	}
	return actor.Feature{
		Tools:        []toolbridge.Tool{toolbridge.New("update_tasks", strings.TrimSpace(description), plan)},
		Interceptors: []actor.Interceptor{{Name: "tasks", At: actor.BeforeCompaction, Run: keep}},
		SlashCommands: []actor.SlashCommand{{Name: "tasks", Hint: "[clear]", Description: "Show or clear the task list", Kind: actor.Immediate, Run: func(ctx context.Context, session actor.Session, arguments string) (string, error) {
			return command(ctx, session, mirror, arguments)
		}}},
	}
}

func planUpdate(log actor.Log, mirror Mirror, ws toolbridge.Workspace, list List) (toolbridge.Action, error) {
	for i, task := range list.Tasks {
		list.Tasks[i].Text = OneLine(task.Text)
	}
	progress := fmt.Sprintf("%d of %d done", list.count(Completed), len(list.Tasks))
	action := toolbridge.Action{Title: "Tasks: " + progress, Access: []toolbridge.Access{{Verb: toolbridge.Attend}}, Requested: true}
	paths, update := mirror(ws)
	for _, path := range paths {
		action.Access = append(action.Access, toolbridge.Access{Verb: toolbridge.Write, Target: path})
	}
	action.Run = func(ctx context.Context, _ func(string)) (event.Result, error) {
		result := event.Result{Content: []event.Content{event.Text("The list is saved: " + progress + ".")}}
		before, err := Load(ctx, log)
		if err == nil && len(paths) > 0 {
			result.Diffs, err = update(ctx, before, list)
		}
		if err != nil {
			return event.Result{}, err
		}
		return result, list.Save(ctx, log)
	}
	return action, list.Check()
}

func keep(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
	list, err := Load(ctx, m.Log)
	if list.Open() == 0 {
		return actor.Verdict{}, err
	}
	return actor.Verdict{Keep: []string{"Your task list:\n" + list.String()}}, nil
}

func command(ctx context.Context, session actor.Session, mirror Mirror, arguments string) (string, error) {
	list, err := Load(ctx, session)
	switch {
	case err != nil:
		return "", err
	case arguments != "" && !strings.EqualFold(arguments, "clear"):
		return "", &actor.Invalid{Reason: "write /tasks, or /tasks clear"}
	case len(list.Tasks) == 0:
		return "There are no tasks.", nil
	case arguments == "":
		return list.markdown(), nil
	}
	if paths, _ := mirror(toolbridge.Workspace{}); len(paths) > 0 {
		return "", &actor.Invalid{Reason: "the list follows a spec; edit that spec's files, or use /spec drop"}
	}
	if err := (List{}).Save(ctx, session); err != nil {
		return "", err
	}
	return "The task list is cleared.", session.Record(ctx, event.Context{Text: "The user has cleared your task list."})
}
