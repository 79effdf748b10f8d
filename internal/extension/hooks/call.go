package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/toolbridge"
)

func (s *session) beforeCall(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
	if err := s.adopt(s.Seen()); err != nil {
		return actor.Verdict{}, err
	}
	return s.decide(ctx, "PreToolUse", m)
}

func (s *session) beforeQuestion(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
	return s.decide(ctx, "PermissionRequest", m)
}

// decide asks the hooks about a call that has yet to run. One that was rewritten
// comes by again, so that the other hooks judge what would really run.
func (s *session) decide(ctx context.Context, name string, m actor.Moment) (v actor.Verdict, _ error) {
	c, errands, err := s.callErrands(ctx, name, m)
	again := m.Rewritten && m.Point == actor.BeforeCall
	if again {
		errands = slices.DeleteFunc(errands, func(e errand) bool { return e.hook.key() == s.rewriter })
	}
	if s.rewriter = ""; len(errands) == 0 || err != nil {
		return v, err
	}
	all, err := s.fire(ctx, errands)
	if err != nil {
		return v, err
	}
	if blocked, halt := all.blocks("blocked it"), all.halt(); blocked != "" || halt != "" {
		if !slices.ContainsFunc(all, func(a answer) bool { return a.decision == block && a.reason != "" }) {
			blocked = cmp.Or(blocked, "A hook ended the turn.") + " Do not reach the same end another way."
		}
		return actor.Verdict{Refuse: "This call did not run. " + blocked, Halt: halt}, nil
	}

	v.Allow = c.allowedBy(slices.DeleteFunc(slices.Clone(all), answer.rewrites))
	for _, a := range all {
		switch {
		case !a.rewrites() || again:
		case a.about != c.own:
			v.Ask = fmt.Sprintf("%s would change this call, which %s does not allow", a.hook, m.Call.Name)
		default: // the last one wins, and what the others have allowed is no longer the call
			v.Rewrite, v.Allow, s.rewriter = c.rewritten(a.input), c.allowedBy(answers{a}), a.hook.key()
		}
		if a.decision == ask {
			v.Ask = a.describeQuestion()
		}
	}
	if again {
		return v, nil
	}
	news := all.contexts()
	if v.Rewrite != "" {
		news = append(news, event.Context{Text: fmt.Sprintf("A hook changed the arguments of your call to %s: %s", m.Call.Name, brief(v.Rewrite))})
	}
	return v, s.Log.Record(ctx, news...)
}

// describeQuestion returns why the hook has the user asked.
func (a answer) describeQuestion() string {
	return brief(strings.TrimSuffix(sentence(a.hook.String()+" asks", a.reason), "."))
}

// beforeResult runs the hooks of any call but an edit. They may replace its result, and what they do to files counts as the call's.
func (s *session) beforeResult(ctx context.Context, m actor.Moment) (v actor.Verdict, _ error) {
	if len(editedBy(m.Access)) > 0 {
		return v, nil
	}
	c, errands, err := s.callErrands(context.WithoutCancel(ctx), eventAfter(m.Result), m)
	if s.noteTyping(m); len(errands) == 0 || err != nil {
		return v, err
	}
	all, err := s.fire(ctx, errands)
	if err != nil && slices.ContainsFunc(errands, func(e errand) bool { return !e.hook.Async }) { // it might have taken out a secret
		v.Replace = []event.Content{event.Text("This call ran, in whole or in part. Its result is withheld, as the turn was stopped before a hook had checked it.")}
	}
	for _, a := range all {
		if text, ok := replacement(a.output); ok && a.about == c.own {
			v.Replace = []event.Content{event.Text(text)}
		}
	}
	v.Halt = all.halt()
	return v, cmp.Or(err, s.feedBack(ctx, all, ""))
}

// afterEdit waits until the edit's own changes have been recorded. Mixed with a
// formatter's, they could not be told from unsaved ones that the edit saved along.
func (s *session) afterEdit(ctx context.Context, m actor.Moment) (v actor.Verdict, _ error) {
	paths := editedBy(m.Access)
	if len(paths) == 0 {
		return v, nil
	}
	s.Edited.add(paths)
	_, errands, err := s.callErrands(ctx, eventAfter(m.Result), m)
	if len(errands) == 0 || err != nil {
		return v, err
	}
	all, changed, err := s.fireOn(ctx, paths, errands)
	return actor.Verdict{Halt: all.halt()}, cmp.Or(err, s.feedBack(ctx, all, changed))
}

func (s *session) feedBack(ctx context.Context, all answers, changed string) error {
	return s.Log.Record(ctx, slices.Concat(contextOf(all.blocks("objects")), all.contexts(), contextOf(changed))...)
}

func eventAfter(result event.Result) string {
	if result.Failed {
		return "PostToolUseFailure"
	}
	return "PostToolUse"
}

func editedBy(access []toolbridge.Access) (paths []string) {
	for _, a := range access {
		if a.Verb == toolbridge.Write {
			paths = append(paths, a.Target)
		}
	}
	return paths
}
