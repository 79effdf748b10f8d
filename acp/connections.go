package acp

import (
	"context"
	"maps"
	"slices"
	"time"

	"acpd/kernel"
)

const (
	// modelWait is how long a new session waits for a local server, if there is no other model.
	modelWait = 300 * time.Millisecond
	// discoveryDelay keeps the search for models from competing with a session's first prompt.
	discoveryDelay = 250 * time.Millisecond
	// connectionsLine is no session's id. Requests about connections wait in it, to keep their order.
	connectionsLine = ""
)

type connectionsResult struct {
	Connections []kernel.Connection `json:"connections"`
}

func (c *connection) listConnections(*request, empty) (finish[connectionsResult], error) {
	return inOrder(c, connectionsLine, func() (connectionsResult, error) {
		list, err := c.service.Connections()
		return connectionsResult{list}, err
	}), nil
}

type connectionParams struct {
	Name     string                 `json:"name"`
	Settings kernel.ConnectionPatch `json:"settings"`
}

func (c *connection) setConnection(_ *request, p connectionParams) (finish[empty], error) {
	if p.Name == "" || p.Settings == nil {
		return nil, badParams("name and settings are required")
	}
	return c.changeConnections(func() error { return c.service.SetConnection(p.Name, p.Settings) }), nil
}

func (c *connection) removeConnection(_ *request, p connectionParams) (finish[empty], error) {
	if p.Name == "" {
		return nil, badParams("name is required")
	}
	return c.changeConnections(func() error { return c.service.RemoveConnection(p.Name) }), nil
}

func (c *connection) changeConnections(change func() error) finish[empty] {
	return inOrder(c, connectionsLine, func() (empty, error) { return c.afterChange(change()) })
}

// afterChange brings the pickers and the auth status up to date with a change to connections or keys, unless it failed.
func (c *connection) afterChange(err error) (empty, error) {
	if err == nil {
		c.sendAuthStatus()
		c.sendPickers()
		c.discoverModels()
	}
	return empty{}, err
}

func (c *connection) sendPickers() {
	c.mu.Lock()
	feeds := slices.Collect(maps.Values(c.feeds))
	c.mu.Unlock()
	for _, f := range feeds {
		f.do(context.Background(), func() {
			if f.cursor != nil { // or else it is still being opened
				f.send(optionsUpdate{"config_option_update", c.configOptions(f.dir, f.settings)})
			}
		})
	}
}

// waitForLocalModel gives a local server modelWait to list its models, if there is no default model.
func (c *connection) waitForLocalModel() {
	ctx, cancel := context.WithTimeout(c.logged, modelWait)
	defer cancel()
	_ = c.service.FindModel(ctx) // the first prompt says what is missing
}

// discoverModels looks for more models in the background, and sends the pickers again if it finds any.
func (c *connection) discoverModels() {
	c.feeding.Go(func() {
		select {
		case <-time.After(discoveryDelay):
		case <-c.hungUp:
			return
		}
		ctx, cancel := context.WithCancel(c.logged)
		defer cancel()
		c.feeding.Go(func() {
			select {
			case <-c.hungUp:
				cancel()
			case <-ctx.Done():
			}
		})
		if found := c.service.DiscoverModels(ctx); c.discovered.Swap(found) != found {
			c.refreshAuthStatus()
			c.sendPickers()
		}
	})
}
