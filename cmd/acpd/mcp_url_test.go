package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/testkit"
)

func TestMCPURLElicitationIsForwardedAndCompleted(t *testing.T) {
	t.Parallel()
	page := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("acpd fetched the URL") })) + "/link?state=1"
	var linked atomic.Bool
	var session atomic.Pointer[mcp.ServerSession]
	server := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "link", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		session.Store(request.Session)
		params, text := &mcp.ElicitParams{Mode: "url", Message: "Link your account.", URL: page, ElicitationID: "visit"}, "Linked."
		if string(request.Params.Arguments) == `{"direct":true}` {
			result, err := request.Session.Elicit(ctx, params)
			if err != nil {
				return nil, err
			}
			text = result.Action
		} else if !linked.Load() {
			return nil, mcp.URLElicitationRequiredError([]*mcp.ElicitParams{params})
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	site, model := newMCPSite(t, fmt.Sprintf("[mcp_servers.s]\nurl = %q", serveHTTP(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))))
	s := mcpSession{Client: site.Start(), model: model}
	s.Call("initialize", json.RawMessage(`{"protocolVersion":1,"clientCapabilities":{"elicitation":{"url":{}}}}`))
	s.id = s.Call("session/new", map[string]any{"cwd": site.Work, "mcpServers": []string{}}).Result["sessionId"].(string)
	s.Call("session/set_mode", map[string]string{"sessionId": s.id, "modeId": "bypassPermissions"})

	var handled []string
	awaitMethod := func(method string) testkit.Message {
		m := s.Await(method, func(m testkit.Message) bool { return m.Method == method && !slices.Contains(handled, fmt.Sprint(m)) })
		handled = append(handled, fmt.Sprint(m))
		return m
	}
	acceptVisit := func(arguments string) (promptID string, elicitation testkit.Message) {
		model.Script("call mcp__s__link " + arguments + "\n\ntext Done.")
		promptID = s.Request("session/prompt", map[string]any{"sessionId": s.id, "prompt": json.RawMessage(`[{"type":"text","text":"Go."}]`)})
		elicitation = awaitMethod("elicitation/create")
		wantText(t, fmt.Sprint(elicitation.Params), "mode:url", "url:"+page, "The MCP server s asks: Link your account.")
		s.Respond(elicitation.ID, map[string]string{"action": "accept"})
		return promptID, elicitation
	}
	completeVisit := func(elicitation testkit.Message) {
		for _, id := range []string{"unknown", "visit", "visit"} {
			if err := session.Load().NotifyElicitationComplete(t.Context(), &mcp.ElicitationCompleteParams{ElicitationID: id}); err != nil {
				t.Fatal(err)
			}
		}
		if got, expected := awaitMethod("elicitation/complete").Params["elicitationId"], elicitation.Params["elicitationId"]; got != expected {
			t.Errorf("got elicitationId %v, expected %v", got, expected)
		}
	}

	// The notification withdraws the question whether to continue, and repeats the call.
	promptID, elicitation := acceptVisit("{}")
	awaitMethod("session/request_permission")
	linked.Store(true)
	completeVisit(elicitation)
	s.Response(promptID)
	wantText(t, s.latest().Last(), "Linked.")

	// It is also forwarded after the call has ended.
	promptID, elicitation = acceptVisit(`{"direct":true}`)
	s.Response(promptID)
	wantText(t, s.latest().Last(), "accept")
	completeVisit(elicitation)
	s.HangUp()
	if completions := slices.DeleteFunc(s.Received, func(m testkit.Message) bool { return m.Method != "elicitation/complete" }); len(completions) != 2 {
		t.Errorf("got %d completion notifications, expected 2", len(completions))
	}
}
