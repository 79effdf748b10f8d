package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/tasks"
	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

const (
	specDir       = "specs"
	specFile      = "spec.md"
	tasksFile     = "tasks.md"
	checklistFile = "checklist.md"
	carryOutSpec  = "The spec is approved. Read spec.md again, as the user may have edited it, and carry it out. Your task list is now:\n"
)

func isSpecName(name string) bool {
	return name != "" && len(name) <= 60 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func (f flow) path(ws toolbridge.Workspace, file string) string {
	return filepath.Join(ws.Dir, specDir, f.Name, file)
}

func (w *Workflows) specCommand(ctx context.Context, session actor.Session, f flow, arguments string) (string, error) {
	ws, err := w.Workspace(ctx)
	switch {
	case err != nil:
		return "", err
	case ws.Mode == event.ModePlan:
		return "", invalid("a spec is written to files, which plan mode forbids; pick another mode first")
	case !strings.EqualFold(arguments, "approve"):
		session.InTurn(func(ctx context.Context) error { return w.begin(ctx, f, flow{Kind: spec, Request: arguments}) })
		return arguments, nil
	case !f.is(spec, active, ready) || f.Name == "":
		return "", invalid("no spec is waiting for approval")
	}
	news, approve, err := w.approval(ctx, ws, f)
	session.InTurn(approve)
	return news, err
}

// approval reads the files as they are now. It returns what the model is told, and how to fill the task list from them.
func (w *Workflows) approval(ctx context.Context, ws toolbridge.Workspace, f flow) (news string, approve func(context.Context) error, _ error) {
	list, err := w.readTasks(ctx, ws, f, tasks.List{})
	if err == nil && len(list.Tasks) == 0 {
		err = invalid("%s has no task; write each as - [ ] text", ws.Rel(f.path(ws, tasksFile)))
	}
	return carryOutSpec + strings.TrimSpace(list.String()), func(ctx context.Context) error {
		return cmp.Or(list.Save(ctx, w.Log), w.save(ctx, f, approved, ""))
	}, err
}

func (w *Workflows) briefSpec(ctx context.Context, m actor.Moment, f flow) (actor.Verdict, error) {
	switch {
	case f.is(spec, active, ready) && !m.Tools.Has("submit_spec"):
		return w.giveUp(ctx, f, "This model is not offered submit_spec.")
	case f.is(spec, active, ready):
		return w.tell(ctx, "the spec", prompt("spec_draft"))
	case f.is(spec, approved):
		if err := w.followFiles(ctx, f); err != nil {
			return actor.Verdict{}, err
		}
		return w.tell(ctx, "the spec", strings.ReplaceAll(prompt("spec_work"), "FOLDER", specDir+"/"+f.Name))
	}
	return w.tell(ctx, "the spec", "")
}

// holdForSpec lets nothing but the spec's own files change until it is approved.
func (w *Workflows) holdForSpec(ctx context.Context, m actor.Moment, f flow) (actor.Verdict, error) {
	if !f.is(spec, active, ready) || m.Ruling.Harmless || m.Call.Name == "submit_spec" {
		return actor.Verdict{}, nil
	}
	session, err := w.Log.State(ctx)
	elsewhere := func(a toolbridge.Access) bool {
		return a.Verb != toolbridge.Write || filepath.Dir(a.Target) != filepath.Join(session.Dir, specDir, f.Name)
	}
	if f.Name != "" && len(m.Access) > 0 && !slices.ContainsFunc(m.Access, elsewhere) {
		return actor.Verdict{}, err
	}
	return actor.Verdict{Refuse: "This call did not run: nothing but the spec may change until the user approves it, with /spec approve, or ends it, with /spec drop."}, err
}

type specArgs struct {
	Name      string   `json:"name" jsonschema_description:"The folder's name, in small letters, digits and hyphens."`
	Spec      string   `json:"spec,omitempty" jsonschema_description:"Markdown: the purpose, the behaviour, the design, and what is left out."`
	Tasks     []string `json:"tasks,omitempty" jsonschema:"maxItems=70" jsonschema_description:"The steps of the work, in order."`
	Checklist []string `json:"checklist,omitempty" jsonschema:"maxItems=30" jsonschema_description:"What must be shown to hold at the end."`
}

// texts returns the files that the arguments give, by name.
func (a specArgs) texts() map[string]string {
	texts := map[string]string{specFile: strings.TrimSpace(a.Spec), tasksFile: boxes("Tasks", a.Tasks), checklistFile: boxes("Checklist", a.Checklist)}
	maps.DeleteFunc(texts, func(_, text string) bool { return text == "" })
	return texts
}

func (w *Workflows) submitSpec(ws toolbridge.Workspace, args specArgs) (toolbridge.Action, error) {
	f, err := w.load(context.Background())
	texts := args.texts()
	switch {
	case err != nil || !f.is(spec, active, ready):
		return toolbridge.Action{}, cmp.Or(err, errors.New("no spec is being drafted; the user starts one with /spec"))
	case !isSpecName(args.Name):
		return toolbridge.Action{}, errors.New("name must be 1 to 60 small letters, digits and hyphens")
	case f.Name != "" && f.Name != args.Name:
		return toolbridge.Action{}, fmt.Errorf("this spec is named %s already", f.Name)
	case f.Name == "" && len(texts) < 3:
		return toolbridge.Action{}, errors.New("a new spec needs all of spec, tasks and checklist")
	}
	f.Name = args.Name
	action := toolbridge.Action{
		Title: "Write the spec " + specDir + "/" + f.Name, Kind: event.KindEdit, Locations: []event.Location{{Path: f.path(ws, specFile)}},
		Access:    []toolbridge.Access{{Verb: toolbridge.Attend}},
		Requested: true,
		Run:       func(ctx context.Context, _ func(string)) (event.Result, error) { return w.writeSpec(ctx, ws, f, texts) },
	}
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		action.Access = append(action.Access, toolbridge.Access{Verb: toolbridge.Write, Target: f.path(ws, file)})
	}
	return action, nil
}

