package acp

import (
	"fmt"
	"slices"

	"acpd/internal/config"
)

// codeLoginNeeded is ACP's code that has an editor offer the auth methods.
const codeLoginNeeded = -32000

// The ids of the auth methods. ACP has no way to hand a key over, so the
// agent's own method can only confirm that the user has set one up.
const (
	methodSetUp    = "api-key"
	methodTerminal = "login"
)

type authMethod struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Type        string          `json:"type,omitempty"`
	Args        []string        `json:"args,omitempty"`
	Meta        *authMethodMeta `json:"_meta,omitempty"`
}

type authMethodMeta struct {
	TerminalAuth terminalAuth `json:"terminal-auth"`
}

// terminalAuth is a whole command. Unlike ACP's terminal method, it does not inherit the agent's environment.
type terminalAuth struct {
	Label   string            `json:"label"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// buildTerminalLogin returns the method by which the client runs acpd login, if it can.
func (c *connection) buildTerminalLogin() (login authMethod, ok bool) {
	offers := c.offers.Load()
	login = authMethod{ID: methodTerminal, Name: "Log in with an API key", Description: "Choose a provider and paste its key"}
	if offers.Auth.Terminal {
		login.Type, login.Args = "terminal", []string{"login"}
		return login, true
	}
	environment, ok := config.GetLoginEnvironment()
	login.Meta = &authMethodMeta{terminalAuth{"acpd login", c.options.Executable, []string{"login"}, environment}}
	return login, ok && bool(offers.Meta.TerminalAuth) && c.options.Executable != ""
}

func (c *connection) listAuthMethods() (methods []authMethod) {
	if login, ok := c.buildTerminalLogin(); ok {
		methods = append(methods, login)
	}
	return append(methods, authMethod{
		ID: methodSetUp, Name: "Use a key or local server that is set up",
		Description: `First run "acpd login" in a terminal, or start a local server such as Ollama`,
	})
}

type authenticateParams struct {
	MethodID string `json:"methodId"`
}

func (c *connection) authenticate(_ *request, p authenticateParams) (finish[empty], error) {
	// A client should not name the terminal method here, but some do once it has run.
	if !slices.ContainsFunc(c.listAuthMethods(), func(method authMethod) bool { return method.ID == p.MethodID }) {
		return nil, badParams(fmt.Sprintf("there is no auth method %.80q; use %s", p.MethodID, methodSetUp))
	}
	return func() (empty, error) {
		return c.afterChange(c.service.CheckModel("", ""))
	}, nil
}

func (c *connection) logout(*request, empty) (finish[empty], error) {
	return func() (empty, error) {
		_, err := c.service.Logout("")
		return c.afterChange(err)
	}, nil
}
