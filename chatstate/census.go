package chatstate

import (
	"acpd/event"
	"acpd/sampler"
)

// Census says what fills a model's window, in tokens. A provider reports only
// the total, so the parts are estimates, scaled to add up to about that.
type Census struct {
	// Window is 0 if unknown.
	Used, Window int
	// Reported says that Used rests on the provider's own count.
	Reported bool

	System, Tools, Summary, Notes, Prompts, Replies, Results int
}

func (v *view) census(route sampler.Route, unsent event.Instructed) Census {
	if v.System == "" { // no request has been made yet
		v = &view{Instructed: unsent, conversation: v.conversation, notes: v.notes}
	}
	count := v.count(route.Origin())
	c := Census{
		Used: count.used(), Window: Window(route), Reported: count.reported > 0,
		System: v.systemTokens(), Tools: v.toolTokens(), Summary: contentTokens(v.recap), Notes: noteTokens(v.notes),
	}
	byRole := map[sampler.Role]*int{sampler.User: &c.Prompts, sampler.Assistant: &c.Replies, sampler.Tool: &c.Results}
	for i := range v.entries {
		e := &v.entries[i]
		c.Notes += noteTokens(e.notes)
		*byRole[e.Role] += e.tokens() - noteTokens(e.notes)
	}
	for _, part := range []*int{&c.System, &c.Tools, &c.Summary, &c.Notes, &c.Prompts, &c.Replies, &c.Results} {
		*part = scaled(*part, float64(c.Used)/float64(max(count.estimate, 1)))
	}
	return c
}
