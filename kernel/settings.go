package kernel

import (
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/sampler"
	"acpd/toolbridge"
)

// Change is a change to a session's [event.Settings]. A nil field stays as it is.
type Change struct {
	Mode         *event.Mode
	Model        *string
	ThoughtLevel *string
	ExtraDirs    *[]string
	Tools        *[]string
	SystemSuffix *string
}

// CheckChange returns an [Invalid] if a session in dir could not make the change c.
func (s *Service) CheckChange(dir string, c Change) error {
	if c.Mode != nil {
		if err := checkChoice("mode", string(*c.Mode), values(s.Modes())); err != nil {
			return err
		}
		if err := s.projects.checkModeEnabled(dir, *c.Mode); err != nil {
			return err
		}
	}
	if c.ThoughtLevel != nil {
		if err := checkChoice("thought level", *c.ThoughtLevel, append(sampler.ThoughtLevels(), "")); err != nil {
			return err
		}
	}
	if c.Model != nil {
		if err := s.projects.modelsAt(dir).checkName(*c.Model); err != nil {
			return err
		}
	}
	if c.ExtraDirs != nil {
		for _, dir := range *c.ExtraDirs {
			if !filepath.IsAbs(dir) {
				return invalid("an additional directory must be an absolute path, not %q", dir)
			}
		}
	}
	if c.Tools != nil {
		known := append(toolNames(s.stock().Tools), toolbridge.SearchName, toolbridge.UseName)
		for _, name := range *c.Tools {
			covered := slices.ContainsFunc(s.stock().Tools, func(tool toolbridge.Tool) bool { return tool.Covers(name) })
			if err := checkChoice("tool", name, known); err != nil && !covered {
				return err
			}
		}
	}
	return nil
}

// setMode is for a feature, which cannot name its session.
func (s *Service) setMode(session *session, mode event.Mode) error {
	change := Change{Mode: &mode}
	if err := s.CheckChange(session.realDir, change); err != nil {
		return err
	}
	_, err := session.actor.Configure(change.apply)()
	return err
}

func checkChoice(what, value string, known []string) error {
	if slices.Contains(known, value) {
		return nil
	}
	known = slices.DeleteFunc(slices.Clone(known), func(v string) bool { return v == "" })
	return invalid("there is no %s %.80q; choose from %s", what, value, strings.Join(known, ", "))
}

func values(choices []Choice) []string {
	out := make([]string, len(choices))
	for i, choice := range choices {
		out[i] = choice.Value
	}
	return out
}

// apply makes a change, and fits the thought level to the model. That is done
// here, not refused in check, as only here is it known which model that is.
func (s *Service) apply(c Change, settings *event.Settings) {
	c.apply(settings)
	if settings.ThoughtLevel != "" && (c.Model != nil || c.ThoughtLevel != nil) {
		settings.ThoughtLevel = fitLevel(settings.ThoughtLevel, s.levelsOf(settings.Model))
	}
}

func (c Change) apply(s *event.Settings) {
	if c.Mode != nil && *c.Mode != s.Mode {
		if s.BeforePlan = ""; *c.Mode == event.ModePlan {
			s.BeforePlan = s.Mode
		}
		s.Mode = *c.Mode
	}
	if c.Model != nil {
		s.Model = *c.Model
	}
	if c.ThoughtLevel != nil {
		s.ThoughtLevel = *c.ThoughtLevel
	}
	if c.ExtraDirs != nil {
		s.ExtraDirs = append([]string(nil), *c.ExtraDirs...) // nil if empty, as when read from the log
	}
	if c.Tools != nil {
		s.Tools = slices.Clone(*c.Tools)
	}
	if c.SystemSuffix != nil {
		s.SystemSuffix = strings.ToValidUTF8(*c.SystemSuffix, "\uFFFD")
	}
}
