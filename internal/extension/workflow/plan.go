package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/toolbridge"
)

// The gate is what keeps plan mode read-only. This file is the way in and out of it.

const (
	choiceRevise = "revise"
	choiceDrop   = "drop"
	carryOutPlan = "The plan is approved, and plan mode is over. Carry it out now; if it has several steps, put them in your task list first."
)

func (w *Workflows) planCommand(ctx context.Context, session actor.Session, f flow, arguments string) (string, error) {
	words := strings.Fields(arguments)
	if len(words) > 2 || !strings.EqualFold(words[0], "approve") {
		session.InTurn(func(ctx context.Context) error { return w.begin(ctx, f, flow{Kind: plan, Request: arguments}) })
		return arguments, w.SetMode(event.ModePlan)
	}
	state, err := session.State(ctx)
	mode := beforePlan(state.Settings)
	if len(words) == 2 {
		mode = event.Mode(words[1])
	}
	switch {
	case err != nil:
		return "", err
	case mode == event.ModePlan:
		return "", invalid("a plan cannot be carried out in plan mode; name another")
	case f.is(plan, active, ready) && f.Plan != "":
	case state.Settings.Mode != event.ModePlan:
		return "", invalid("no plan is waiting for approval")
	case !f.is(plan, active): // it stands in the chat alone
		f = flow{Kind: plan}
	}
	session.InTurn(func(ctx context.Context) error { return w.save(ctx, f, approved, "") })
	return carryOutPlan, w.SetMode(mode)
}

// beforePlan returns the mode that plan mode replaced, or the present one if that is another.
func beforePlan(settings event.Settings) event.Mode {
	if settings.Mode != event.ModePlan {
		return settings.Mode
	}
	return cmp.Or(settings.BeforePlan, event.ModeDefault)
}

// resumePlanning takes back the change of mode with the approval that brought it.
func (w *Workflows) resumePlanning(_ context.Context, _ actor.Moment, f flow) (goOn actor.Verdict, _ error) {
	if !f.is(plan, active, ready) {
		return goOn, nil
	}
	return goOn, w.SetMode(event.ModePlan)
}

// briefPlan goes by the mode, which the user can also set from the editor's picker.
func (w *Workflows) briefPlan(ctx context.Context, m actor.Moment, f flow) (actor.Verdict, error) {
	session, err := w.Log.State(ctx)
	if err != nil {
		return actor.Verdict{}, err
	}
	switch {
	case session.Settings.Mode == event.ModePlan && m.Tools.Has("submit_plan"):
		return w.tell(ctx, "plan mode", prompt("plan_mode")+" "+prompt("plan_submit"))
	case session.Settings.Mode == event.ModePlan:
		return w.tell(ctx, "plan mode", prompt("plan_mode")+" Give the plan as your reply; the user approves it with /plan approve.")
	case f.is(plan, active, ready):
		if err := w.save(ctx, f, closed, "You left plan mode."); err != nil {
			return actor.Verdict{}, err
		}
	}
	return w.tell(ctx, "plan mode", "")
}

type planArgs struct {
	Plan string `json:"plan" jsonschema:"maxLength=50000" jsonschema_description:"The whole plan, in Markdown."`
}

func (w *Workflows) submitPlan(ws toolbridge.Workspace, args planArgs) (toolbridge.Action, error) {
	document := strings.TrimSpace(args.Plan)
	if ws.Mode != event.ModePlan {
		return toolbridge.Action{}, errors.New("this is not plan mode, so no plan needs approval; go on with the work")
	} else if document == "" {
		return toolbridge.Action{}, errors.New("plan is empty")
	}
	proposal := event.CallProposed{Call: ws.Caller.Call, Title: "Carry out this plan?", Document: document}
	return attend(proposal.Display, func(ctx context.Context) (string, error) {
		f, err := w.load(ctx)
		if err == nil && !f.is(plan, active, ready) {
			err = w.begin(ctx, f, flow{Kind: plan})
			f = flow{Kind: plan}
		}
		f.Plan = document
		if err := cmp.Or(err, w.save(ctx, f, ready, "")); err != nil {
			return "", err
		}
		return w.offerPlan(ctx, f, proposal)
	}), nil
}

// offerPlan asks the user, and returns what the model is told.
func (w *Workflows) offerPlan(ctx context.Context, f flow, proposal event.CallProposed) (string, error) {
	session, err := w.Log.State(ctx)
	if err != nil {
		return "", err
	}
	q, before := actor.Question{CallProposed: proposal}, beforePlan(session.Settings)
	others := slices.DeleteFunc(slices.Clone(w.Modes), func(mode event.Mode) bool { return mode == before })
	for _, mode := range append([]event.Mode{before}, others...) {
		q.Choices = append(q.Choices, actor.Choice{ID: string(mode), Label: "Approve, in " + w.GetModeName(mode) + " mode", Allows: true})
	}
	q.Choices = append(q.Choices, actor.Choice{ID: choiceRevise, Label: "Revise"}, actor.Choice{ID: choiceDrop, Label: "Drop"})
	answer, err := w.Ask.Waiting(ctx, w.Log, q, 0)
	switch {
	case err != nil:
		return "", err
	case answer.Allowed:
		return carryOutPlan, cmp.Or(w.SetMode(cmp.Or(event.Mode(answer.Choice), before)), w.save(ctx, f, approved, ""))
	case answer.Choice == choiceDrop:
		return "The plan is dropped. End your turn.", w.drop(ctx, f)
	case answer.Choice != choiceRevise:
		return "The plan is saved, and not approved yet. End your turn without repeating it; the user can answer with /plan approve or /plan drop.", nil
	}
	proposal.Title = "Revise the plan"
	answer, err = w.Ask.Waiting(ctx, w.Log, actor.Question{CallProposed: proposal, Form: []actor.Field{{Text: "What should change in the plan?"}}}, 0)
	if changes := strings.Join(slices.Concat(answer.Values...), "\n"); changes != "" {
		return "Revise the plan and submit it again. The user says: " + changes, cmp.Or(err, w.save(ctx, f, active, ""))
	}
	return "The user wants the plan revised. Ask what should change, and end your turn.", cmp.Or(err, w.save(ctx, f, active, ""))
}

func keepPlan(_ context.Context, _ actor.Moment, f flow) (verdict actor.Verdict, _ error) {
	if f.is(plan, approved) && f.Plan != "" {
		verdict.Keep = []string{"The plan that the user has approved:\n" + f.Plan}
	} else if f.is(plan, active, ready) && f.Plan != "" {
		verdict.Keep = []string{"Your latest plan, which is not approved:\n" + f.Plan}
	}
	return verdict, nil
}
