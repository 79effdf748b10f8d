package kernel

import (
	"slices"
	"strings"

	"acpd/event"
	"acpd/sampler"
)

// Choice is one value of a setting, for a picker.
type Choice struct {
	Value       string
	Name        string
	Description string
}

// Modes returns the permission modes.
func (*Service) Modes() []Choice {
	return []Choice{
		{string(event.ModeDefault), "Default", "Reads in the workspace are free; everything else asks"},
		{string(event.ModeAcceptEdits), "Accept edits", "Edits in the workspace are free too"},
		{string(event.ModeAuto), "Auto", "Edits and sandboxed commands are free too"},
		{string(event.ModePlan), "Plan", "Nothing can be changed until you approve a plan"},
		{string(event.ModeBypass), "Bypass permissions", "Nothing asks, unless a rule says so"},
	}
}

func (s *Service) getModeName(mode event.Mode) string {
	for _, choice := range s.Modes() {
		if choice.Value == string(mode) {
			return choice.Name
		}
	}
	return string(mode)
}

// Models returns the models of the connections that can be used, and always a
// session's current one. A [Change] may name any other model of a known connection.
func (s *Service) Models(current string) (choices []Choice) {
	for _, name := range s.models.Offer(current) {
		choices = append(choices, Choice{Value: name, Name: name})
	}
	return choices
}

// ThoughtLevels returns the reasoning efforts that a session's model takes, and
// always its current one. The empty value leaves it to the model.
func (s *Service) ThoughtLevels(settings event.Settings) []Choice {
	taken := s.levelsOf(settings.Model)
	if taken == nil {
		taken = []string{"low", "medium", "high"}
	}
	choices := []Choice{{"", "Default thinking", "As the model sees fit"}}
	for _, level := range sampler.ThoughtLevels() {
		if level == settings.ThoughtLevel || slices.Contains(taken, level) {
			name := strings.Replace(level, "xhigh", "extra high", 1)
			choices = append(choices, Choice{Value: level, Name: strings.ToUpper(name[:1]) + name[1:]})
		}
	}
	return choices
}

func (s *Service) levelsOf(model string) []string {
	if model == "" {
		model = s.DefaultModel()
	}
	return s.models.ThoughtLevels(model)
}

// fitLevel returns the nearest level that a model takes. It never turns thinking off unasked.
func fitLevel(level string, taken []string) string {
	if taken == nil || slices.Contains(taken, level) {
		return level
	}
	return sampler.NearestLevel(level, slices.DeleteFunc(slices.Clone(taken), func(other string) bool { return other == "none" }))
}
