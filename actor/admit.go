package actor

import (
	"cmp"
	"context"
	"strings"

	"acpd/event"
	"acpd/internal/guard"
	"acpd/toolbridge"
)

const (
	userRefused = "The user refused this call, so it did not run. " + noDetour
	noDetour    = "Do not reach the same end another way; change course, or ask what they want."
)

// admit shows a call to the user, and decides whether it may run: first the
// interceptors, then the gate, then the user. It ends a call that may not.
func (t *turn) admit(ctx context.Context, c *call) (admitted bool, err error) {
	if standing, err := t.judge(ctx, c); !standing {
		return false, err
	}
	if c.ruling.Outcome == event.Asked {
		if standing, err := t.consult(ctx, c, BeforeQuestion); !standing {
			return false, err
		}
	}
	switch c.ruling.Outcome {
	case event.Allowed:
		err = t.History.Record(ctx, c.proposal())
		return err == nil, err
	case event.Asked:
		return t.askUser(ctx, c)
	}
	return false, t.History.Record(ctx, c.proposal(), c.refusal(denial(c.ruling)))
}

func denial(r toolbridge.Ruling) string {
	return "This call did not run. " + r.Why + " " + cmp.Or(r.Instead, noDetour)
}

// judge has the gate rule on a call, and reports whether that is still standing once the interceptors have seen it.
func (t *turn) judge(ctx context.Context, c *call) (standing bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if c.planErr != nil {
		return false, t.turnAway(ctx, c, c.planErr.Error())
	}
	state, err := t.History.State(ctx)
	if err != nil {
		return false, err
	}
	c.workspace.Mode = state.Settings.Mode // which may have changed while the call waited for others
	c.ruling = c.workspace.Judge(c.Call, c.Action)
	if err := c.checkPlaceholders(); err != nil {
		return false, t.turnAway(ctx, c, "This call did not run: "+err.Error()+".")
	}
	return t.consult(ctx, c, BeforeCall)
}

// consult does with a call what the interceptors of a point say.
func (t *turn) consult(ctx context.Context, c *call, point Point) (standing bool, err error) {
	verdict, err := t.intercept(ctx, c.moment(point))
	c.doubt = cmp.Or(c.doubt, verdict.Ask)
	switch {
	case err != nil:
		return false, err
	case verdict.Refuse != "":
		return false, cmp.Or(t.turnAway(ctx, c, verdict.Refuse), verdict.halted())
	case verdict.Rewrite != "" && c.rewritten && point == BeforeCall:
		return false, t.turnAway(ctx, c, "This call did not run, as its arguments were rewritten again and again.")
	case verdict.Rewrite != "":
		c.Arguments = verdict.Rewrite
		anew := t.plan(ctx, c.Call)
		anew.rewritten, anew.doubt = true, c.doubt
		*c = *anew
		if standing, err := t.judge(ctx, c); !standing {
			return false, err
		}
	}
	if c.doubt != "" {
		c.ruling = c.ruling.Questioned(c.doubt)
	} else if verdict.Allow != "" {
		c.ruling = c.ruling.Waived(verdict.Allow)
	}
	return true, nil
}

func (t *turn) askUser(ctx context.Context, c *call) (allowed bool, err error) {
	if elsewhere := c.workspace.Detours(c.Action); len(elsewhere) > 0 {
		c.Title += " (which leads to " + strings.Join(elsewhere, ", ") + ")"
	}
	diffs, previewErr := c.preview(ctx)
	if err := ctx.Err(); err != nil {
		return false, err
	}
	// What a preview finds in a file that itself needs consent is for the
	// user's eyes alone: it goes neither to the model nor into the log.
	if !c.workspace.Discloses(c.Action) {
		if previewErr != nil { // bound to fail, so not worth a question
			return false, t.turnAway(ctx, c, c.workspace.NewRedactor(nil).Redact(previewErr.Error()))
		}
		if c.Diffs = diffs; len(diffs) > 0 {
			c.Diffs = redactDiffs(c.workspace.NewRedactor(nil), diffs)
		}
	}
	if err := t.History.Record(ctx, c.proposal()); err != nil {
		return false, err
	}

	question := Question{CallProposed: c.proposal(), Caveat: c.Caveat, Mode: c.ruling.Mode, Always: c.ruling.Always}
	if question.Diffs = diffs; c.doubt != "" {
		question.Caveat = strings.TrimPrefix(c.Caveat+", although "+c.doubt, ", ")
	}
	ask := t.Ask.Gated(func(ctx context.Context) (toolbridge.Ruling, error) { return t.judgeAnew(ctx, c) })
	answer, err := ask.Waiting(ctx, t.History, question, 0)
	if answer.Allowed || err != nil {
		return err == nil, err
	}
	return false, t.History.Record(ctx, c.refusal(cmp.Or(answer.Reason, userRefused)))
}

func (t *turn) judgeAnew(ctx context.Context, c *call) (toolbridge.Ruling, error) {
	workspace, err := t.Workspace(ctx)
	if err != nil {
		return toolbridge.Ruling{}, err
	}
	ruling := workspace.Judge(c.Call, c.Action)
	if c.doubt != "" {
		ruling = ruling.Questioned(c.doubt)
	}
	return ruling, nil
}

func (c *call) refusal(why string) event.CallEnded {
	return event.CallEnded{Call: c.ID, Result: event.Failure(why), Refused: true}
}

// turnAway shows a call, and ends it at once.
func (t *turn) turnAway(ctx context.Context, c *call, why string) error {
	c.ruling = toolbridge.Ruling{} // which never took effect
	return t.History.Record(ctx, c.proposal(), event.CallEnded{Call: c.ID, Result: event.Failure(why)})
}

func (c *call) proposal() event.CallProposed {
	proposed := event.CallProposed{Call: c.ID, Display: c.Display, Ruling: c.ruling.Ruling}
	if c.rewritten {
		proposed.Arguments = c.Arguments
	}
	return proposed
}

func (c *call) preview(ctx context.Context) ([]event.Diff, error) {
	if c.Preview == nil {
		return c.Diffs, nil
	}
	return guard.Get(ctx, c.Name, func() ([]event.Diff, error) { return c.Preview(ctx) })
}
