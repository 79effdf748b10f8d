package toolbridge_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"acpd/event"
	"acpd/toolbridge"
)

type fetchArgs struct {
	URL   string `json:"url" jsonschema_description:"What to fetch."`
	Tries int    `json:"tries,omitempty" jsonschema:"minimum=1"`
}

func fetchTool() toolbridge.Tool {
	return toolbridge.New("fetch", "Fetches a page.", func(_ toolbridge.Workspace, args fetchArgs) (toolbridge.Action, error) {
		return toolbridge.Action{
			Title:  fmt.Sprintf("Fetch %s ×%d", args.URL, args.Tries),
			Access: []toolbridge.Access{{Verb: toolbridge.Fetch, Target: args.URL}},
			Run: func(context.Context, func(string)) (event.Result, error) {
				return event.Result{Content: []event.Content{event.Text("the page")}}, nil
			},
		}, nil
	})
}

func Example() {
	tool, workspace := fetchTool(), toolbridge.Workspace{Dir: "/project"}
	fmt.Println(string(tool.Spec().Schema))

	action, _ := tool.Plan(workspace, `{"url":"https://example.com","tries":2}`)
	ruling := workspace.Judge(event.Call{Name: tool.Name()}, action)
	fmt.Println(action.Title, "is", ruling.Outcome, "unless there is the rule", ruling.Always)
	// Output:
	// {"properties":{"url":{"type":"string","description":"What to fetch."},"tries":{"type":"integer","minimum":1}},"additionalProperties":false,"type":"object","required":["url"]}
	// Fetch https://example.com ×2 is asked unless there is the rule [WebFetch(domain:example.com)]
}

func TestArgumentsAsModelsWriteThem(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"url":"u","tries":null}`: "Fetch u ×0",
		`{"url":"7","tries":"2"}`:  "Fetch 7 ×2",
		`{"url":"u","tries":2.0}`:  "Fetch u ×2",
	} {
		if action, err := fetchTool().Plan(toolbridge.Workspace{}, arguments); err != nil || action.Title != want {
			t.Errorf("%s: got %q, %v", arguments, action.Title, err)
		}
	}
}

func TestBadArgumentsNameTheFaultAndTheSchema(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"url":`:                   "not valid JSON",
		`["u"]`:                     "one JSON object",
		`null`:                      "url",
		`{}`:                        `missing properties: ["url"]`,
		`{"url":7}`:                 `url: type: 7 has type "integer", want "string"`,
		`{"url":"u","tries":0}`:     "tries: minimum: 0 is less than 1",
		`{"url":"u","tries":1e30}`:  "tries",
		`{"url":"u","timeout":"5"}`: `additional properties ["timeout"]`,
	} {
		_, err := fetchTool().Plan(toolbridge.Workspace{}, arguments)
		fault, schema, _ := strings.Cut(fmt.Sprint(err), "\n")
		if !strings.Contains(fault, want) || !strings.Contains(schema, `"required":["url"]`) {
			t.Errorf("%s: got %v, want %q", arguments, err, want)
		}
	}
}
