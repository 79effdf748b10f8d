package kernel

import (
	"context"

	"acpd/actor"
	"acpd/internal/extension/instructions"
	"acpd/internal/extension/skills"
	"acpd/internal/rule"
	"acpd/internal/setup"
	"acpd/toolbridge"
)

// fromLibrary makes the features that the user's rules and skills bring.
func (o *outfitter) fromLibrary(s *session) actor.Feature {
	library := func() *setup.Library { return o.projects.library(s) }
	host := skills.Host{
		Log: s.history, Ask: s.attachment.ask,
		Library: library, Reload: func() *setup.Library { return o.projects.reload(s) },
		Workspace: func(ctx context.Context) (toolbridge.Workspace, error) { return o.workspace(ctx, s) },
		Shell:     o.shell.Tool(nil),
		CheckCall: s.hookGuard.CheckCall,
		Grant:     func(rules rule.Set) { s.shelf.granted.Store(&rules) },
	}
	var usersOwn actor.Feature
	if s.agent != nil {
		host.Preloaded, host.Objection = s.agent.Skills, s.link.Objection
	} else {
		usersOwn.Interceptors = []actor.Interceptor{o.projects.modelFollower(s)}
		usersOwn.Tools = []toolbridge.Tool{instructions.Save(o.projects.home, library)}
		usersOwn.SlashCommands = []actor.SlashCommand{instructions.Init(), o.service.inspectCommand(s)}
	}
	touched := func(paths []string) ([]setup.Rule, []setup.Item) {
		return o.projects.loader.Touched(s.realDir, library(), paths)
	}
	return actor.Join(instructions.Feature(instructions.Host{Library: library, Touched: touched}), skills.Feature(host), usersOwn)
}
