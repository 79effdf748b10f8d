package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Table is a [connections.NAME] table, as the file has it.
type Table struct {
	Provider string `toml:"provider"`
	Dialect  string `toml:"dialect"`
	BaseURL  string `toml:"base_url"`

	APIKeyEnv             string `toml:"api_key_env"`
	APIKeyHeader          string `toml:"api_key_header"`
	APIKeyCommand         string `toml:"api_key_command"`
	APIKeyLifetimeSeconds uint32 `toml:"api_key_lifetime_seconds"`

	// The values of Headers and Query may refer to variables; see [Expand].
	Headers   map[string]string `toml:"headers"`
	Query     map[string]string `toml:"query"`
	ExtraBody map[string]any    `toml:"extra_body"`

	CAFile                   string `toml:"ca_file"`
	FirstTokenTimeoutSeconds uint32 `toml:"first_token_timeout_seconds"`
	StallTimeoutSeconds      uint32 `toml:"stall_timeout_seconds"`
	OneHourCache             bool   `toml:"one_hour_cache"`

	// FastModel is a model of this connection, without the connection's name.
	FastModel string `toml:"fast_model"`
	// Traits hold for every model, and Models for one.
	Traits
	Models map[string]Traits `toml:"models"`
}

// Connection is a provider account: its table, with the defaults and the environment applied.
type Connection struct {
	Name string
	Table
	// BuiltIn says that it exists without a table, and InFile that it has one.
	BuiltIn, InFile bool
	// Local says that its provider is a server that users run themselves.
	Local bool
	// Elsewhere says that BaseURL is not the provider's usual one, or that there is no such.
	Elsewhere bool
	NeedsKey  bool
	// HasExplicitDialect says that the table or the base URL names Dialect.
	HasExplicitDialect bool

	urlVariable string // the one that BaseURL came from, if any
}

func connections(tables map[string]Table, home string) (all []Connection) {
	custom := map[string]Table{}
	for name, table := range tables {
		custom[strings.ToLower(name)] = table
	}
	for _, p := range providers() {
		if p.url != "" {
			table, inFile := custom[p.name]
			delete(custom, p.name)
			all = append(all, Connection{Name: p.name, Table: table, BuiltIn: true, InFile: inFile}.complete(home))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		all = append(all, Connection{Name: name, Table: custom[name], InFile: true}.complete(home))
	}
	return all
}

func (c Connection) complete(home string) Connection {
	p := providerNamed(strings.ToLower(cmp.Or(c.Provider, c.Name)))
	keyNamed := c.APIKeyEnv != ""
	if c.BuiltIn {
		prefix := strings.ToUpper(c.Name)
		c.APIKeyEnv = cmp.Or(c.APIKeyEnv, prefix+"_API_KEY")
		if address := strings.TrimSpace(os.Getenv(prefix + "_BASE_URL")); address != "" {
			c.BaseURL, c.urlVariable, keyNamed = address, prefix+"_BASE_URL", false
		}
	}
	c.Provider, c.Local = p.name, p.local
	base, endpoint := withoutEndpoint(strings.TrimRight(strings.TrimSpace(cmp.Or(c.BaseURL, p.url)), "/"))
	c.BaseURL = withVersion(base, p)
	c.Elsewhere = c.BaseURL != p.url || p.url == ""
	c.NeedsKey = keyNamed || !c.Local && !c.Elsewhere

	// The many servers that pose as OpenAI all speak chat, and few speak more.
	if p.name == "openai" && c.Elsewhere {
		p.dialect = "chat"
	}
	c.HasExplicitDialect = c.Dialect != "" || endpoint != ""
	c.Dialect = strings.ToLower(cmp.Or(c.Dialect, endpoint, p.dialect, "chat"))

	if path, err := ExpandTilde(c.CAFile); err == nil && path != "" {
		if c.CAFile = path; !filepath.IsAbs(path) {
			c.CAFile = filepath.Join(home, path)
		}
	}
	return c
}

// withoutEndpoint takes the whole address of a request, as providers' pages
// show it, for its base URL and its dialect.
func withoutEndpoint(address string) (base, dialect string) {
	u, ok := parseURL(address)
	switch {
	case !ok:
		return address, ""
	case strings.HasSuffix(u.Path, "/chat/completions"):
		return strings.TrimSuffix(u.JoinPath("../..").String(), "/"), "chat"
	case strings.HasSuffix(u.Path, "/v1/responses"), strings.HasSuffix(u.Path, "/v1/messages"):
		return u.JoinPath("..").String(), path.Base(u.Path)
	}
	return address, ""
}

// withVersion adds /v1 where the provider's own tools take the URL without it.
func withVersion(address string, p provider) string {
	u, ok := parseURL(address)
	if ok && (p.local && u.Path == "" || p.name == "anthropic" && !strings.HasSuffix(u.Path, "/v1")) {
		return u.JoinPath("v1").String()
	}
	return address
}

func parseURL(address string) (_ *url.URL, ok bool) {
	u, err := url.Parse(address)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// URL returns BaseURL, unless the table lacks it or the environment has spoilt it.
func (c Connection) URL() (*url.URL, error) {
	u, ok := parseURL(c.BaseURL)
	if !ok {
		return nil, FaultOf(c.Name, "it has no http:// or https:// URL", "set "+cmp.Or(c.urlVariable, "its base_url in config.toml"))
	}
	return u, nil
}

// Revision is a short hash that changes with any of the connection's settings.
func (c Connection) Revision() string {
	settings := []byte(c.BaseURL) // all that can vary without a table, and quicker than reflection at start-up
	if c.InFile {
		settings, _ = json.Marshal(c.Table) // which was checked when it was loaded
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(settings))
}

// TraitsOf returns what the file says of one of the connection's models.
func (c Connection) TraitsOf(model string) Traits { return c.Models[model].Over(c.Traits) }

// Connections returns them all, the built-in ones first.
func (c *Config) Connections() []Connection { return slices.Clone(c.connections) }

// Connection looks one up by name.
func (c *Config) Connection(name string) (Connection, error) { return c.lookUp(name, "") }

// lookUp takes the place that the name is from, for its error.
func (c *Config) lookUp(name, place string) (Connection, error) {
	var names []string
	for _, connection := range c.connections {
		if strings.EqualFold(connection.Name, name) {
			return connection, nil
		}
		names = append(names, connection.Name)
	}
	slices.Sort(names)
	return Connection{}, &Fault{place, fmt.Sprintf("there is no connection %.100q", name), fmt.Sprintf("choose from %s, or add it in %s", strings.Join(names, ", "), c.Path)}
}

// Find looks up connection/model. It does not check that the connection can be used.
func (c *Config) Find(model string) (_ Connection, id string, err error) {
	place := ""
	if model == c.Model {
		place = c.modelPlace
	}
	name, id, _ := strings.Cut(model, "/")
	if id == "" {
		return Connection{}, "", &Fault{place, fmt.Sprintf("the model %.100q is not written connection/model, as in openai/gpt-5", model), `choose one from "acpd models"`}
	}
	connection, err := c.lookUp(name, place)
	return connection, id, err
}
