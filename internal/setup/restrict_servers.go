package setup

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"acpd/internal/rule"
)

// serverMatcher is an entry of Claude Code's allowedMcpServers or deniedMcpServers. It has one field.
type serverMatcher struct {
	Name    string   `json:"serverName"`
	Command []string `json:"serverCommand"`
	URL     string   `json:"serverUrl"`
}

func (m serverMatcher) matches(server Server) bool {
	switch {
	case m.Command != nil:
		command := append([]string{server.Command}, server.Args...)
		return slices.EqualFunc(m.Command, command, func(expected, actual string) bool { return expandVariables(expected) == expandVariables(actual) })
	case m.URL != "":
		return server.URL != "" && rule.MatchURL(expandVariables(m.URL), expandVariables(server.URL))
	}
	return m.Name != "" && (strings.EqualFold(m.Name, server.Name) || strings.EqualFold(m.Name, server.getLocalName()))
}

// getLocalName returns the server's name without its plugin's prefix.
func (s *Server) getLocalName() string {
	if s.Plugin == nil {
		return s.Name
	}
	return strings.TrimPrefix(s.Name, "plugin:"+s.Plugin.Name+":")
}

var variableReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(\w+)(?::-([^}]*))?\}`) })

// expandVariables replaces ${NAME} and ${NAME:-default} from the environment.
func expandVariables(text string) string {
	return variableReference().ReplaceAllStringFunc(text, func(reference string) string {
		match := variableReference().FindStringSubmatch(reference)
		return cmp.Or(os.Getenv(match[1]), match[2])
	})
}

// isAllowlisted follows Claude Code: once the list has a command or URL for the server's transport, a name is not enough.
func isAllowlisted(allowlist []serverMatcher, server Server) bool {
	isForTransport := func(m serverMatcher) bool {
		return m.Command != nil && server.Command != "" || m.URL != "" && server.Command == ""
	}
	needsIdentity := slices.ContainsFunc(allowlist, isForTransport)
	return slices.ContainsFunc(allowlist, func(m serverMatcher) bool { return (!needsIdentity || isForTransport(m)) && m.matches(server) })
}

// FindServerRestriction returns why a setting forbids the MCP server, or "".
func (l *Library) FindServerRestriction(server Server) string {
	set := l.restrictions
	isDenied := func(r restrictions) bool {
		governs := r.source.Scope != Project || server.Scope != Managed
		return governs && slices.ContainsFunc(r.deniedServers, func(m serverMatcher) bool { return m.matches(server) })
	}
	if source := set.findSource(isDenied); source != "" || server.Scope == Managed {
		return explainRestriction("deniedMcpServers", source)
	}
	managedOnly := set.findSource(func(r restrictions) bool { return r.locks.managedAllowlistOnly }) != ""
	allowlist, source := mergeAllowlists(set, func(r restrictions) []serverMatcher {
		if managedOnly && r.source.Scope != Managed {
			return nil
		}
		return r.allowedServers
	})
	if allowlist != nil && !isAllowlisted(allowlist, server) {
		return explainRestriction("allowedMcpServers", source)
	}
	return cmp.Or(
		explainRestriction("the managed configuration", set.findSource(func(r restrictions) bool { return r.locks.managedServersOnly })),
		set.findPluginOnlyLock(KindServer, server.Origin),
		explainRestriction("mcp_servers", set.findSource(func(r restrictions) bool { return !r.locks.allowsIdentity(server) })),
	)
}

// serverIdentity is an entry of mcp_servers in Codex's requirements.toml.
type serverIdentity struct {
	Identity struct {
		Command commandMatcher `json:"command"`
		URL     valueMatcher   `json:"url"`
	} `json:"identity"`
}

func (l locks) allowsIdentity(server Server) bool {
	identities := l.serverIdentities
	if server.Plugin != nil && l.pluginServerIdentities != nil {
		identities = l.pluginServerIdentities[server.Plugin.Name]
	} else if identities == nil {
		return true
	}
	identity := identities[server.getLocalName()].Identity
	if server.Command == "" {
		return identity.URL.matches(expandVariables(server.URL))
	}
	return identity.Command.Executable == server.Command &&
		(identity.Command.allowsAnyArgs || slices.EqualFunc(identity.Command.Args, server.Args, valueMatcher.matches))
}

// commandMatcher is written as a table, or as the name of an executable that may take any arguments.
type commandMatcher struct {
	Executable    string         `json:"executable"`
	Args          []valueMatcher `json:"args"`
	allowsAnyArgs bool
}

// UnmarshalJSON accepts both forms.
func (m *commandMatcher) UnmarshalJSON(data []byte) error {
	if executable, err := decodePart[string](data); err == nil {
		*m = commandMatcher{Executable: executable, allowsAnyArgs: true}
		return nil
	}
	type fields commandMatcher
	decoded, err := decodePart[fields](data)
	*m = commandMatcher(decoded)
	return err
}

// valueMatcher is written as a table, or as the exact value.
type valueMatcher struct {
	Match      string `json:"match"`
	Value      string `json:"value"`
	Expression string `json:"expression"`
}

// UnmarshalJSON accepts both forms.
func (m *valueMatcher) UnmarshalJSON(data []byte) error {
	if value, err := decodePart[string](data); err == nil {
		*m = valueMatcher{Match: "exact", Value: value}
		return nil
	}
	type fields valueMatcher
	decoded, err := decodePart[fields](data)
	*m = valueMatcher(decoded)
	return err
}

func (m valueMatcher) matches(value string) bool {
	switch m.Match {
	case "exact":
		return value == m.Value
	case "prefix":
		return strings.HasPrefix(value, m.Value)
	case "regex":
		matched, _ := regexp.MatchString("^(?:"+m.Expression+")$", value) // an invalid expression allows nothing
		return matched
	}
	return false
}
