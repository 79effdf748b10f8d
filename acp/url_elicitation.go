package acp

import (
	"context"

	"acpd/actor"
)

type urlElicitationParams struct {
	SessionID     string       `json:"sessionId"`
	ToolCallID    string       `json:"toolCallId"`
	Mode          string       `json:"mode"`
	Message       string       `json:"message"`
	ElicitationID string       `json:"elicitationId"`
	URL           string       `json:"url"`
	Meta          questionMeta `json:"_meta,omitzero"`
}

type elicitationCompleteParams struct {
	ElicitationID string `json:"elicitationId"`
}

// elicitURL has the client show q.Visit, and open it if the user consents.
// The elicitation's id is q.ID, because those of MCP servers are not unique on this connection.
func (f *feed) elicitURL(ctx context.Context, q actor.Question) (actor.Answer, error) {
	if _, err := f.introduce(ctx, q.CallProposed); err != nil {
		return actor.Answer{}, err
	}
	params := urlElicitationParams{
		SessionID: f.sessionOf(q.Call), ToolCallID: q.Call, Mode: "url",
		Message: q.Visit.Message, ElicitationID: q.ID, URL: q.Visit.URL, Meta: f.conn.metaOf(q),
	}
	var result elicitationResult
	if err := f.conn.call(ctx, "elicitation/create", params, &result); err != nil {
		return actor.Answer{}, err
	}
	answer := chosen(q.Choices, result.Action)
	if answer.Allowed {
		answer.NotifyCompleted = func() {
			// It fails only if the client has disconnected.
			_ = f.conn.rpc.Notify(context.WithoutCancel(ctx), "elicitation/complete", elicitationCompleteParams{q.ID})
		}
	}
	return answer, nil
}
