package acp

import (
	"fmt"
	"strings"

	"acpd/actor"
)

// A client that keeps no connection open, such as curl, lists a session's questions and answers them by id.

type questionMeta struct {
	QuestionID string `json:"questionId"`
}

func (c *connection) metaOf(q actor.Question) questionMeta {
	if !c.shared() {
		return questionMeta{}
	}
	return questionMeta{q.ID}
}

type questionsResult struct {
	Questions []openQuestion `json:"questions"`
}

// openQuestion holds the params of the request that a following client is sent.
type openQuestion struct {
	QuestionID string             `json:"questionId"`
	Permission *permissionParams  `json:"permission,omitempty"`
	Form       *elicitationParams `json:"form,omitempty"`
}

func (c *connection) listQuestions(_ *request, p sessionParams) (finish[questionsResult], error) {
	f, err := c.feed(p.SessionID)
	if err != nil {
		return nil, err
	}
	return func() (questionsResult, error) {
		result := questionsResult{[]openQuestion{}}
		questions, err := c.service.Questions(p.SessionID)
		for _, q := range questions {
			open := openQuestion{QuestionID: q.ID}
			if q.Form != nil {
				open.Form = new(formOf(f.id, q))
			} else {
				call := shownCall{display: q.Display}
				call.call.ID = q.Call
				open.Permission = &permissionParams{SessionID: f.id, ToolCall: newTranslator(*c.offers.Load(), nil).describe(&call, q.Diffs), Options: optionsOf(choicesOf(q, f.dir))}
			}
			result.Questions = append(result.Questions, open)
		}
		return result, err
	}, nil
}

type answerParams struct {
	sessionParams
	QuestionID string `json:"questionId" jsonschema:"required"`
	OptionID   string `json:"optionId"`
	elicitationResult
}

func (c *connection) answerQuestion(_ *request, p answerParams) (finish[empty], error) {
	f, err := c.feed(p.SessionID)
	if err != nil {
		return nil, err
	}
	return func() (empty, error) {
		return empty{}, c.service.Answer(p.SessionID, p.QuestionID, func(q actor.Question) (actor.Answer, error) { return p.answerTo(q, f.dir) })
	}, nil
}

func (p answerParams) answerTo(q actor.Question, sessionDir string) (actor.Answer, error) {
	if q.Form != nil {
		answer := p.answer(q.Form)
		if answer.Abstains {
			return answer, badParams(`this question is a form: give the action "accept" with its content, or "decline"`)
		}
		return answer, nil
	}
	choices := choicesOf(q, sessionDir)
	answer := chosen(choices, p.OptionID)
	if answer.Abstains {
		var ids []string
		for _, choice := range choices {
			ids = append(ids, choice.ID)
		}
		return answer, badParams(fmt.Sprintf("there is no optionId %.40q; choose from %s", p.OptionID, strings.Join(ids, ", ")))
	}
	return answer, nil
}
