// Package permissions is the user's side of the gate: "always allow", trust in a
// project's own settings, and /permissions. The gate itself is in toolbridge.
package permissions

import (
	"context"
	"fmt"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/rule"
	"acpd/internal/setup"
	"acpd/internal/tool/shell"
	"acpd/toolbridge"
)

// Host is what permissions need of their session.
type Host struct {
	Log    actor.Log
	Ask    actor.Asker
	Grants config.Grants
	// Answers is where trust is kept.
	Answers func() config.Grants
	// Project reads the settings anew, and Seen returns them as the turn or step has just read them.
	Project, Seen func() (*config.Project, error)
	// Reload reads the session's library anew.
	Reload    func() *setup.Library
	Workspace func(context.Context) (toolbridge.Workspace, error)
	Shell     *shell.Shell
	// Tools returns the names of all that there are.
	Tools func() []string
}

// Remembering returns the asker that stores the rules of an "always allow".
func Remembering(ask actor.Asker, log actor.Log, grants config.Grants) actor.Asker {
	return func(ctx context.Context, q actor.Question) actor.Answer {
		answer := ask(ctx, q)
		if answer.Allowed && answer.Always && len(q.Always) > 0 {
			if err := grants.Add(ctx, rule.Allow, q.Always...); err != nil {
				_ = log.Record(ctx, event.Notice{Text: "The call is allowed, but its rule could not be saved: " + err.Error()}) // the call's own events meet the same disk
			}
		}
		return answer
	}
}

type keeper struct {
	Host
	// told holds what this session has said or asked already. Only turns touch it.
	told map[string]bool
	// stepping is for subagents, which take steps beside each other and their parent's calls.
	stepping sync.Mutex
}

// Feature returns the commands, and what is said and asked as a turn begins.
func Feature(host Host) (_ actor.Feature, forSubagents actor.Interceptor) {
	k := &keeper{Host: host, told: map[string]bool{}}
	watch := actor.Interceptor{Name: "reading the project's settings", At: actor.AfterSettings, Run: k.watchTrust}
	return actor.Feature{
		Interceptors: []actor.Interceptor{
			{Name: "reading the project's settings", At: actor.BeforeTurn, Run: k.beforeTurn},
			watch,
			{Name: "describing the sandbox", At: actor.BeforeStep, Run: k.describeSandbox},
		},
		MoreCommands: k.beforeLookup,
		SlashCommands: []actor.SlashCommand{
			{Name: "permissions", Hint: "[allow rule | ask rule | deny rule | forget rule | test command]", Kind: actor.Immediate,
				Description: "Show the rules and why calls were decided as they were, or change this project's rules", Run: k.command},
			{Name: "trust", Hint: "[revoke]", Description: "Trust this project's own files, or stop trusting them", Run: k.trustCommand},
		},
	}, watch
}

// ForSubagent leaves the warnings and the question of trust to the session that the user works in, whose Feature returned watch.
func ForSubagent(host Host, watch actor.Interceptor) actor.Feature {
	k := &keeper{Host: host}
	return actor.Feature{Interceptors: []actor.Interceptor{watch, {Name: "describing the sandbox", At: actor.BeforeStep, Run: k.describeSandbox}}}
}

func (k *keeper) beforeTurn(ctx context.Context, _ actor.Moment) (goOn actor.Verdict, _ error) {
	library, err := k.settleTrust(ctx)
	if err != nil {
		return goOn, err
	}
	var warnings []string
	for _, item := range library.Items {
		if item.Faulty {
			warnings = append(warnings, item.Warning())
		}
	}
	project, err := k.Seen()
	if err != nil {
		return goOn, k.warn(ctx, append(warnings, fmt.Sprintf("No tool can run until this is mended, as it may hold permission rules: %v.", err))...)
	}
	for _, key := range project.UnknownKeys {
		warnings = append(warnings, key.Error()+".")
	}
	tools := k.Tools()
	for _, r := range project.Rules {
		if flaw := r.Flaw(tools); flaw != "" && (!r.Foreign || r.Effect != rule.Allow && !r.IsForMissingTool()) {
			warnings = append(warnings, fmt.Sprintf("The rule %s (%s) has no effect: %s.", r.Text, r.Source, flaw))
		}
	}
	return goOn, k.warn(ctx, warnings...)
}

func (k *keeper) describeSandbox(ctx context.Context, _ actor.Moment) (goOn actor.Verdict, _ error) {
	session, err := k.Log.State(ctx)
	if err != nil {
		return goOn, err
	}
	note := event.Context{Topic: "the sandbox"}
	if session.Settings.Mode == event.ModeAuto {
		ws, err := k.Workspace(ctx)
		if err != nil {
			return goOn, nil // no command can run, and each call says why
		}
		note.Text = k.Shell.Protection(ws)
	}
	return goOn, k.Log.Record(ctx, note)
}

// warn gives each warning once.
func (k *keeper) warn(ctx context.Context, warnings ...string) error {
	var notices []event.Body
	for _, text := range warnings {
		if k.first(text) {
			notices = append(notices, event.Notice{Text: text})
		}
	}
	return k.Log.Record(ctx, notices...)
}

func (k *keeper) first(what string) bool {
	told := k.told[what]
	k.told[what] = true
	return !told
}