// writeSpec replaces only files that are as acpd wrote them.
func (w *Workflows) writeSpec(ctx context.Context, ws toolbridge.Workspace, f flow, texts map[string]string) (result event.Result, _ error) {
	var changes []textfile.Change
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		file, err := w.files.Open(ctx, ws, f.path(ws, name))
		switch {
		case err != nil:
			return result, err
		case file.Exists && f.Written == nil:
			return result, fmt.Errorf("%s exists already; pick another name", file.Name)
		case file.Exists && f.Written[name] != fmt.Sprintf("%x", file.Version()):
			return result, fmt.Errorf("%s has been edited since you wrote it. Read it, make your changes with an edit, and submit again without that part", file.Name)
		}
		change, err := file.Rewrite(texts[name] + "\n")
		if err != nil {
			return result, err
		}
		changes = append(changes, change)
	}
	made, err := w.files.SaveAll(ctx, changes)
	if err != nil {
		return result, err
	}
	written := map[string]string{}
	maps.Copy(written, f.Written)
	for _, change := range made {
		written[filepath.Base(change.After.Path)] = fmt.Sprintf("%x", change.After.Version())
		result.Diffs = append(result.Diffs, change.Diffs()...)
	}
	f.Written, result.Content = written, []event.Content{event.Text("The spec is written.")}
	return result, w.save(ctx, f, ready, "")
}

// offerSpec asks once the call has ended, so that what the user edits meanwhile is not taken for its work.
func (w *Workflows) offerSpec(ctx context.Context, m actor.Moment, f flow) (goOn actor.Verdict, _ error) {
	if m.Call.Name != "submit_spec" || m.Result.Failed || !f.is(spec, ready) {
		return goOn, nil
	}
	q := actor.Question{Choices: []actor.Choice{{ID: "approve", Label: "Approve", Allows: true}, {ID: choiceRevise, Label: "Revise"}, {ID: choiceDrop, Label: "Drop"}},
		Title: "Carry out the spec in " + specDir + "/" + f.Name + "? You can edit its files first.", Kind: event.KindOther}
	news := "The spec is not approved yet. End your turn; the user can say what to change, or answer with /spec approve or /spec drop."
	answer, err := w.Ask.Confirm(ctx, w.Log, q, func() error {
		ws, err := w.Workspace(ctx)
		if err != nil {
			return err
		}
		approvedNews, approve, err := w.approval(ctx, ws, f)
		if err != nil {
			return err
		}
		news = approvedNews
		return approve(ctx)
	})
	if err != nil {
		return goOn, err
	} else if answer.Choice == choiceDrop {
		return goOn, w.drop(ctx, f)
	}
	return goOn, w.Log.Record(ctx, event.Context{Text: news})
}
