package acp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"acpd/actor"
)

type elicitationParams struct {
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
	Mode       string `json:"mode"`
	Message    string `json:"message"`
	Schema     struct {
		Type       string         `json:"type"`
		Properties map[string]any `json:"properties"`
		Required   []string       `json:"required,omitempty"`
	} `json:"requestedSchema"`
	Meta questionMeta `json:"_meta,omitzero"`
}

type formField struct {
	Type  string     `json:"type"`
	Title string     `json:"title,omitempty"`
	Enum  []string   `json:"enum,omitempty"`
	Items *formField `json:"items,omitempty"`
}

type elicitationResult struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content"`
}

// formOf puts all questions in one form. Its fields cannot mix options with free text, so a list of acpd's own is followed by a text field.
func formOf(session string, q actor.Question) elicitationParams {
	params := elicitationParams{SessionID: session, ToolCallID: q.Call, Mode: "form", Message: q.Title}
	params.Schema.Type, params.Schema.Properties = "object", map[string]any{}
	for i, field := range q.Form {
		if field.Schema != nil {
			if params.Schema.Properties[field.Name] = field.Schema; field.Required {
				params.Schema.Required = append(params.Schema.Required, field.Name)
			}
			continue
		}
		property := formField{Type: "string", Title: field.Text, Enum: field.Options}
		if len(field.Options) > 0 {
			params.Schema.Properties[fieldKey(i)+"_other"] = formField{Type: "string", Title: "Or in your own words"}
			if field.Multiple {
				property = formField{Type: "array", Title: field.Text, Items: &formField{Type: "string", Enum: field.Options}}
			}
		}
		params.Schema.Properties[fieldKey(i)] = property
	}
	return params
}

func fieldKey(i int) string { return fmt.Sprintf("q%d", i+1) }

func (r elicitationResult) answer(form []actor.Field) actor.Answer {
	if r.Action == "decline" {
		return actor.Answer{Choice: r.Action}
	} else if r.Action != "accept" {
		return actor.Answer{Abstains: true}
	}
	answer := actor.Answer{Choice: r.Action, Content: map[string]any{}}
	for i, field := range form {
		if value := r.Content[field.Name]; field.Schema != nil && value != nil && (value != "" || field.Required) {
			answer.Content[field.Name] = value
		}
		answer.Values = append(answer.Values, texts(r.Content[fieldKey(i)], r.Content[fieldKey(i)+"_other"]))
	}
	return answer
}

func (f *feed) elicit(ctx context.Context, q actor.Question) (actor.Answer, error) {
	if _, err := f.introduce(ctx, q.CallProposed); err != nil {
		return actor.Answer{}, err
	}
	var result elicitationResult
	params := formOf(f.sessionOf(q.Call), q)
	params.Meta = f.conn.metaOf(q)
	err := f.conn.call(ctx, "elicitation/create", params, &result)
	return result.answer(q.Form), err
}

// texts returns what has been entered in fields, each of which holds one string or several.
func texts(values ...any) (all []string) {
	for _, value := range values {
		if several, ok := value.([]any); ok {
			all = append(all, texts(several...)...)
		} else if text, _ := value.(string); strings.TrimSpace(text) != "" {
			all = append(all, text)
		}
	}
	return all
}

// askInTurn is for an editor without forms: each question that has options becomes a request for permission.
func (f *feed) askInTurn(ctx context.Context, q actor.Question) (actor.Answer, error) {
	values, answered := make([][]string, len(q.Form)), false
	for i, field := range q.Form {
		most, limited := field.Schema["maxItems"].(float64)
		for left := slices.Clone(field.Options); len(left) > 0 && (field.Multiple || values[i] == nil); {
			var choices []actor.Choice
			for _, option := range left {
				choices = append(choices, actor.Choice{ID: strconv.Itoa(slices.Index(field.Options, option) + 1), Label: option, Allows: true})
			}
			none := actor.Choice{ID: "other", Label: "Something else (answer in the chat)"}
			q.Title = field.Text
			if values[i] != nil {
				q.Title += " (selected: " + strings.Join(values[i], ", ") + ")"
				none = actor.Choice{ID: "done", Label: "That is all"}
			} else if field.Schema != nil {
				none = actor.Choice{ID: "none", Label: "None of these"}
			}
			answer, err := f.choose(ctx, q, append(choices, none))
			if answer.Choice == "" { // dismissed, and the rest with it
				return actor.Answer{Values: values, Abstains: !answered}, err
			} else if answered = true; !answer.Allowed {
				break
			}
			picked := slices.IndexFunc(choices, func(c actor.Choice) bool { return c.ID == answer.Choice })
			values[i], left = append(values[i], left[picked]), slices.Delete(left, picked, picked+1)
			if limited && len(values[i]) >= int(most) {
				break
			}
		}
	}
	return actor.Answer{Values: values, Abstains: !answered, Unsupported: !answered}, nil // no field had options
}

// skipForm leaves a form unanswered, for a client that can show neither a form nor the names of its options.
// The model then asks its own questions in the chat. The user is told of a form that an MCP server sent.
func (f *feed) skipForm(ctx context.Context, q actor.Question) actor.Answer {
	if slices.ContainsFunc(q.Form, func(field actor.Field) bool { return field.Schema != nil }) {
		f.sendEphemeral(ctx, ownWords("This editor cannot show a form. "+q.Title))
	}
	return actor.Answer{Abstains: true, Unsupported: true}
}
