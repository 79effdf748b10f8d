package acp

import (
	"context"
	"fmt"
	"slices"

	"acpd/chatstate"
	"acpd/event"
	"acpd/kernel"
)

type setupParams struct {
	Cwd                   string          `json:"cwd" jsonschema:"required"`
	AdditionalDirectories []string        `json:"additionalDirectories"`
	MCPServers            []mcpServer     `json:"mcpServers"`
	ConfigOptions         []initialOption `json:"configOptions"`
	SystemPrompt          *struct {
		Mode    string         `json:"mode"`
		Content []contentBlock `json:"content"`
	} `json:"systemPrompt"`
}

func (c *connection) parseSetup(p setupParams) (kernel.Setup, error) {
	// Directories that a load leaves out are dropped, so they are always set.
	setup := kernel.Setup{Dir: p.Cwd, Change: kernel.Change{ExtraDirs: &p.AdditionalDirectories}}
	if p.Cwd == "" {
		return setup, badParams("cwd is required")
	}
	for _, server := range p.MCPServers {
		setup.MCPServers = append(setup.MCPServers, server.forKernel())
	}
	if prompt := p.SystemPrompt; prompt != nil {
		if prompt.Mode != "append" {
			return setup, badParams(fmt.Sprintf(`systemPrompt's mode must be "append", not %.40q`, prompt.Mode))
		}
		content, err := fromBlocks(prompt.Content)
		if err != nil || len(content) == 0 || slices.ContainsFunc(content, func(c event.Content) bool { return c.Kind != event.ContentText }) {
			return setup, badParams("systemPrompt's content must be one or more text blocks")
		}
		setup.Change.SystemSuffix = new(event.PlainText(content))
	}
	err := c.applyInitialOptions(&setup, p.ConfigOptions)
	return setup, err
}

type setupResult struct {
	SessionID     string         `json:"sessionId,omitempty"`
	Modes         modeState      `json:"modes"`
	ConfigOptions []configOption `json:"configOptions"`
	Meta          progressMeta   `json:"_meta,omitzero"`
}

func (c *connection) newSession(r *request, p setupParams) (finish[setupResult], error) {
	setup, err := c.parseSetup(p)
	if err != nil {
		return nil, err
	}
	return func() (setupResult, error) {
		c.waitForLocalModel()
		state, err := c.service.NewSession(setup)
		if err != nil {
			return setupResult{}, err
		}
		return c.attendNew(r, state, setup)
	}, nil
}

type openParams struct {
	sessionParams
	setupParams
}

func (c *connection) loadSession(r *request, p openParams) (finish[setupResult], error) {
	return c.openSession(r, p, opening{after: &position{}})
}

func (c *connection) resumeSession(r *request, p openParams) (finish[setupResult], error) {
	return c.openSession(r, p, opening{})
}

func (c *connection) openSession(r *request, p openParams, how opening) (finish[setupResult], error) {
	setup, err := c.parseSetup(p.setupParams)
	if err != nil {
		return nil, err
	}
	how.setup = setup
	return inOrder(c, p.SessionID, func() (setupResult, error) {
		state, err := c.service.OpenSession(p.SessionID, setup)
		if err != nil {
			return setupResult{}, err
		}
		return attend(r, state, how, func(result setupResult) setupResult { return result })
	}), nil
}

func (c *connection) attendNew(r *request, state chatstate.State, setup kernel.Setup) (setupResult, error) {
	return attend(r, state, opening{isNew: true, setup: setup}, func(result setupResult) setupResult {
		result.SessionID = state.ID
		return result
	})
}

// attend makes r's connection a client of an open session. It answers r through the
// feed, so that the result holds for its place among the updates, and precedes any question.
func attend[R any](r *request, state chatstate.State, how opening, complete func(setupResult) R) (result R, err error) {
	c := r.conn
	err = c.attach(state, how, func(f *feed, err error) {
		result = complete(setupResult{Modes: c.modeState(f.dir, f.settings), ConfigOptions: c.configOptions(f.dir, f.settings), Meta: f.meta(position{Position: f.position})})
		r.answer(result, err)
		f.scheduleCommands(how.isNew)
	})
	return result, err
}

// attach starts or restarts the feed of an open session, and then runs onAttached on the feed's goroutine.
func (c *connection) attach(state chatstate.State, how opening, onAttached func(*feed, error)) error {
	c.mu.Lock()
	f := c.feeds[state.ID]
	if f == nil {
		f = c.startFeed(state.ID, state.Dir)
		c.feeds[state.ID] = f
	}
	delete(c.suspended, state.ID)
	c.mu.Unlock()

	if err := f.subscribe(state.Settings, how); err != nil {
		return err
	}
	if !how.isNew {
		_ = c.service.Announce(state.ID) // or else the next turn will
	}
	c.discoverModels()
	c.refreshAuthStatus()
	err := chatstate.ErrClosed
	f.do(context.Background(), func() {
		err = nil
		if f.detach == nil {
			f.detach, err = c.service.Attach(state.ID, f.client()) // whose questions wait for this job
		}
		onAttached(f, err)
	})
	return err
}

func (c *connection) closeSession(_ *request, p sessionParams) (finish[empty], error) {
	if c.shared() {
		return c.leaveSession(p.SessionID), nil
	}
	return c.endSession(p.SessionID, c.service.CloseSession), nil
}

func (c *connection) deleteSession(_ *request, p sessionParams) (finish[empty], error) {
	return c.endSession(p.SessionID, c.service.DeleteSession), nil
}

// endSession answers after the session's last update, and after its prompts.
func (c *connection) endSession(id string, end func(id string) error) finish[empty] {
	current := c.takeFeed(id) // from here on, prompts are refused
	return inOrder(c, id, func() (empty, error) {
		loadedMeanwhile := c.takeFeed(id)
		err := end(id)
		for _, f := range []*feed{current, loadedMeanwhile} {
			if f != nil {
				<-f.ended
			}
		}
		return empty{}, err
	})
}

func (c *connection) takeFeed(id string) *feed {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.suspended, id)
	defer delete(c.feeds, id)
	return c.feeds[id]
}

// inOrder has work wait for the loads and closes of the same session that
// came before it, so that close-then-load ends with the session open.
func inOrder[R any](c *connection, id string, work finish[R]) finish[R] {
	done := make(chan struct{})
	c.mu.Lock()
	ahead := c.lastInLine[id]
	c.lastInLine[id] = done
	c.mu.Unlock()
	return func() (R, error) {
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if close(done); c.lastInLine[id] == done {
				delete(c.lastInLine, id)
			}
		}()
		if ahead != nil {
			<-ahead
		}
		return work()
	}
}

// feed returns the feed of a session that this client has open.
func (c *connection) feed(id string) (*feed, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.feeds[id]; f != nil {
		return f, nil
	}
	return nil, c.service.NotOpen(id)
}
