package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/config"
)

// serverEntry is one server of a file. A mistake in it costs no other.
type serverEntry struct {
	name string
	config.Server
	err error
}

type serverTable map[string]json.RawMessage

func (t serverTable) entries() (entries []serverEntry) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		server, err := decodePart[struct {
			config.Server
			Env      variables `json:"env"`
			Disabled bool      `json:"disabled"`
		}](t[name])
		if server.Server.Env = server.Env.text(); server.Disabled {
			server.Enabled = new(false)
		}
		if !strings.HasPrefix(name, "$") { // as in $schema
			entries = append(entries, serverEntry{name, server.Server, err})
		}
	}
	return entries
}

// parseServersFile takes the servers under "mcpServers" or, without that key, at the top.
func parseServersFile(path string, text []byte) ([]serverEntry, error) {
	table, err := decodeJSON[serverTable](path, text)
	for key, inner := range table {
		if strings.EqualFold(strings.ReplaceAll(key, "_", ""), "mcpServers") {
			if table, err = decodePart[serverTable](inner); err != nil {
				return nil, &config.Error{Path: path, Line: lineWith(text, key), Reason: "mcpServers must be an object"}
			}
			break
		}
	}
	return table.entries(), err
}

// claudeServers is the part of Claude Code's state that is about MCP, for the user or for one project.
type claudeServers struct {
	Servers         serverTable              `json:"mcpServers"`
	Disabled        []string                 `json:"disabledMcpServers"`
	DisabledFromDir []string                 `json:"disabledMcpjsonServers"`
	Projects        map[string]claudeServers `json:"projects"`
}

// readServers goes from the user's files to the project's nearest, as a later server replaces its namesake.
func (s *scan) readServers() {
	state := s.readClaudeState()
	local := Origin{Path: claudeState(), Scope: User}
	var off []string
	for _, root := range s.roots {
		project := state.Projects[filepath.ToSlash(root)]
		off, s.noServers = append(off, project.Disabled...), append(s.noServers, project.DisabledFromDir...)
	}

	for _, p := range s.plugins {
		s.readPluginServers(p, off)
	}
	s.addServers(local, s.dir, state.Servers.entries(), off)
	s.readServersOf("")
	for _, root := range s.roots {
		if s.readsOthers() {
			s.readServersFile(Origin{Path: filepath.Join(root, ".mcp.json"), Scope: Project}, root, slices.Concat(off, s.noServers))
		}
		s.addServers(local, root, state.Projects[filepath.ToSlash(root)].Servers.entries(), off)
		s.readServersOf(root)
	}
	for _, list := range s.managedServers {
		s.addServers(list.file, s.dir, list.entries, nil)
	}
}

func (s *scan) readClaudeState() claudeServers {
	file := Origin{Path: claudeState(), Scope: User}
	if !s.readsOthers() || file.Path == "" {
		return claudeServers{}
	}
	state, err := parsed(&s.files, file.Path, maxState, decodeJSON[claudeServers])
	if err != nil {
		s.unread(file.item(KindServer, s.short(file.Path), ""), err)
	}
	return state
}

// readServersOf reads each config.toml of a project's folder or, if root is empty, of the user.
func (s *scan) readServersOf(root string) {
	for _, p := range s.places {
		if p.root == root && (p.agent == codex || p.agent == grok || p.agent == acpd) {
			file := p.origin("config.toml")
			c, _ := parsed(&s.files, file.Path, maxSettings, parseAgentConfig) // a fault has been listed, with the policy
			s.addServers(file, cmp.Or(root, s.dir), c.servers, nil)
		}
	}
}

func (s *scan) readServersFile(file Origin, dir string, off []string) {
	entries, err := parsed(&s.files, file.Path, maxSettings, parseServersFile)
	if err == nil {
		err = s.reach(file, file.Path, false) // or a question would quote the arguments of the user's own servers
	}
	if err != nil {
		entries = nil
		s.unread(file.item(KindServer, s.short(file.Path), ""), err)
	}
	s.addServers(file, dir, entries, off)
}

// addServers takes a file's servers, but not those that are off in Claude Code.
func (s *scan) addServers(file Origin, dir string, entries []serverEntry, off []string) {
	for _, entry := range entries {
		server := Server{Origin: file, Name: entry.name, Server: entry.Server, Dir: dir}
		if file.Plugin != nil {
			server.fillIn()
		}
		item := file.item(KindServer, server.Name, server.summary(file.Scope == Project || file.Plugin != nil))
		switch restriction := s.library.FindServerRestriction(server); {
		case server.Enabled != nil && !*server.Enabled:
			if file.Scope == User || server.Command+server.URL == "" {
				s.replaceServer(server)
			}
			s.skip(item, "its entry disables it")
		case entry.err != nil:
			s.reject(item, entry.err)
		case server.Flaw() != "":
			s.reject(item, errors.New(server.Flaw()))
		case restriction != "":
			s.skip(item, restriction)
		case slices.Contains(off, server.Name):
			s.skip(item, "it is disabled in Claude Code")
		case s.switchedOff(item) == "" && file.Scope == Project && !s.answers.Grant(s.serverRequest(server), &s.library.Untrusted):
			s.skip(item, Untrusted)
		default:
			if s.replaceServer(server); s.take(item) {
				s.library.Servers = append(s.library.Servers, server)
			}
		}
	}
}

// replaceServer drops the earlier server of the same name.
func (s *scan) replaceServer(by Server) {
	s.library.Servers = slices.DeleteFunc(s.library.Servers, func(other Server) bool { return other.Name == by.Name })
	for i, item := range s.library.Items {
		if item.Kind == KindServer && item.Name == by.Name && item.Skipped == "" {
			s.library.Items[i].Skipped = "it is replaced by the one in " + s.short(by.Path)
		}
	}
}

// fillIn names a plugin's server, and puts the plugin's folders into its values.
func (s *Server) fillIn() {
	s.Name, s.Command, s.Cwd, s.URL = "plugin:"+s.Plugin.Name+":"+s.Name, s.Fill(s.Command), s.Fill(s.Cwd), s.Fill(s.URL)
	if s.Cwd != "" || strings.HasPrefix(s.Command, "./") {
		s.Dir = s.Plugin.Root
	}
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = s.Fill(arg)
	}
	env := map[string]string{"CLAUDE_PLUGIN_ROOT": s.Plugin.Root, "CLAUDE_PLUGIN_DATA": s.Plugin.Data}
	for name, value := range s.Env {
		env[name] = s.Fill(value)
	}
	s.Env = env
}
