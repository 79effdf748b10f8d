package kernel

import (
	"fmt"
	"slices"

	"acpd/event"
	"acpd/internal/setup"
	"acpd/toolbridge"
)

func getLimits(policy *setup.Policy) toolbridge.Limits {
	if policy == nil { // the settings are broken, so no tool runs
		return toolbridge.Limits{}
	}
	return toolbridge.Limits{DisabledModes: policy.DisabledModes, ReadBoundarySource: policy.ReadBoundarySource, WriteBoundarySource: policy.WriteBoundarySource}
}

// readLimits returns the limits in force in dir.
func (p *projects) readLimits(dir string) toolbridge.Limits {
	policy, _ := p.policy(dir) // the next turn reports a broken file
	return getLimits(policy)
}

// ListAvailableModes returns the modes that no setting disables in dir, and always the mode current.
func (s *Service) ListAvailableModes(dir string, current event.Mode) []Choice {
	disabled := s.projects.readLimits(dir).DisabledModes
	return slices.DeleteFunc(s.Modes(), func(choice Choice) bool {
		return choice.Value != string(current) && disabled[event.Mode(choice.Value)] != ""
	})
}

// checkModeEnabled returns an [Invalid] if a setting disables mode in dir.
func (p *projects) checkModeEnabled(dir string, mode event.Mode) error {
	if mode == event.ModeDefault || mode == event.ModePlan {
		return nil
	}
	if source := p.readLimits(dir).DisabledModes[mode]; source != "" {
		return invalid("the mode %s is disabled by %s", mode, source)
	}
	return nil
}

// resetDisabledModes replaces the modes of a stored session that limits disable, and returns a warning if its current one was.
func resetDisabledModes(settings *event.Settings, limits toolbridge.Limits) (warnings []string) {
	if source := limits.DisabledModes[settings.Mode]; source != "" {
		warnings = []string{fmt.Sprintf("The mode %s is disabled by %s, so the session is in the mode default.", settings.Mode, source)}
	}
	settings.Mode, settings.BeforePlan = limits.GetEffectiveMode(settings.Mode), limits.GetEffectiveMode(settings.BeforePlan)
	return warnings
}

// filterClientServers returns the requested MCP servers that no setting forbids, and a warning for each of the others.
func (p *projects) filterClientServers(s *session, requested []MCPServer) (allowed []MCPServer, warnings []string) {
	for _, server := range requested {
		server.Origin = setup.Origin{Scope: setup.Client}
		if reason := p.library(s).FindServerRestriction(server); reason != "" {
			warnings = append(warnings, fmt.Sprintf("The server %s is skipped: %s.", server.Name, reason))
		} else {
			allowed = append(allowed, server)
		}
	}
	return allowed, warnings
}
