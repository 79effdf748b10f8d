package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"acpd/event"
	"acpd/toolbridge"
)

// tools returns those of every server that has ever been ready.
func (p *Pool) tools(u user) (tools []toolbridge.Tool) {
	for _, s := range p.all() {
		for _, t := range cmp.Or(s.now().catalogue, &catalogue{}).tools {
			plan := func(ws toolbridge.Workspace, arguments string) (toolbridge.Action, error) {
				return s.plan(t, u, ws, arguments)
			}
			tools = append(tools, toolbridge.Described(t.ToolSpec, plan).Also(t.aliases))
		}
	}
	return tools
}

// plan declares no access, which the gate takes for anything, unless the server says that the tool only reads.
func (s *server) plan(t tool, u user, ws toolbridge.Workspace, arguments string) (toolbridge.Action, error) {
	var object bytes.Buffer
	if arguments = strings.TrimSpace(arguments); arguments == "" || arguments == "null" {
		arguments = "{}"
	}
	if json.Compact(&object, []byte(arguments)) != nil || arguments[0] != '{' {
		return toolbridge.Action{}, fmt.Errorf("invalid arguments: they must be one JSON object that fits this schema: %s", t.Schema)
	}
	c := call{server: s, tool: t, user: u, id: ws.Caller.Call, arguments: object.Bytes(), workspace: ws}
	action := toolbridge.Action{
		Title: s.name() + ": " + line(t.shown, 100), Kind: event.KindOther,
		Run: c.run,
	}
	if object.String() != "{}" {
		action.Title += " " + line(object.String(), 300)
	}
	if t.readOnly {
		action.Access = []toolbridge.Access{{Verb: toolbridge.Consult, Target: t.Name}}
	}
	return action, nil
}
