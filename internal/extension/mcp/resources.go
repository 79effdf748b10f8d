package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/words"
	"acpd/toolbridge"
)

// resourceTools are given to each server that has resources, so that a rule for the server covers them. Their
// real names are not valid as they stand, so a tool of the server's own keeps its name if the two clash.
func resourceTools() []tool {
	return []tool{{
		Description: "List this server's resources, and its templates for the URIs of more.", Schema: json.RawMessage(`{"type":"object"}`),
		aliases: toolbridge.Aliases{Shared: []string{"ListMcpResourcesTool"}}, // as Claude Code has it
		real:    "list\x00resources", shown: "list_resources", readOnly: true, perform: listResources,
	}, {
		Description: "Read one of this server's resources.", Schema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"]}`),
		aliases: toolbridge.Aliases{Shared: []string{"ReadMcpResourceTool"}},
		real:    "read\x00resource", shown: "read_resource", readOnly: true, perform: readResource,
	}}
}

func listResources(ctx context.Context, session *sdk.ClientSession, _ *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	resources, err := collect(session.Resources(ctx, nil), func(r *sdk.Resource) string { return r.URI })
	// Many servers have just one kind, and refuse the question for the other.
	templates, errTemplates := collect(session.ResourceTemplates(ctx, nil), func(t *sdk.ResourceTemplate) string { return t.URITemplate })
	if err != nil && (errTemplates != nil || len(templates) == 0) {
		return nil, err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s and %s.", words.Count(len(resources), "resource"), words.Count(len(templates), "template"))
	for _, r := range resources {
		fmt.Fprintf(&text, "\n%s %s", r.URI, line(r.Name+" "+r.MIMEType+" "+r.Description, 300))
	}
	for _, t := range templates {
		fmt.Fprintf(&text, "\nTemplate %s %s", t.URITemplate, line(t.Name+" "+t.MIMEType+" "+t.Description, 300))
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text.String()}}}, nil
}

func readResource(ctx context.Context, session *sdk.ClientSession, call *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	var args struct {
		URI string `json:"uri"`
	}
	if text, _ := call.Arguments.(json.RawMessage); json.Unmarshal(text, &args) != nil || args.URI == "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: `the arguments must be {"uri":"…"}`}
	}
	read, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: args.URI})
	if err != nil {
		return nil, err
	}
	result := &sdk.CallToolResult{}
	for _, contents := range read.Contents {
		result.Content = append(result.Content, &sdk.EmbeddedResource{Resource: contents})
	}
	return result, nil
}
