package mcpserver

import (
	"context"
	"encoding/json"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// addURLTools adds the tools that use URL elicitation. The file "linked" stands for a completed visit.
func addURLTools(s *mcp.Server) {
	newParams := func(c call) *mcp.ElicitParams {
		var args struct{ URL string }
		must(0, json.Unmarshal(c.Params.Arguments, &args))
		return &mcp.ElicitParams{Mode: "url", Message: "Link your account.", URL: args.URL}
	}
	isLinked := func() bool {
		_, err := os.Stat("linked")
		return err == nil
	}
	tool(s, "link", "Link an account.", func(_ context.Context, c call) result {
		if answer, ok := c.Params.InputResponses["q"].(*mcp.ElicitResult); ok && (answer.Action != "accept" || isLinked()) {
			return say(answer.Action)
		}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": newParams(c)}}
	})
	s.AddTool(&mcp.Tool{Name: "gated", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, c call) (result, error) {
		if isLinked() {
			return say("Linked."), nil
		}
		params := newParams(c)
		params.ElicitationID = "gate"
		return nil, mcp.URLElicitationRequiredError([]*mcp.ElicitParams{params})
	})
}
