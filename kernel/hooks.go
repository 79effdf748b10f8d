package kernel

import (
	"cmp"
	"context"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/checkpoint"
	"acpd/internal/extension/hooks"
	"acpd/internal/setup"
	"acpd/toolbridge"
)

func (o *outfitter) hooks(s *session) actor.Feature {
	if o.options.NoHooks {
		return actor.Feature{}
	}
	host := hooks.Host{
		Log: s.history, Shell: o.shell, Edited: &s.top().edited, Family: &s.top().hooked, Guard: &s.hookGuard,
		Policy:    func() (*setup.Policy, error) { return o.projects.lookAnew(s).current() },
		Seen:      func() (*setup.Policy, error) { return o.projects.lastLook(s).current() },
		OutputDir: func() string { return s.history.OutputDir() },
		Redact:    func(ctx context.Context, text string) string { return o.projects.redact(ctx, s, text) },
		Watch:     s.trace.WatchHooks,
		Track:     func(ctx context.Context, paths []string, work func()) error { return o.asAnEdit(ctx, s, paths, work) },
	}
	if s.parent != nil {
		host.Agent, host.Top = s.agent.Name, s.top().history
	}
	return hooks.Feature(host)
}

// asAnEdit has the checkpoints take work for a call that edits some files, so that a rewind undoes that too.
func (o *outfitter) asAnEdit(ctx context.Context, s *session, paths []string, work func()) error {
	m := actor.Moment{Log: s.history, Call: event.Call{ID: "hooks_" + event.NewID(), Name: checkpoint.HookCallName}}
	for _, path := range paths {
		m.Access = append(m.Access, toolbridge.Access{Verb: toolbridge.Write, Target: path})
	}
	recorders := o.service.checkpoints.Interceptors()
	if s.guest != nil {
		recorders = s.guest.Interceptors()
	}
	pass := func(ctx context.Context, point actor.Point) (failure error) {
		for _, i := range recorders {
			if m.Point = point; i.At == point {
				_, err := i.Run(ctx, m)
				failure = cmp.Or(failure, err)
			}
		}
		return failure
	}
	err := pass(ctx, actor.BeforeRun)
	work()
	return cmp.Or(err, pass(context.WithoutCancel(ctx), actor.AfterCall))
}
