package setup

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

// ManagedDirs are the system directories in which an organisation keeps its settings. An empty one is not read.
type ManagedDirs struct {
	Claude, Codex string
}

// managedServerList holds the MCP servers that one managed file provides.
type managedServerList struct {
	file    Origin
	entries []serverEntry
}

// readManagedSettings reads the organisation's files. It runs after the others, so that its choices take precedence.
func (s *scan) readManagedSettings() {
	if dir := s.Managed.Claude; dir != "" {
		s.guard(dir)
		s.readManagedFile(filepath.Join(dir, "managed-settings.json"), parseClaudeSettings)
		dropInDir := filepath.Join(dir, "managed-settings.d")
		entries, err := s.files.list(dropInDir)
		s.checkManagedFile(dropInDir, err)
		for _, entry := range entries {
			if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && name[0] != '.' {
				s.readManagedFile(filepath.Join(dropInDir, name), parseClaudeSettings)
			}
		}
		servers := Origin{Path: filepath.Join(dir, "managed-mcp.json"), Scope: Managed}
		if entries, err := parsed(&s.files, servers.Path, maxSettings, parseServersFile); s.checkManagedFile(servers.Path, err) {
			s.adopt(servers, "", settings{managedServers: entries, restrictions: restrictions{locks: locks{managedServersOnly: true}}})
		}
	}
	if dir := s.Managed.Codex; dir != "" {
		s.guard(dir)
		s.readManagedFile(filepath.Join(dir, "requirements.toml"), parseCodexRequirements)
		s.readManagedFile(filepath.Join(dir, "managed_config.toml"), parseCodexManagedConfig)
		s.readManagedFile(filepath.Join(dir, "config.toml"), parseCodexSystemConfig)
		s.readManagedFile(filepath.Join(dir, "hooks.json"), parseHooksFile)
		s.readSettingsDirectory(Origin{Path: filepath.Join(dir, "rules"), Scope: Managed}, "", ".rules", parseCodexRules)
	}
}

func (s *scan) readManagedFile(path string, parse func(string, []byte) (settings, error)) {
	if f, err := parsed(&s.files, path, maxSettings, parse); s.checkManagedFile(path, err) {
		s.adopt(Origin{Path: path, Scope: Managed}, "", f)
	}
}

// checkManagedFile reports whether reading path succeeded. If the file
// exists but is unusable, no tool, server or other hook may run, as it could forbid any of them.
func (s *scan) checkManagedFile(path string, err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		file := Origin{Path: path, Scope: Managed}
		s.fail(file.item(KindSettings, path, ""), err)
		s.addRestrictions(file, restrictions{disablesSkillCommands: true, locks: locks{managedServersOnly: true, managedHooksOnly: true}})
	}
	return err == nil
}

// parseCodexSystemConfig reads a config.toml that holds the organisation's defaults.
func parseCodexSystemConfig(path string, text []byte) (settings, error) {
	c, err := parseAgentConfig(path, text)
	if err != nil {
		return settings{}, err
	}
	c.codex.addTo(&c.settings)
	return c.settings, c.codexErr
}

// parseCodexManagedConfig reads managed_config.toml, whose approval policy and sandbox mode are limits.
func parseCodexManagedConfig(path string, text []byte) (settings, error) {
	f, err := parseCodexSystemConfig(path, text)
	if err != nil {
		return f, err
	}
	limits, err := convertTable[codexManagedLimits](path, text)
	f.restrictions.disabledModes = limits.toRequirements().listDisabledModes()
	return f, err
}

// readManagedInstructions adds the organisation's CLAUDE.md and the claudeMd keys of its settings.
func (s *scan) readManagedInstructions() {
	if s.Managed.Claude != "" {
		s.readRuleNamed(Origin{Path: s.Managed.Claude, Scope: Managed}, s.roots[0], "CLAUDE.md")
	}
	for _, r := range s.managedInstructions {
		if s.take(r.item(KindRule, r.Path, "claudeMd")) {
			s.library.Rules = append(s.library.Rules, r)
		}
	}
}
