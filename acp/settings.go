package acp

import (
	"cmp"
	"fmt"

	"acpd/event"
	"acpd/kernel"
)

// The session's config options. Each id is also ACP's category for it.
const (
	optionMode    = "mode"
	optionModel   = "model"
	optionThought = "thought_level"
)

// defaultLevel stands for the empty thought level, which a picker cannot show.
const defaultLevel = "default"

type modeState struct {
	CurrentModeID  event.Mode `json:"currentModeId"`
	AvailableModes []mode     `json:"availableModes"`
}

type mode struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

func (c *connection) modeState(dir string, settings event.Settings) modeState {
	state := modeState{CurrentModeID: settings.Mode}
	for _, m := range c.service.ListAvailableModes(dir, settings.Mode) {
		state.AvailableModes = append(state.AvailableModes, mode{m.Value, m.Name, m.Description})
	}
	return state
}

type configOption struct {
	ID           string         `json:"id"`
	Name         string         `json:"name"`
	Category     string         `json:"category"`
	Type         string         `json:"type"`
	CurrentValue string         `json:"currentValue"`
	Options      []selectOption `json:"options"`
}

type selectOption struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

func (c *connection) configOptions(dir string, settings event.Settings) []configOption {
	options := []configOption{picker(optionMode, "Mode", string(settings.Mode), c.service.ListAvailableModes(dir, settings.Mode))}
	model := settings.Model
	if model == "" {
		model = c.service.DefaultModel()
	}
	if models := c.service.Models(model); len(models) > 0 {
		if model == "" {
			models = append([]kernel.Choice{{Name: "No model yet"}}, models...)
		}
		options = append(options, picker(optionModel, "Model", model, models))
	}
	return append(options, picker(optionThought, "Thinking", settings.ThoughtLevel, c.service.ThoughtLevels(settings)))
}

func picker(id, name, current string, choices []kernel.Choice) configOption {
	option := configOption{ID: id, Name: name, Category: id, Type: "select", CurrentValue: cmp.Or(current, defaultLevel)}
	for _, choice := range choices {
		option.Options = append(option.Options, selectOption{cmp.Or(choice.Value, defaultLevel), choice.Name, choice.Description})
	}
	return option
}

type setModeParams struct {
	sessionParams
	ModeID event.Mode `json:"modeId" jsonschema:"required"`
}

func (c *connection) setMode(_ *request, p setModeParams) (finish[empty], error) {
	return configure(c, p.SessionID, kernel.Change{Mode: &p.ModeID}, func(event.Settings) empty { return empty{} })
}

type setConfigOptionParams struct {
	sessionParams
	ConfigID string `json:"configId" jsonschema:"required"`
	Value    string `json:"value" jsonschema:"required"`
}

type configOptionsResult struct {
	ConfigOptions []configOption `json:"configOptions"`
}

func (c *connection) setConfigOption(_ *request, p setConfigOptionParams) (finish[configOptionsResult], error) {
	f, err := c.feed(p.SessionID)
	if err != nil {
		return nil, err
	}
	change, err := withOption(kernel.Change{}, p.ConfigID, p.Value)
	if err != nil {
		return nil, err
	}
	return configure(c, p.SessionID, change, func(now event.Settings) configOptionsResult { return configOptionsResult{c.configOptions(f.dir, now)} })
}

// withOption returns change with the config option configID set to value. The kernel validates value.
func withOption(change kernel.Change, configID, value string) (kernel.Change, error) {
	switch {
	case value == "":
		return change, badParams("value is required")
	case configID == optionMode:
		change.Mode = new(event.Mode(value))
	case configID == optionModel:
		change.Model = &value
	case configID == optionThought && value == defaultLevel:
		change.ThoughtLevel = new("")
	case configID == optionThought:
		change.ThoughtLevel = &value
	default:
		return change, badParams(fmt.Sprintf("there is no option %.80q; choose from %s, %s, %s", configID, optionMode, optionModel, optionThought))
	}
	return change, nil
}

// configure makes a change before the next request is read, and answers after the updates that report it.
func configure[R any](c *connection, id string, change kernel.Change, result func(event.Settings) R) (finish[R], error) {
	f, err := c.feed(id)
	if err != nil {
		return nil, err
	}
	wait, err := c.service.Configure(id, change)
	if err != nil {
		return nil, err
	}
	return func() (R, error) {
		state, err := wait()
		f.flush()
		return result(state.Settings), err
	}, nil
}
