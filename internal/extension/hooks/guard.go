package hooks

import (
	"cmp"
	"context"

	"acpd/actor"
	"acpd/event"
	"acpd/toolbridge"
)

// Guard runs a session's PreToolUse hooks on a call that the model did not make, such as
// a command in a skill's text. [Feature] initializes it; the zero value has no hooks.
type Guard struct{ session *session }

// CheckCall returns a verdict that refuses call, asks about it, or is empty. A hook cannot allow or rewrite such a call.
func (g *Guard) CheckCall(ctx context.Context, call event.Call, access []toolbridge.Access) (verdict actor.Verdict, _ error) {
	s := g.session
	if s == nil {
		return verdict, nil
	}
	if err := s.adopt(s.Seen()); err != nil {
		return verdict, err
	}
	_, errands, err := s.callErrands(ctx, "PreToolUse", actor.Moment{Call: call, Access: access})
	if err != nil {
		return verdict, err
	}
	all, err := s.fire(ctx, errands)
	for _, a := range all {
		if a.decision == ask {
			verdict.Ask = a.describeQuestion()
		} else if a.rewrites() {
			verdict.Ask = a.hook.String() + " would change this command"
		}
	}
	verdict.Refuse = cmp.Or(all.blocks("blocked it"), all.halt())
	return verdict, err
}
