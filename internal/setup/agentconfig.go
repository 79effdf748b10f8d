package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"acpd/internal/config"
	"acpd/internal/rule"
)

// agentConfig is what is read of a config.toml: Codex's, Grok Build's or, for its servers, acpd's.
type agentConfig struct {
	settings
	servers []serverEntry
	// codex and codexErr count only if the file is Codex's.
	codex    codexSettings
	codexErr error
}

// table is TOML whose shape is checked part by part.
type table = map[string]any

func parseAgentConfig(path string, text []byte) (c agentConfig, _ error) {
	file, err := decodeTOML[struct {
		Servers    map[string]table `toml:"mcp_servers"`
		Hooks      table            `toml:"hooks"`
		Permission struct {
			config.Permissions
			Rules []struct{ Action, Tool, Pattern string } `toml:"rules"`
		} `toml:"permission"`
		// Grok Build has two lists here, and Codex a table for each plugin.
		Plugins table `toml:"plugins"`
	}](path, text)
	if err != nil {
		return c, err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		entry := serverEntry{name: name}
		if part, err := toml.Marshal(file.Servers[name]); err != nil || toml.Unmarshal(part, &entry.Server) != nil {
			entry.err = errors.New("one of its values has the wrong type: args is a list of text, and env a table of text")
		}
		c.servers = append(c.servers, entry)
	}
	c.enabled = enabledPlugins(file.Plugins)
	c.codex, c.codexErr = decodeTOML[codexSettings](path, text)

	lists := file.Permission.Permissions
	for _, r := range file.Permission.Rules {
		list := map[string]*[]string{"allow": &lists.Allow, "ask": &lists.Ask, "deny": &lists.Deny}[strings.ToLower(r.Action)]
		if list == nil {
			return c, &config.Error{Path: path, Line: lineWith(text, r.Action), Reason: "a rule's action must be allow, ask or deny"}
		}
		*list = append(*list, fmt.Sprintf("%s(%s)", r.Tool, r.Pattern))
	}
	if err := c.addRules(path, text, lists, fromGrok); err != nil {
		return c, err
	}
	var hooks hookTable
	if asJSON, err := json.Marshal(file.Hooks); err != nil || json.Unmarshal(asJSON, &hooks) != nil {
		return c, &config.Error{Path: path, Line: lineWith(text, "hooks"), Reason: "the hooks hold a number that is not finite"}
	}
	return c, c.addHooks(path, text, hooks)
}

func enabledPlugins(plugins table) map[string]bool {
	enabled := map[string]bool{}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(plugins))) { // so that disabled has the last word
		switch value := plugins[key].(type) {
		case table:
			enabled[key] = value["enabled"] != false
		case []any:
			for _, id := range value {
				if key == "enabled" || key == "disabled" {
					enabled[path.Base(fmt.Sprint(id))] = key == "enabled"
				}
			}
		}
	}
	return enabled
}

// readAgentConfig stops tools for a broken file of Codex's only if that mentions hooks or restrictions.
func (s *scan) readAgentConfig(p place) {
	file := p.origin("config.toml")
	item := file.item(KindSettings, s.short(file.Path), "")
	c, err := parsed(&s.files, file.Path, maxSettings, parseAgentConfig)
	if err == nil && p.agent == codex {
		err = c.codexErr
		c.codex.addTo(&c.settings)
	}
	switch {
	case err == nil:
		s.adopt(file, p.root, c.settings)
	case errors.Is(err, fs.ErrNotExist):
	case p.agent == codex && !mentionsRestrictions(file.Path):
		s.reject(item, err)
	default:
		s.fail(item, err)
	}
}

var codexRestrictionKeys = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[hooks|hooks\s*=|skills\.config`) })

func mentionsRestrictions(path string) bool {
	mentions, err := parsed(&files{}, path, maxSettings, func(_ string, text []byte) (bool, error) { return codexRestrictionKeys().Match(text), nil })
	return mentions || err != nil
}

// fromGrok writes one of Grok Build's rules as acpd's, so that it forbids no less and allows no more.
func fromGrok(effect rule.Effect, text string) []string {
	tool, pattern, hasPattern := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	with := func(patterns ...string) (texts []string) {
		for _, pattern := range patterns {
			texts = append(texts, tool+"("+pattern+")")
		}
		return texts
	}
	switch kind := strings.ToLower(tool); {
	case hasPattern && !closed:
	case kind == "mcp" || kind == "mcptool":
		return []string{"mcp__" + pattern + map[bool]string{true: "*"}[pattern == ""]}
	case (kind == "" || kind == "any") && effect != rule.Allow:
		return []string{"*"}
	case pattern == "":
		return []string{tool}
	case kind == "bash": // there, a pattern is also a prefix
		if pattern = strings.TrimSuffix(pattern, ":*"); strings.Contains(pattern, "*") {
			return with(pattern)
		} else if effect == rule.Allow {
			return with(pattern + " *")
		}
		return with(pattern + "*")
	case kind == "webfetch" && strings.HasPrefix(pattern, "domain:"):
		return with(pattern, "domain:*."+strings.TrimPrefix(pattern, "domain:"))
	case kind == "webfetch":
		if u, err := url.Parse(pattern); err == nil && u.Host != "" && (effect != rule.Allow || u.Path == "/*") {
			return with("domain:" + u.Hostname())
		}
	case strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//"): // there, that is the root
		return with("/" + pattern)
	}
	return []string{text}
}
