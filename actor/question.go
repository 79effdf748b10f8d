package actor

import (
	"cmp"
	"context"
	"time"

	"acpd/event"
	"acpd/toolbridge"
)

// Asker puts a question to whoever is there, and returns once ctx ends.
type Asker func(context.Context, Question) Answer

// Question is for the user, about a call that they have been shown. It asks
// whether the call may run, unless it has Choices or a Form.
type Question struct {
	event.CallProposed
	// ID tells it from other questions about the same call. The kernel sets it.
	ID string
	// Caveat is what the user should know besides the title.
	Caveat string
	// Mode is the strictest mode that would not have asked, if there is one.
	Mode event.Mode
	// Always holds the rules that "always allow" would add. Without any, that is not offered.
	Always []string
	// Settled, if set, returns the answer if there is no longer any need to ask. It is for a question that has had to wait.
	Settled func(context.Context) (Answer, bool)

	// Choices must begin with the most conservative yes, and have the most conservative no before
	// any other no. Some clients are offered only those two.
	Choices []Choice
	Form    []Field
	// Visit, if set, says that the Choices "accept" and "decline" are about opening a URL, which the title shows too.
	Visit *Visit
}

// Visit is a web page that the user is asked to open.
type Visit struct{ URL, Message string }

// Choice is one way to answer.
type Choice struct {
	ID, Label string
	// Allows says that it is a kind of yes.
	Allows bool
}

// Field is one question of a form. Without a Schema, it may be answered in the user's own words.
type Field struct {
	Text     string
	Options  []string
	Multiple bool

	// Schema is the JSON Schema of the value, which is called Name. Where forms can be shown, it replaces the above.
	Schema   map[string]any
	Name     string
	Required bool
}

// Answer is the reply to a [Question]. The zero value refuses.
type Answer struct {
	Allowed bool
	Always  bool
	// Choice is the id of the one that was taken. It is empty if the question was dismissed.
	Choice string
	// Values holds what was chosen or written for each field of a form, as far as the user got.
	Values [][]string
	// Content holds the values of fields that were shown by their Schema. Choice is then accept or decline.
	Content map[string]any
	// NotifyCompleted, if not nil, tells the client that accepted a [Visit] that it is complete.
	NotifyCompleted func()
	// Abstains leaves the question to whoever else is asked, as when it was dismissed.
	Abstains bool
	// Unsupported, with Abstains, says that the client could not show the question.
	Unsupported bool
	// Reason tells the model why not, if no person answered.
	Reason string
}

// Gated has the gate judge a call anew when its question's turn comes, and again once
// the user has allowed it. The rules and the mode may change while a question waits.
func (ask Asker) Gated(judge func(context.Context) (toolbridge.Ruling, error)) Asker {
	settled := func(ctx context.Context) (Answer, bool) {
		ruling, err := judge(ctx)
		if err != nil {
			return Answer{Reason: "This call did not run, as the permission rules cannot be read: " + err.Error()}, true
		} else if ruling.Outcome == event.Denied {
			return Answer{Reason: denial(ruling)}, true
		}
		allowed := ruling.Outcome == event.Allowed
		return Answer{Allowed: allowed}, allowed
	}
	return func(ctx context.Context, q Question) Answer {
		q.Settled = settled
		answer := ask(ctx, q)
		if answer.Allowed {
			if now, ok := settled(ctx); ok && !now.Allowed {
				return now
			}
		}
		return answer
	}
}

// Waiting has the log say that the turn waits for the user while a call's question
// is open. If patience is not 0, the question is withdrawn after that long.
func (ask Asker) Waiting(ctx context.Context, log Log, q Question, patience time.Duration) (Answer, error) {
	if err := log.Record(ctx, event.PhaseChanged{Phase: event.PhaseUser}); err != nil {
		return Answer{}, err
	}
	open, withdraw := context.WithCancel(ctx)
	defer withdraw()
	if patience > 0 {
		defer time.AfterFunc(patience, withdraw).Stop()
	}
	answer := ask(open, q)
	if err := ctx.Err(); err != nil {
		return Answer{}, err
	}
	return answer, log.Record(ctx, event.PhaseChanged{Phase: event.PhaseTools})
}

// Confirm shows the user what acpd itself is about to do, as a tool's call is shown, and does it if they agree.
func (ask Asker) Confirm(ctx context.Context, log Log, q Question, do func() error) (Answer, error) {
	q.Call = event.AsidePrefix + event.NewID()
	if err := log.Record(ctx, q.CallProposed); err != nil {
		return Answer{}, err
	}
	answer := ask(ctx, q)
	err := ctx.Err()
	if answer.Allowed && err == nil {
		if err = log.Record(ctx, event.CallStarted{Call: q.Call}); err == nil {
			err = do()
		}
	}
	ended := event.CallEnded{Call: q.Call, Failed: !answer.Allowed || err != nil}
	return answer, cmp.Or(err, log.Record(ctx, ended))
}
