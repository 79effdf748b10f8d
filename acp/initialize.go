package acp

// protocolVersion is the only one so far, so it answers whatever is asked for.
const protocolVersion = 1

type initializeParams struct {
	ProtocolVersion    *uint16            `json:"protocolVersion" jsonschema:"required"`
	ClientCapabilities clientCapabilities `json:"clientCapabilities"`
	ClientInfo         struct {
		Name string `json:"name"`
	} `json:"clientInfo"`
}

// clientCapabilities is the part of what a client offers that acpd uses.
type clientCapabilities struct {
	FS struct {
		ReadTextFile  offered `json:"readTextFile"`
		WriteTextFile offered `json:"writeTextFile"`
	} `json:"fs"`
	Auth struct {
		Terminal offered `json:"terminal"`
	} `json:"auth"`
	Session struct {
		Notices    offered `json:"notices"`
		Compaction offered `json:"compaction"`
		Cursors    offered `json:"cursors"`
	} `json:"session"`
	Elicitation struct {
		Form offered `json:"form"`
		URL  offered `json:"url"`
	} `json:"elicitation"`
	Plan      offered `json:"plan"`
	Subagents offered `json:"subagents"`
	Meta      struct {
		// TerminalOutput is Zed's way to show the output of a command that the agent runs itself.
		TerminalOutput offered `json:"terminal_output"`
		// TerminalAuth is Zed's predecessor of auth.terminal.
		TerminalAuth offered `json:"terminal-auth"`
		Acpd         struct {
			// OptionNames says that the client shows every permission option by its name.
			OptionNames offered `json:"optionNames"`
			// Progress adds positions to updates, and updates that ACP lacks; see progress.go.
			Progress offered `json:"progress"`
			// Echo has the client's own prompts shown to it as anyone else's are.
			Echo offered `json:"echo"`
		} `json:"acpd"`
	} `json:"_meta"`
}

// offered is a capability, which ACP writes as true or as an object.
type offered bool

func (o *offered) UnmarshalJSON(data []byte) error {
	*o = string(data) == "true" || data[0] == '{'
	return nil
}

type initializeResult struct {
	ProtocolVersion   int               `json:"protocolVersion"`
	AgentInfo         agentInfo         `json:"agentInfo"`
	AgentCapabilities agentCapabilities `json:"agentCapabilities"`
	AuthMethods       []authMethod      `json:"authMethods"`
}

type agentInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type agentCapabilities struct {
	LoadSession bool               `json:"loadSession"`
	Prompt      promptCapabilities `json:"promptCapabilities"`
	MCP         mcpCapabilities    `json:"mcpCapabilities,omitzero"`
	Session     struct {
		List                  empty `json:"list"`
		Resume                empty `json:"resume"`
		Fork                  empty `json:"fork"`
		Close                 empty `json:"close"`
		Delete                empty `json:"delete"`
		AdditionalDirectories empty `json:"additionalDirectories"`
		SystemPrompt          empty `json:"systemPrompt"`
		Options               empty `json:"options"`
		Title                 empty `json:"title"`
	} `json:"sessionCapabilities"`
	Auth struct {
		Logout empty `json:"logout"`
		Status empty `json:"status"`
	} `json:"auth"`
}

type promptCapabilities struct {
	Image           bool `json:"image"`
	EmbeddedContext bool `json:"embeddedContext"`
}

func (c *connection) initialize(r *request, p initializeParams) (finish[initializeResult], error) {
	if p.ProtocolVersion == nil {
		return nil, badParams("protocolVersion is required")
	}
	c.offers.Store(p.buildProfile())
	// Answered here and now, so that it precedes the answers to requests sent right behind it.
	r.answer(initializeResult{
		ProtocolVersion:   protocolVersion,
		AgentInfo:         agentInfo{Name: "acpd", Version: c.options.Version},
		AgentCapabilities: agentCapabilities{LoadSession: true, MCP: mcpOffered(), Prompt: promptCapabilities{Image: true, EmbeddedContext: true}},
		AuthMethods:       c.listAuthMethods(),
	}, nil)
	return nil, nil
}
