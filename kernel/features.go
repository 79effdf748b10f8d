package kernel

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/extension/ask"
	"acpd/internal/extension/check"
	"acpd/internal/extension/environment"
	"acpd/internal/extension/jobs"
	"acpd/internal/extension/leaks"
	"acpd/internal/extension/permissions"
	"acpd/internal/extension/queue"
	"acpd/internal/extension/repeats"
	"acpd/internal/extension/spending"
	"acpd/internal/extension/status"
	"acpd/internal/extension/tasks"
	"acpd/internal/extension/title"
	"acpd/internal/extension/window"
	"acpd/internal/extension/workflow"
	"acpd/internal/setup"
	"acpd/internal/tool/browser"
	"acpd/internal/tool/files"
	"acpd/internal/tool/search"
	"acpd/internal/tool/shell"
	"acpd/internal/tool/web"
	"acpd/sampler"
	"acpd/toolbridge"
)

//go:embed system.md
var systemPrompt string

// outfitter makes the features of each session, from what all sessions share.
type outfitter struct {
	service  *Service
	options  Options
	projects *projects
	shell    *shell.Shell
	web      *web.Web
	browser  browser.Options
}

func (o *outfitter) parts(s *session) actor.Parts {
	s.trace = o.trace(s)
	s.feature = o.features(s)
	s.attachment.remembering = func(ask actor.Asker) actor.Asker {
		return permissions.Remembering(ask, s.history, o.projects.grants(s.realDir))
	}
	return actor.Parts{
		History: s.history,
		Route: func(ctx context.Context, model string) (sampler.Route, error) {
			route, err := o.projects.lookAnew(s).models.route(ctx, model)
			o.projects.catalog.AddKey("api_key", route.APIKey) // which api_key_command may have printed
			return route, err
		},
		Ask:       s.attachment.ask,
		Workspace: func(ctx context.Context) (toolbridge.Workspace, error) { return o.workspace(ctx, s) },
		System:    strings.TrimSpace(systemPrompt),
		Feature:   s.feature,
		Suits: func(model sampler.Route) func(toolbridge.Tool) bool {
			project, _ := o.projects.lastLook(s).project() // each call says what is broken
			return suits(model, cmp.Or(project, &config.Project{}), o.options.Tools)
		},
	}
}

