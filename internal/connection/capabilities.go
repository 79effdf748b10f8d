package connection

import (
	"encoding/json"
	"slices"

	"acpd/sampler"
)

func (m *served) applyOllamaCapabilities(capabilities []string) {
	m.isUnusable = m.isUnusable || !slices.Contains(capabilities, "completion") || !slices.Contains(capabilities, "tools")
	m.Images = new(slices.Contains(capabilities, "vision"))
	if !slices.Contains(capabilities, "thinking") {
		m.ThoughtLevels = []string{}
	}
}

func (m *served) applyMistralCapabilities(document json.RawMessage) {
	var capabilities struct {
		Chat              *bool `json:"completion_chat"`
		Tools             *bool `json:"function_calling"`
		Vision, Reasoning *bool
	}
	if json.Unmarshal(document, &capabilities) != nil {
		return
	}
	isFalse := func(flag *bool) bool { return flag != nil && !*flag }
	m.Images = capabilities.Vision
	m.isUnusable = m.isUnusable || isFalse(capabilities.Chat) || isFalse(capabilities.Tools)
	if isFalse(capabilities.Reasoning) {
		m.ThoughtLevels = []string{}
	}
}

func (m *served) applyAnthropicCapabilities(document json.RawMessage) {
	type support struct{ Supported bool }
	var capabilities struct {
		ImageInput *support `json:"image_input"`
		Effort     struct{ Low, Medium, High, XHigh, Max support }
		Thinking   *struct {
			support
			Types struct{ Adaptive, Enabled support }
		}
	}
	if json.Unmarshal(document, &capabilities) != nil {
		return
	}
	if capabilities.ImageInput != nil {
		m.Images = &capabilities.ImageInput.Supported
	}
	switch thinking, effort := capabilities.Thinking, capabilities.Effort; {
	case thinking == nil:
	case thinking.Types.Adaptive.Supported:
		m.ThinkingForm = sampler.ThinkingAdaptive
		for level, s := range map[string]support{"low": effort.Low, "medium": effort.Medium, "high": effort.High, "xhigh": effort.XHigh, "max": effort.Max} {
			if s.Supported {
				m.ThoughtLevels = append(m.ThoughtLevels, level)
			}
		}
	case thinking.Types.Enabled.Supported: // the sampler derives a budget from the level
		m.ThinkingForm, m.ThoughtLevels = sampler.ThinkingBudget, []string{"low", "medium", "high"}
	case !thinking.Supported:
		m.ThoughtLevels = []string{}
	}
}
