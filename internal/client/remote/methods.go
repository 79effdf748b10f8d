package remote

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// capabilities are what this package can decode.
const capabilities = `{"session":{"notices":{}},"elicitation":{"form":{}},"_meta":{"acpd":{"progress":true,"optionNames":true}}}`

// Session describes one. A list leaves out State and Options, and a new session has only its ID and Options.
type Session struct {
	ID      string    `json:"sessionId"`
	Dir     string    `json:"cwd"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updatedAt"`
	// State is idle, running or requires_action.
	State    string   `json:"state"`
	Options  Options  `json:"configOptions"`
	Progress Progress `json:"_meta"`
}

// Option is a setting of a session: mode, model or thought_level.
type Option struct {
	ID      string   `json:"id"`
	Current string   `json:"currentValue"`
	Choices []Choice `json:"options"`
}

// Choice is a value that can be picked.
type Choice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Options are all of a session's settings.
type Options []Option

// Get returns the zero Option for one that the session lacks.
func (options Options) Get(id string) Option {
	for _, option := range options {
		if option.ID == id {
			return option
		}
	}
	return Option{}
}

// params holds those of every method about sessions.
type params struct {
	SessionID  string     `json:"sessionId,omitempty"`
	Dir        string     `json:"cwd,omitempty"`
	MCPServers []struct{} `json:"mcpServers,omitzero"`
	Cursor     string     `json:"cursor,omitempty"`
	After      string     `json:"after,omitempty"`
	Prompt     []Content  `json:"prompt,omitempty"`
	ConfigID   string     `json:"configId,omitempty"`
	Value      string     `json:"value,omitempty"`
}

// Initialize must be the first request.
func (c *Client) Initialize(done func(error)) {
	c.command("initialize", json.RawMessage(`{"protocolVersion":1,"clientCapabilities":`+capabilities+`}`), done)
}

// CheckLogin fails, and says what to do, unless the default model can be used.
func (c *Client) CheckLogin(done func(error)) {
	c.command("authenticate", json.RawMessage(`{"methodId":"api-key"}`), done)
}

// NewSession creates a session in a directory, and follows it.
func (c *Client) NewSession(dir string, done func(Session, error)) {
	request(c, "session/new", params{Dir: dir, MCPServers: []struct{}{}}, done)
}

// Fork copies a session into a directory.
func (c *Client) Fork(id, dir string, done func(Session, error)) {
	request(c, "session/fork", params{SessionID: id, Dir: dir, MCPServers: []struct{}{}}, done)
}

// Follow opens a session as it is set up. Its whole past comes as updates before done is called.
func (c *Client) Follow(id string, done func(Session, error)) {
	request(c, "_acpd/sessions/follow", params{SessionID: id, After: "0"}, done)
}

// Unfollow stops a session's updates and questions, and cancels nothing.
func (c *Client) Unfollow(id string, done func(error)) {
	c.command("_acpd/sessions/unfollow", params{SessionID: id}, done)
}

// CloseSession cancels this client's prompts, and lets another process open the session.
func (c *Client) CloseSession(id string, done func(error)) {
	c.command("session/close", params{SessionID: id}, done)
}

// Page is part of a list of sessions, the latest first.
type Page struct {
	Sessions []Session `json:"sessions"`
	// Next is the cursor of the next page, if there is one.
	Next string `json:"nextCursor"`
}

// List lists the sessions of a directory, or of all if that is empty.
func (c *Client) List(dir, cursor string, done func(Page, error)) {
	request(c, "session/list", params{Dir: dir, Cursor: cursor}, done)
}

// Find looks for the one session whose id begins with prefix.
func (c *Client) Find(prefix string, done func(Session, error)) {
	var found []Session
	var search func(Page, error)
	search = func(page Page, err error) {
		for _, session := range page.Sessions {
			if session.ID == prefix {
				done(session, nil)
				return
			} else if strings.HasPrefix(session.ID, prefix) {
				found = append(found, session)
			}
		}
		switch {
		case err != nil:
			done(Session{}, err)
		case len(found) > 1:
			done(Session{}, fmt.Errorf("the ids %s and %s both begin with %q; give more of it", found[0].ID, found[1].ID, prefix))
		case page.Next != "":
			c.List("", page.Next, search)
		case len(found) == 0:
			done(Session{}, fmt.Errorf("there is no session %.64q; see acpd sessions list", prefix))
		default:
			done(found[0], nil)
		}
	}
	c.List("", "", search)
}

// Prompt runs a turn or a slash command, after those that wait.
func (c *Client) Prompt(id string, prompt []Content, done func(stopReason string, err error)) {
	type result struct {
		StopReason string `json:"stopReason"`
	}
	request(c, "session/prompt", params{SessionID: id, Prompt: prompt}, func(r result, err error) { done(r.StopReason, err) })
}

// Cancel stops a session's work, whoever started it.
func (c *Client) Cancel(id string) {
	c.send(envelope{Method: "session/cancel", Params: encode(params{SessionID: id})})
}

// SetOption changes one of a session's settings.
func (c *Client) SetOption(id, option, value string, done func(Options, error)) {
	request(c, "session/set_config_option", params{SessionID: id, ConfigID: option, Value: value}, func(s Session, err error) { done(s.Options, err) })
}
