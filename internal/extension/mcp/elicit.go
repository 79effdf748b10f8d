package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/actor"
)

// What a user can do with a server's question.
const (
	accepted  = "accept"
	declined  = "decline"
	dismissed = "cancel"
)

// askPatience keeps a question that nobody sees from holding up the work for good.
const askPatience = 30 * time.Minute

// user is whoever attends the session that makes a call.
type user struct {
	log actor.Log
	ask actor.Asker
}

// form is the flat schema of a server's question. The SDK has checked it, and checks the answer.
type form struct {
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required"`
}

type property struct {
	Type        string     `json:"type"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	Const       string     `json:"const"`
	Enum        []string   `json:"enum"`
	OneOf       []property `json:"oneOf"`
	AnyOf       []property `json:"anyOf"`
	Items       *property  `json:"items"`
}

// ask puts a server's question to the user, until the call has been answered or the question withdrawn.
func (c *call) ask(answered context.Context, l *link, q question) *sdk.ElicitResult {
	ctx, withdraw := context.WithCancel(answered)
	defer withdraw()
	defer context.AfterFunc(q.withdrawn, withdraw)()
	if q.Mode == modeURL {
		return &sdk.ElicitResult{Action: c.askToVisit(ctx, l, q.ElicitParams)}
	}
	var f form
	var whole struct{ Properties map[string]map[string]any }
	if schema, err := json.Marshal(q.RequestedSchema); err != nil || json.Unmarshal(schema, &f) != nil || json.Unmarshal(schema, &whole) != nil {
		return &sdk.ElicitResult{Action: declined}
	}
	asked := actor.Question{Choices: []actor.Choice{{ID: accepted, Label: "Accept", Allows: true}, {ID: declined, Label: "Decline"}}}
	asked.Call, asked.Title = c.id, c.formatMessage(q.Message, l.redactors)
	if len(f.Properties) > 0 {
		asked.Choices, asked.Form = nil, f.fields(asked.Title, whole.Properties)
	}
	answer := c.askUntil(ctx, asked)
	if answer.Choice != "" {
		return &sdk.ElicitResult{Action: answer.Choice, Content: answer.Content}
	}
	// An editor without forms may have had no way to ask for all that is required.
	content := f.content(answer.Values)
	if len(content) == 0 || slices.ContainsFunc(f.Required, func(key string) bool { return content[key] == nil }) {
		return &sdk.ElicitResult{Action: dismissed}
	}
	return &sdk.ElicitResult{Action: accepted, Content: content}
}

func (c *call) formatMessage(message string, redactors redactors) string {
	return "The MCP server " + c.server.name() + " asks: " + line(redactors.credentials.Redact(message), 2000)
}

// askUntil asks the user, and withdraws the question when ctx ends.
func (c *call) askUntil(ctx context.Context, asked actor.Question) actor.Answer {
	// Not by ending the context of Waiting, which would leave the turn in the phase of waiting for the user.
	withdrawable := actor.Asker(func(open context.Context, asked actor.Question) actor.Answer {
		open, withdraw := context.WithCancel(open)
		defer withdraw()
		defer context.AfterFunc(ctx, withdraw)()
		return c.user.ask(open, asked)
	})
	answer, _ := withdrawable.Waiting(context.WithoutCancel(ctx), c.user.log, asked, askPatience) // recording the call's result will fail too
	return answer
}

// keys has the required ones first. The schema's own order is lost in the SDK.
func (f form) keys() []string {
	optional := func(key string) bool { return !slices.Contains(f.Required, key) }
	all := slices.Sorted(maps.Keys(f.Properties))
	return slices.Concat(slices.DeleteFunc(slices.Clone(all), optional), slices.DeleteFunc(all, func(key string) bool { return !optional(key) }))
}

// fields repeats the question with the first list of options, as an editor without forms shows only those.
func (f form) fields(question string, schemas map[string]map[string]any) (fields []actor.Field) {
	for _, key := range f.keys() {
		p := f.Properties[key]
		field := actor.Field{Text: line(strings.TrimSuffix(cmp.Or(p.Title, key)+": "+p.Description, ": "), 300), Multiple: p.Type == "array"}
		field.Name, field.Schema, field.Required = key, schemas[key], slices.Contains(f.Required, key)
		for _, option := range p.options() {
			field.Options = append(field.Options, option.Title)
		}
		if question != "" && field.Options != nil {
			field.Text, question = question+" – "+field.Text, ""
		}
		fields = append(fields, field)
	}
	return fields
}

// options have a Title and a Const.
func (p property) options() (options []property) {
	if p.Items != nil {
		return p.Items.options()
	} else if p.Type == "boolean" {
		return []property{{Title: "Yes", Const: "true"}, {Title: "No", Const: "false"}}
	}
	for _, value := range p.Enum {
		options = append(options, property{Title: value, Const: value})
	}
	options = slices.Concat(options, p.OneOf, p.AnyOf)
	for i := range options {
		options[i].Title = line(options[i].Title, 200)
	}
	return options
}

// content turns the options that were picked into their values.
func (f form) content(picked [][]string) map[string]any {
	content := map[string]any{}
	for i, key := range f.keys()[:len(picked)] {
		p := f.Properties[key]
		var values []string
		for _, option := range p.options() {
			if slices.Contains(picked[i], option.Title) {
				values = append(values, option.Const)
			}
		}
		switch {
		case values == nil:
		case p.Type == "array":
			content[key] = values
		case p.Type == "boolean":
			content[key] = values[0] == "true"
		default:
			content[key] = values[0]
		}
	}
	return content
}
