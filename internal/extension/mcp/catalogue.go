package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/event"
	"acpd/internal/words"
	"acpd/toolbridge"
)

const (
	// maxListed ends a list whose pages never do.
	maxListed      = 5000
	maxDescription = 4000
)

// catalogue is what a server offers. It never changes once it is made.
type catalogue struct {
	instructions string
	tools        []tool
	prompts      []prompt
}

type tool struct {
	event.ToolSpec
	aliases toolbridge.Aliases
	// real is what the server calls it, and shown what the user is told.
	real, shown string
	readOnly    bool
	perform     performer
}

// performer does a tool's work.
type performer func(context.Context, *sdk.ClientSession, *sdk.CallToolParams) (*sdk.CallToolResult, error)

type prompt struct {
	sdk.Prompt
	command string
}

func (c *catalogue) hasPrompts() bool { return c != nil && len(c.prompts) > 0 }

// list asks the server what it offers.
func (l *link) list(ctx context.Context, s *server) (*catalogue, error) {
	ctx, cancel := context.WithTimeout(ctx, s.startupTimeout())
	defer cancel()
	greeting, hide := l.session.InitializeResult(), l.redactors.credentials.Redact
	offers := cmp.Or(greeting.Capabilities, &sdk.ServerCapabilities{})
	c := &catalogue{instructions: hide(strings.TrimSpace(greeting.Instructions))}

	if offers.Tools != nil {
		listed, err := collect(l.session.Tools(ctx, nil), func(t *sdk.Tool) string { return t.Name })
		if err != nil {
			return nil, err
		}
		for _, t := range listed {
			schema, _ := json.Marshal(t.InputSchema) // it came as JSON
			c.tools = append(c.tools, tool{
				Description: words.Clip(hide(cmp.Or(t.Description, t.Title)), maxDescription), Schema: json.RawMessage(hide(string(schema))),
				real: t.Name, shown: t.Name, readOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint, perform: callTool,
			})
		}
	}
	if offers.Resources != nil {
		c.tools = append(c.tools, resourceTools()...)
	}
	c.nameTools(s)

	if offers.Prompts != nil {
		listed, _ := collect(l.session.Prompts(ctx, nil), func(p *sdk.Prompt) string { return p.Name }) // the tools are of use without them
		for i, name := range s.label.namesFor(mapped(listed, func(p *sdk.Prompt) string { return p.Name })) {
			p := prompt{*listed[i], cmp.Or(name.aliases.Full, name.valid)} // which no provider sees
			p.Description = hide(cmp.Or(p.Description, p.Title))
			p.Arguments = slices.DeleteFunc(slices.Clone(p.Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
			c.prompts = append(c.prompts, p)
		}
	}
	return c, nil
}

// nameTools drops those that are turned off only afterwards, so that this renames no other.
func (c *catalogue) nameTools(s *server) {
	for i, name := range s.label.namesFor(mapped(c.tools, func(t tool) string { return t.real })) {
		t := &c.tools[i]
		t.Name, t.aliases.Full, t.aliases.Shared = name.valid, name.aliases.Full, append(t.aliases.Shared, name.aliases.Shared...)
	}
	taken := map[string]bool{}
	c.tools = slices.DeleteFunc(c.tools, func(t tool) bool {
		defer func() { taken[t.Name] = true }()
		return taken[t.Name] || slices.Contains(s.spec.DisabledTools, t.shown) || s.spec.EnabledTools != nil && !slices.Contains(s.spec.EnabledTools, t.shown)
	})
}

// collect reads a list's pages, and keeps the first item with each key. With an error, it returns what it got.
func collect[T any](pages iter.Seq2[*T, error], key func(*T) string) (items []*T, _ error) {
	seen, read := map[string]bool{"": true}, 0
	for item, err := range pages {
		if read++; err != nil || read > maxListed {
			return items, err
		}
		if item != nil && !seen[key(item)] {
			seen[key(item)], items = true, append(items, item)
		}
	}
	return items, nil
}

func mapped[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