// features lists all that a session gets, in the order in which its interceptors run.
// For a session that is never started it does no I/O, so that can stand for all, to name their tools and commands.
func (o *outfitter) features(s *session) (all actor.Feature) {
	service, log := o.service, s.history
	project := func() (*config.Project, error) { return o.projects.lookAnew(s).project() }
	workspace := func(ctx context.Context) (toolbridge.Workspace, error) { return o.projects.workspace(ctx, s) }
	workflows := workflow.New(workflow.Host{
		Log: log, Ask: s.attachment.ask, Workspace: workspace,
		Modes:       []event.Mode{event.ModeDefault, event.ModeAcceptEdits, event.ModeAuto},
		GetModeName: service.getModeName,
		SetMode:     func(mode event.Mode) error { return service.setMode(s, mode) },
	})
	chromium := browser.New(o.browser)
	return actor.Join(
		actor.Feature{Tools: slices.Concat(files.Tools(o.projects.getEditStateDir(), o.fileHistory(s)), search.Tools()), Interceptors: []actor.Interceptor{o.projects.looker(s)}},
		jobs.Feature(log, o.shell),
		actor.Feature{SlashCommands: []actor.SlashCommand{status.Command(), window.Context(), window.Compact(), queue.Command(), queue.Steer()}},
		o.watchingEdits(s, check.Host{Log: log, Project: project, Workspace: workspace, Shell: o.shell}),
		s.unlessSubagent(actor.Feature{SlashCommands: service.sessionCommands(), Interceptors: append(service.modelInterceptors(s),
			service.announcer(), s.attachment.warner(), title.Interceptor())}),
		actor.Feature{Interceptors: []actor.Interceptor{spending.Interceptor(s.top().history, o.spendingLimit(s.top())),
			environment.Interceptor(o.shell.Name), repeats.Interceptor(), leaks.Interceptor()}},
		s.permissions(permissions.Host{
			Log: log, Ask: s.attachment.ask, Grants: o.projects.grants(s.realDir), Project: project, Workspace: workspace,
			Seen:    func() (*config.Project, error) { return o.projects.lastLook(s).project() },
			Answers: func() config.Grants { return o.projects.loader.Answers(s.realDir) },
			Reload:  func() *setup.Library { return o.projects.reload(s) },
			Tools:   func() []string { return toolNames(all.Tools) },
			Shell:   o.shell,
		}),
		o.fromLibrary(s),
		o.hooks(s),
		s.unlessSubagent(actor.Feature{Interceptors: []actor.Interceptor{title.Interceptor()}}), // for a prompt that a hook had to pass first
		o.memory(s),
		o.mcp(s),
		o.subagents(s),
		s.unlessSubagent(tasks.Feature(log, workflows.Mirror), ask.Feature(log, s.attachment.ask), workflows.Feature()),
		actor.Feature{Tools: []toolbridge.Tool{o.web.Fetch(), o.web.Search()}},
		actor.Feature{Tools: chromium.Tools(), Close: chromium.Close},
		s.unlessSubagent(actor.Feature{Tools: service.canvases.Tools(s.realDir)}),
		actor.Feature{Tools: o.options.Tools, Interceptors: o.options.Interceptors, SlashCommands: o.options.SlashCommands},
		s.trace.Feature(), // last, so that a request which another refuses gets no span
	)
}

// spendingLimit is the flag's or else the file's, unless that of an automation's run is lower.
func (o *outfitter) spendingLimit(s *session) func() (spending.Limit, error) {
	return func() (spending.Limit, error) {
		limit, err := o.readSpendingLimit()
		if err != nil {
			return limit, err
		}
		if own := s.runLimit.Load(); own != nil && *own > 0 && (limit.Dollars == 0 || *own < limit.Dollars) {
			limit = spending.Limit{Dollars: *own, Setting: "the automation's cost limit"}
		}
		return limit, nil
	}
}

// readSpendingLimit returns --max-cost, or else max_cost from config.toml.
func (o *outfitter) readSpendingLimit() (spending.Limit, error) {
	if o.options.MaxCost != 0 {
		return spending.Limit{Dollars: o.options.MaxCost, Setting: "--max-cost"}, nil
	}
	settings, err := o.service.models.Settings()
	if err != nil {
		return spending.Limit{}, err
	}
	return spending.Limit{Dollars: settings.MaxCost, Setting: "max_cost in config.toml"}, nil
}

// watchingEdits is the check command and the checkpoints. A subagent's edits count as those of the user's session.
func (o *outfitter) watchingEdits(s *session, host check.Host) actor.Feature {
	switch checkpoints := o.service.checkpoints; {
	case s.parent == nil:
		s.checker = &check.Checker{Host: host}
		return actor.Feature{Interceptors: append(s.checker.Interceptors(), checkpoints.Interceptors()...), SlashCommands: checkpoints.Commands()}
	case s.agent.ReadOnly: // so its commands need not wait for snapshots
		return actor.Feature{}
	}
	return actor.Feature{Interceptors: append(s.top().checker.ForSubagent(), s.guest.Interceptors()...)}
}

// unlessSubagent is for the features that deal with the user, or change the mode.
func (s *session) unlessSubagent(features ...actor.Feature) actor.Feature {
	if s.parent != nil {
		return actor.Feature{}
	}
	return actor.Join(features...)
}

func (s *session) permissions(host permissions.Host) (f actor.Feature) {
	if s.parent != nil {
		return permissions.ForSubagent(host, s.top().watchTrust)
	}
	f, s.watchTrust = permissions.Feature(host)
	return f
}
