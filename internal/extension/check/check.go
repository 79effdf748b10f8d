// Package check runs the project's check command after a step that edited
// files, and tells the model of the errors that are new.
//
// To know which are, it also runs the command before a turn's first edit.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/escape"
	"acpd/internal/tool/shell"
	"acpd/toolbridge"
)

const (
	defaultSeconds = 30
	// maxFailures ends the checks for a turn, so that a command that always hangs costs little.
	maxFailures = 2
	// notFound is a shell's exit code for a program that it lacks.
	notFound = 127
)

// Host is what the check needs of its session.
type Host struct {
	Log       actor.Log
	Project   func() (*config.Project, error)
	Workspace func(context.Context) (toolbridge.Workspace, error)
	Shell     *shell.Shell
}

// Checker watches one session, and its subagents.
type Checker struct {
	Host
	// mu is for subagents, which edit beside each other.
	mu sync.Mutex
	knowledge
}

// knowledge is of the running turn.
type knowledge struct {
	begun, edited bool
	failures      int
	last          outcome
	reported      bool // the model knows of errors
}

// Interceptors are for the session itself.
func (c *Checker) Interceptors() []actor.Interceptor {
	return append(c.ForSubagent(),
		c.at(actor.BeforeTurn, func(context.Context, actor.Moment) error { c.knowledge = knowledge{}; return nil }),
		c.at(actor.BeforeStep, c.afterEdits))
}

// ForSubagent only notes edits. The parent checks them once its subagents have
// ended, as one of those would be told of what another has half done.
func (c *Checker) ForSubagent() []actor.Interceptor {
	return []actor.Interceptor{
		c.at(actor.BeforeRun, c.beforeEdit),
		c.at(actor.AfterCall, func(_ context.Context, m actor.Moment) error { c.edited = c.edited || !m.Result.Failed; return nil }),
	}
}

func (c *Checker) at(point actor.Point, run func(context.Context, actor.Moment) error) actor.Interceptor {
	return actor.Interceptor{Name: "the check command", At: point, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		if (point == actor.BeforeRun || point == actor.AfterCall) && !edits(m.Access) {
			return actor.Verdict{}, nil
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		return actor.Verdict{}, run(ctx, m)
	}}
}

// edits leaves out a call that writes only what it keeps for the session, such as a spec's ticks.
func edits(access []toolbridge.Access) bool {
	has := func(verb toolbridge.Verb) bool {
		return slices.ContainsFunc(access, func(a toolbridge.Access) bool { return a.Verb == verb })
	}
	return has(toolbridge.Write) && !has(toolbridge.Attend)
}

func (c *Checker) beforeEdit(ctx context.Context, _ actor.Moment) (err error) {
	if !c.begun {
		c.last, _, err = c.run(ctx, c.Log, "Check before editing: ")
		c.begun = ctx.Err() == nil // or else another subagent's edit is still the first
	}
	return err
}

func (c *Checker) afterEdits(ctx context.Context, m actor.Moment) error {
	if !c.edited {
		return nil
	}
	c.edited = false
	now, command, err := c.run(ctx, m.Log, "Check: ")
	if err != nil || command == "" {
		return err
	}
	var news string
	switch found := now.since(c.last); {
	case now.failure != "":
		return m.Log.Record(ctx, event.Context{Text: fmt.Sprintf("Your edits are unchecked: the project's check, %q, %s.", command, now.failure)})
	case found != "" && c.last.failure != "":
		news, c.reported = "reports these errors, some of which may be older than your edits:\n"+escape.CodeBlock("", found), true
	case found != "":
		news, c.reported = "reports new errors after your edits:\n"+escape.CodeBlock("", found), true
	case now.exitCode != 0 && !c.reported: // a tool may stop at its first error
		first, _, _ := strings.Cut(now.since(outcome{}), "\n")
		news, c.reported = "fails as it did before your edits, which may hide new errors. It begins:\n"+escape.CodeBlock("", first), true
	case c.reported && now.exitCode == 0:
		news, c.reported = "passes now.", false
	}
	if c.last = now; news == "" {
		return nil
	}
	return m.Log.Record(ctx, event.Context{Text: fmt.Sprintf("The project's check, %q, %s", command, news)})
}

// run shows the check to the user as a call. The command that it returns is empty if there is none to run.
func (c *Checker) run(ctx context.Context, log actor.Log, title string) (o outcome, command string, _ error) {
	project, err := c.Project()
	if err != nil || project.Check.Command == "" || c.failures >= maxFailures {
		return o, "", nil // a broken file stops every call, which says so
	}
	ws, err := c.Workspace(ctx)
	if err != nil || ws.Mode == event.ModePlan {
		return o, "", err
	}
	settings := project.Check
	id := event.AsidePrefix + event.NewID()
	shown := event.CallProposed{Call: id, Title: title + settings.Command, Kind: event.KindOther}
	if err := log.Record(ctx, shown, event.CallStarted{Call: id}); err != nil {
		return o, "", err
	}
	seconds := cmp.Or(settings.TimeoutSeconds, defaultSeconds)
	limited, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
	defer cancel()
	ran, err := c.Shell.Check(limited, ws, cmp.Or(settings.Dir, ws.Dir), settings.Command)
	switch o.output, o.exitCode = ran.Output, ran.Code; {
	case ctx.Err() != nil:
		return o, "", ctx.Err() // the turn's end closes the call
	case limited.Err() != nil:
		o = outcome{failure: fmt.Sprintf("did not finish in %g s (check.timeout_seconds)", seconds)}
	case err != nil:
		o = outcome{failure: "could not run: " + err.Error()}
	case o.exitCode == notFound:
		o = outcome{failure: "could not run: " + clip(o.output)}
	}

	ended := []event.Body{event.CallEnded{Call: id, Result: o.result()}}
	if o.failure != "" {
		c.failures++
		ended = append(ended, event.Notice{Text: "The check command " + o.failure + "."})
	}
	return o, settings.Command, log.Record(ctx, ended...)
}
