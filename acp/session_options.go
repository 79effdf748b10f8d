package acp

import (
	"encoding/json"
	"fmt"

	"acpd/kernel"
)

type optionsParams struct {
	Cwd                   string   `json:"cwd" jsonschema:"required"`
	AdditionalDirectories []string `json:"additionalDirectories"`
	SessionID             string   `json:"sessionId"`
}

type optionsResult struct {
	Modes         modeState      `json:"modes"`
	ConfigOptions []configOption `json:"configOptions"`
}

func (c *connection) previewOptions(r *request, p optionsParams) (finish[optionsResult], error) {
	setup, err := c.parseSetup(setupParams{Cwd: p.Cwd, AdditionalDirectories: p.AdditionalDirectories})
	if err != nil {
		return nil, err
	}
	r.sessionID = p.SessionID
	return func() (optionsResult, error) {
		c.waitForLocalModel()
		settings, err := c.service.PreviewSettings(p.SessionID, setup)
		return optionsResult{c.modeState(setup.Dir, settings), c.configOptions(setup.Dir, settings)}, err
	}, nil
}

// initialOption is an entry of configOptions in a request that opens a session.
type initialOption struct {
	ConfigID string          `json:"configId" jsonschema:"required"`
	Type     string          `json:"type"`
	Value    json.RawMessage `json:"value" jsonschema:"required"`
}

// applyInitialOptions adds options to setup.Change. As ACP requires, it rejects
// a malformed or repeated entry, and ignores one with an unknown id, type or value.
func (c *connection) applyInitialOptions(setup *kernel.Setup, options []initialOption) error {
	seenIDs := map[string]bool{}
	for index, option := range options {
		var value string
		isString := json.Unmarshal(option.Value, &value) == nil && string(option.Value) != "null"
		isBoolean := string(option.Value) == "true" || string(option.Value) == "false"
		switch {
		case option.ConfigID == "":
			return badParams(fmt.Sprintf("configOptions[%d] has no configId", index))
		case seenIDs[option.ConfigID]:
			return badParams(fmt.Sprintf("configOptions has two entries for %.80q", option.ConfigID))
		case option.Type == "boolean" && !isBoolean:
			return badParams(fmt.Sprintf("configOptions[%d].value must be true or false", index))
		case option.Type != "boolean" && !isString:
			return badParams(fmt.Sprintf("configOptions[%d].value must be a string", index))
		}
		seenIDs[option.ConfigID] = true
		change, err := withOption(setup.Change, option.ConfigID, value)
		if err == nil && c.service.CheckChange(setup.Dir, change) == nil {
			setup.Change = change
		}
	}
	return nil
}
