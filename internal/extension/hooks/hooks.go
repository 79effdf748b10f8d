// Package hooks runs the user's own programs at the events of a session, under
// Claude Code's contract, so that a script written for that works unchanged.
//
// An interceptor turns a moment into an event (turn.go, call.go). The hooks that
// match it each get a payload, and run side by side (fire.go). What they print
// becomes answers (answer.go), and those a verdict.
//
// The traps:
//
//   - A guard knows only Claude Code's tools. A call that does their work in
//     another way must be shown to it as theirs (view.go).
//   - A hook that fails lets the session go on, as in Claude Code. So the user
//     has to be told, or a mistyped path is a guard that silently does nothing.
//   - A hook may change files, such as to format them, which a rewind must not
//     take for the user's work ([Host.Track]).
package hooks

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/setup"
	"acpd/internal/tool/shell"
)

// Host is what hooks need of their session.
type Host struct {
	Log actor.Log
	// Policy reads it anew, and Seen returns it as the turn or call has just read it.
	Policy, Seen func() (*setup.Policy, error)
	Shell        *shell.Shell
	OutputDir    func() string
	// Redact, if set, replaces known secrets in what a hook prints.
	Redact func(ctx context.Context, text string) string
	// Edited is what this turn's edits have named. A session shares it with its subagents.
	Edited *Paths
	// Family is shared likewise.
	Family *Family
	// Guard, if set, is bound to this session.
	Guard *Guard
	// Track runs work, and counts what that does to some files among the agent's changes.
	Track func(ctx context.Context, paths []string, work func()) error
	// Watch, if set, is called as an event's hooks start. What it returns, unless nil, is told of each of their runs.
	Watch func() func(Run)
	// Agent and Top are set for a subagent: its kind, and the session that the user works in.
	Agent string
	Top   actor.Log
}

// Family lets what a subagent's hooks leave running outlive it, as the work of the session that the user works in.
type Family struct{ top *session }

// session runs one session's hooks.
type session struct {
	Host
	// policy is read for each turn, call and compaction, so the other events cost nothing unless they have hooks.
	policy     atomic.Pointer[setup.Policy]
	background *background
	transcript transcript
	notifier   notifier

	// Only turns and commands touch these, which never overlap.
	log       *zerolog.Logger
	source    string            // how the session started; "" until it has
	greetings map[string]string // what each hook said then, by its key
	continued int               // how often hooks have kept this turn going
	rewriter  string            // the key of the hook that rewrote the call in hand
	typed     map[string]string // by a job's command, the line that has yet to be entered

	mu   sync.Mutex
	told map[string]bool // the failures that this turn has reported
	late []event.Body    // what came in the background, and waits for a step
}

// Feature does no I/O. Its interceptors must follow the one that asks for trust in a
// project, so that a hook counts from the very turn in which it is trusted.
func Feature(host Host) actor.Feature {
	s := &session{
		Host:      host,
		greetings: map[string]string{}, typed: map[string]string{}, told: map[string]bool{},
	}
	if host.Guard != nil {
		host.Guard.session = s
	}
	if host.Agent == "" {
		s.Family.top, s.background = s, newBackground()
	} else {
		s.background = s.Family.top.background
	}
	at := func(point actor.Point, run func(context.Context, actor.Moment) (actor.Verdict, error)) actor.Interceptor {
		return actor.Interceptor{Name: "running hooks", At: point, Run: run}
	}
	return actor.Feature{Close: s.close, Interceptors: []actor.Interceptor{
		{Name: "running hooks", At: actor.BeforeTurn, Run: s.beforeTurn, Screens: s.screens},
		at(actor.BeforeStep, s.deliverLate), at(actor.BeforeStop, s.beforeStop),
		at(actor.BeforeCall, s.beforeCall), at(actor.BeforeQuestion, s.beforeQuestion),
		at(actor.BeforeResult, s.beforeResult), at(actor.AfterCall, s.afterEdit),
		at(actor.BeforeCompaction, s.beforeCompaction), at(actor.AfterCompaction, s.afterCompaction),
	}}
}

// adopt keeps the last policy while a file is broken, which others tell the user.
func (s *session) adopt(policy *setup.Policy, err error) error {
	if err == nil {
		s.policy.Store(policy)
	}
	return err
}

// due returns the hooks to run at an event. If there are any, it looks again: a project may have lost its trust, as when a script has changed.
func (s *session) due(name string) []hook {
	if len(s.hooksAt(name)) > 0 && s.adopt(s.Policy()) != nil {
		return slices.DeleteFunc(s.hooksAt(name), func(h hook) bool { return h.Scope == setup.Project })
	}
	return s.hooksAt(name)
}

// hooksAt reads no file.
func (s *session) hooksAt(name string) (hooks []hook) {
	policy := s.policy.Load()
	if policy == nil {
		return nil
	}
	for _, h := range policy.Hooks {
		if h.Event == name {
			hooks = append(hooks, hook{h, policy.HookEnv})
		}
	}
	return hooks
}
