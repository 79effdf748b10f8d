package setup

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acpd/internal/config"
)

func (s *scan) readAgents() {
	claimed := claims{}
	read := func(file Origin) { s.readAgent(claimed, file) }
	endings := []string{".md", ".toml"}
	for _, p := range slices.Backward(s.places) {
		s.walkFiles(KindAgent, p.origin("agents"), endings, read)
	}
	for _, p := range s.plugins {
		s.readPluginAgents(claimed, p)
	}
}

func (s *scan) readPluginAgents(claimed claims, p plugin) {
	for _, folder := range s.parts(p, p.Agents, "agents") {
		if strings.EqualFold(filepath.Ext(folder.Path), ".md") {
			s.readAgent(claimed, folder)
		} else {
			s.walkFiles(KindAgent, folder, []string{".md"}, func(file Origin) { s.readAgent(claimed, file) })
		}
	}
}

func (s *scan) readAgent(claimed claims, file Origin) {
	parse := parseDocument
	if strings.EqualFold(filepath.Ext(file.Path), ".toml") {
		parse = parseCodexAgent
	}
	d, err := parsed(&s.files, file.Path, maxText, parse)
	name, nameErr := d.name(strings.Join(strings.Fields(stem(file.Path)), "-"))
	item := file.item(KindAgent, file.qualify(name), "")
	switch err = cmp.Or(err, nameErr); {
	case err != nil:
		s.unread(item, err)
		return
	case d.fields == nil: // people keep notes among their agents
		s.skip(item, "it has no front matter")
		return
	case d.body == "":
		s.reject(item, errors.New("it has no instructions"))
		return
	}
	agent := Agent{
		Origin: file, Prompt: file.Fill(d.body), Description: clip(cmp.Or(d.line("description"), d.summary()), maxDescription), Model: d.line("model"),
		Tools: d.list("tools", toolSeparators), Disallowed: d.list("disallowedtools", toolSeparators), Skills: d.list("skills", toolSeparators),
		ReadOnly: strings.EqualFold(d.line("permissionmode"), "plan"),
	}
	if slices.Equal(agent.Tools, []string{"*"}) || strings.HasPrefix(strings.ToLower(d.line("tools"))+" ", "all ") {
		agent.Tools = nil
	}
	if steps, err := strconv.Atoi(d.line("maxturns")); err == nil {
		agent.MaxSteps = max(steps, 0)
	}
	item.Detail, agent.GuardRules = agent.Description, listGuardRules(d, "the agent at "+file.Path)
	if reason := s.library.restrictions.findPluginOnlyLock(KindAgent, file); reason != "" {
		s.skip(item, reason)
		return
	}
	if s.claim(claimed, &item, agent.Prompt) {
		agent.Name = item.Name
		if !s.mayChoose(agent) {
			agent.Model = ""
		}
		s.library.Agents = append(s.library.Agents, agent)
		s.noteUnread(item, d)
	}
}

// mayChoose has a project's agent wait for trust before it sends the code to a connection of its choice.
func (s *scan) mayChoose(agent Agent) bool {
	if agent.Scope != Project || !strings.Contains(agent.Model, "/") {
		return true
	}
	r := config.Request{Path: agent.Path}
	r.Add("use the model "+agent.Model+" for the agent "+agent.Name, "model", agent.Model, agent.Name)
	return s.answers.Grant(r, &s.library.Untrusted)
}

// parseCodexAgent gives one in Codex's form the shape of the others.
func parseCodexAgent(path string, text []byte) (document, error) {
	f, err := decodeTOML[struct {
		Name         string `toml:"name"`
		Description  string `toml:"description"`
		Instructions string `toml:"developer_instructions"`
		Model        string `toml:"model"`
		Sandbox      string `toml:"sandbox_mode"`
	}](path, text)
	d := document{body: strings.TrimSpace(f.Instructions), fields: map[string]field{"name": {text: f.Name}, "description": {text: f.Description}, "model": {text: f.Model}}}
	if f.Sandbox == "read-only" {
		d.fields["permissionmode"] = field{text: "plan"}
	}
	return d, err
}
