package hooks

import (
	"context"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/rule"
	"acpd/toolbridge"
)

// callErrands returns those of an event that is about a call.
func (s *session) callErrands(ctx context.Context, name string, m actor.Moment) (c *call, errands []errand, _ error) {
	hooks := s.due(name)
	if len(hooks) == 0 {
		return nil, nil, nil
	}
	state, err := s.Log.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	c = newCall(placeOf(state), m.Call, m.Access, s.typedInto(m.Access))
	if c.own.shared = m.Aliases.Shared; m.Aliases.Full != "" {
		c.own.names = []string{m.Aliases.Full}
	}
	for _, h := range hooks {
		for _, v := range c.shownTo(h) {
			if tool, _ := h.nameFor(v); h.applies(c, v) && (!v.gone || name != "PostToolUse") {
				errands = enlist(errands, h, run{c.payload(name, tool, v, m.Result), v})
			}
		}
	}
	return c, errands, nil
}

// shownTo returns the stand-ins that a hook matches, or else the call itself if it matches that.
func (c *call) shownTo(h hook) []*view {
	matched := slices.DeleteFunc(slices.Clone(c.standIns), func(v *view) bool { _, ok := h.nameFor(v); return !ok })
	if _, ok := h.nameFor(c.own); ok && len(matched) == 0 || len(matched) > 0 && c.Name == "apply_patch" && h.comesFrom(".codex") {
		return []*view{c.own}
	}
	return matched
}

// nameFor reports whether the matcher takes a view, and returns the name by which its script would know the tool.
func (h hook) nameFor(v *view) (name string, ok bool) {
	if name, ok := h.matching(slices.Concat(v.names, v.shared)...); ok {
		return name, true
	}
	others := []string{v.tool}
	if h.comesFrom(grokFolder) {
		others = append(others, rule.GrokName(v.names[0]))
	}
	_, ok = h.matching(others...)
	return v.names[0], ok
}

// applies tries a hook's "if" as a deny rule, which one part of a command is enough for. In doubt, the hook runs.
func (h hook) applies(c *call, v *view) bool {
	tool, _, _ := strings.Cut(h.If, "(")
	whole, err := rule.Parse(rule.Deny, tool, h.Path, h.Dir)
	if err == nil && (rule.Set{whole}).Tool(rule.Deny, v.tool) == nil && !slices.Contains(slices.Concat(v.names, v.shared), strings.TrimSpace(tool)) {
		return false
	}
	return tool == h.If || h.tryIf(c, v, rule.Deny, event.ModeBypass) != event.Allowed
}

// mayAllow tries it as an allow rule, so that a hook for "git status" does not allow whatever is run along with that.
func (h hook) mayAllow(c *call, v *view) bool {
	_, named := h.nameFor(&view{tool: v.tool, names: v.names}) // and not by a name that it shares
	return named && (!strings.Contains(h.If, "(") || h.tryIf(c, v, rule.Allow, event.ModeDefault) == event.Allowed)
}

// tryIf has the gate judge a view under that one rule. It returns "" if that is no rule.
func (h hook) tryIf(c *call, v *view, effect rule.Effect, mode event.Mode) event.Outcome {
	condition, err := rule.Parse(effect, h.If, h.Path, h.Dir)
	if err != nil {
		return ""
	}
	ws := c.place.Under(rule.Set{condition})
	ws.Mode, ws.Limits = mode, toolbridge.Limits{}
	return ws.Judge(event.Call{Name: v.tool, Arguments: c.Arguments}, toolbridge.Action{Access: v.access}).Outcome
}

func (c *call) payload(name, tool string, v *view, result event.Result) payload {
	p := payload{Tool: tool, OwnTool: c.Name, Input: v.input, Call: c.ID}
	if len(v.access) == 1 && v.access[0].Dir != "" {
		p.Dir = c.place.spell(v.access[0].Dir)
	}
	switch name {
	case "PostToolUse":
		p.Response = response(v, result)
	case "PostToolUseFailure":
		p.Error, p.IsInterrupt = failure(result), new(false)
	}
	return p
}

// typedInto returns the start of the line that a call would go on with, so that a guard sees a command that is typed in pieces.
func (s *session) typedInto(access []toolbridge.Access) string {
	if len(access) != 1 || access[0].Input == "" {
		return ""
	}
	return s.typed[access[0].Target]
}

func (s *session) noteTyping(m actor.Moment) {
	if len(m.Access) == 1 && m.Access[0].Input != "" && !m.Result.Failed {
		line := s.typedInto(m.Access) + m.Access[0].Input
		s.typed[m.Access[0].Target] = line[strings.LastIndexAny(line, "\r\n\x03\x04")+1:]
	}
}
