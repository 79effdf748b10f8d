package config

import (
	"cmp"
	"strings"
)

// Server says how to reach an MCP server. It is a table [mcp_servers.NAME], as
// Codex and Grok Build write it too, or an entry of Claude Code's mcpServers.
// Its values may hold secrets, and ${NAME} or ${NAME:-default}.
type Server struct {
	// Type is stdio, http or sse. See [Server.Transport].
	Type string `toml:"type" json:"type"`

	Command string            `toml:"command" json:"command"`
	Args    []string          `toml:"args" json:"args"`
	Env     map[string]string `toml:"env" json:"env"`
	// EnvVars names variables that the server gets although acpd withholds them from commands.
	EnvVars []string `toml:"env_vars" json:"-"`
	Cwd     string   `toml:"cwd" json:"cwd"`

	URL     string            `toml:"url" json:"url"`
	Headers map[string]string `toml:"headers" json:"headers"`
	// HTTPHeaders is Codex's name for Headers, and its EnvHTTPHeaders name a variable for each value.
	HTTPHeaders       map[string]string `toml:"http_headers" json:"-"`
	EnvHTTPHeaders    map[string]string `toml:"env_http_headers" json:"-"`
	BearerTokenEnvVar string            `toml:"bearer_token_env_var" json:"-"`
	OAuth             OAuth             `toml:"oauth" json:"oauth"`
	// Scopes, if set, are what a login asks for instead of those that the server suggests.
	Scopes []string `toml:"scopes" json:"-"`

	StartupTimeoutSec float64 `toml:"startup_timeout_sec" json:"-"`
	ToolTimeoutSec    float64 `toml:"tool_timeout_sec" json:"-"`
	// Enabled is true if it is missing.
	Enabled *bool `toml:"enabled" json:"enabled"`
	// EnabledTools, if set, are the only tools that are offered. DisabledTools never are.
	EnabledTools  []string `toml:"enabled_tools" json:"-"`
	DisabledTools []string `toml:"disabled_tools" json:"-"`
}

// OAuth identifies acpd to an authorisation server that has no dynamic client registration.
type OAuth struct {
	ClientID     string `toml:"client_id" json:"clientId"`
	ClientSecret string `toml:"client_secret" json:"clientSecret"`
	CallbackPort int    `toml:"callback_port" json:"callbackPort"`
	// ClientMetadataURL is the address of a client ID metadata document, which then serves as the client id.
	ClientMetadataURL string `toml:"client_metadata_url" json:"clientMetadataUrl"`
}

// The transports of MCP.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

// Transport returns the one that Type names or, without it, that the other keys imply.
func (s Server) Transport() string {
	switch kind := strings.ToLower(strings.TrimSpace(s.Type)); {
	case kind == "streamable-http", kind == "streamable_http", kind == "" && s.Command == "" && s.URL != "":
		return HTTP
	default:
		return cmp.Or(kind, Stdio)
	}
}

// Flaw says why the server cannot be reached as it is written, or returns "". It quotes no value.
func (s Server) Flaw() string {
	switch transport := s.Transport(); {
	case transport != Stdio && transport != HTTP && transport != SSE:
		return "its type must be stdio, http or sse"
	case transport == Stdio && strings.TrimSpace(s.Command) == "":
		return "it needs a command, or a url"
	case transport != Stdio && strings.TrimSpace(s.URL) == "":
		return "it needs a url"
	}
	return ""
}
