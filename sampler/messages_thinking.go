package sampler

import "slices"

// takesAdaptiveThinking reports whether the model takes an effort instead of a
// budget. Servers that imitate Messages for other models know only budgets.
func (r Route) takesAdaptiveThinking() bool {
	return r.ThinkingForm == ThinkingAdaptive || r.ThinkingForm == ThinkingUnknown && parseClaudeGeneration(r.Model) >= adaptiveSince
}

// setThinking never sends "disabled", which the newest models reject. Adaptive
// thinking is on without a thought level too: those models put their notes
// between tool calls into thinking blocks, which are empty unless requested.
func (r *messagesRequest) setThinking(request Request) {
	if !request.Route.takesAdaptiveThinking() {
		r.setBudget(request)
		return
	}
	generation := parseClaudeGeneration(r.Model)
	hidesThinking := generation == 0 || generation >= hiddenSince
	levels := []string{"low", "medium", "high", "max"}
	if hidesThinking {
		levels = append(levels, "xhigh")
	}
	effort := request.effort(levels)
	if effort == noThought || effort == "minimal" {
		effort = "low"
	}
	r.OutputConfig.Effort = effort
	if !request.Route.mayReason() || request.ThoughtLevel == noThought || request.ThoughtLevel == "" && request.omits(toDefaultThinking) {
		return
	}
	r.Thinking.Type = "adaptive"
	if hidesThinking && !request.omits(toThinkingDisplay) {
		r.Thinking.Display = "summarized"
	}
}

func (r *messagesRequest) setBudget(request Request) {
	budgets := map[string]int{"minimal": 1024, "low": 4000, "medium": 10000, "high": 20000, "xhigh": 32000, "max": 48000}
	most := min(budgets[request.effort(nil)], r.MaxTokens*3/4) // it comes out of the limit
	// The limit shrinks at each step as the window fills, and any change of
	// budget voids the cached messages. So it falls a whole level at a time.
	budget := 0
	for _, tier := range budgets {
		if tier <= most {
			budget = max(budget, tier)
		}
	}
	if budget > 0 && request.ThoughtLevel != noThought && r.turnMayThink() {
		r.Thinking = thinkingOption{Type: "enabled", BudgetTokens: budget}
	}
}

// turnMayThink is false in a tool loop that did not begin with a thought, as
// after a change of model or of level. With a budget that would be rejected, so
// thinking waits for the next prompt.
func (r *messagesRequest) turnMayThink() bool {
	began := true
	for _, m := range slices.Backward(r.Messages) {
		switch first := m.Content[0].Type; {
		case m.Role == Assistant:
			began = first == "thinking" || first == "redacted_thinking"
		case first != "tool_result":
			return began
		}
	}
	return began
}
