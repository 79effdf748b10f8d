// Package leaks gives a model a second try when its tool call came out as text.
//
// Local models do that when they slip in their own call syntax, or when the
// server's template does not fit them. The text is never run as a call: it may
// be an example, or a quotation from a file.
package leaks

import (
	"context"
	"regexp"
	"strings"

	"acpd/actor"
	"acpd/event"
)

const (
	advice = "Your last message holds a tool call written as text, so nothing ran. " +
		"Make the call through the tool-calling interface. If you meant no call, just give your answer."
	retrying = "The model wrote a tool call as text, so nothing ran. Asking it again."
	givingUp = "The model wrote a tool call as text again, so nothing ran. " +
		"Check that the server has tool calling turned on (llama-server needs --jinja), or pick a model that was trained for it."
)

// Interceptor watches one session.
func Interceptor() actor.Interceptor {
	type place struct{ turn, step int }
	var secondTry place
	return actor.Interceptor{Name: "leaks", At: actor.BeforeStop, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		step, err := m.Log.LastStep(ctx)
		if err != nil || len(step) == 0 {
			return actor.Verdict{}, err
		}
		var tools []string
		for _, spec := range m.Tools.Specs() {
			tools = append(tools, spec.Name)
		}
		text := event.PlainText(step[0].Content)
		if text == "" { // the call may have slipped into the thought
			text = step[0].Thought
		}
		switch {
		case !holdsCall(text, tools):
			return actor.Verdict{}, nil
		case secondTry == place{m.Turn, m.Step}:
			return actor.Verdict{Refuse: givingUp, Reason: event.StopUnfinished}, nil
		}
		secondTry = place{m.Turn, m.Step + 1}
		return actor.Verdict{Continue: advice}, m.Log.Record(ctx, event.Notice{Text: retrying})
	}}
}

// holdsCall looks for a call of one of the tools, in the syntaxes that model families are trained on.
func holdsCall(text string, tools []string) bool {
	var named []string
	for _, tool := range tools {
		if strings.Contains(text, tool) {
			named = append(named, regexp.QuoteMeta(tool))
		}
	}
	if len(named) == 0 || !strings.ContainsAny(text, "{<[") { // most replies end here
		return false
	}
	name := "(?:" + strings.Join(named, "|") + `)\b`
	return regexp.MustCompile(strings.Join([]string{
		`"(?:name|tool)"\s*:\s*"` + name + `"\s*,\s*"(?:arguments|parameters|args|input)"\s*:`, // Hermes, Qwen, Llama
		`<(?:function=|function name="|invoke name="|tool_call>\s*)` + name,                    // Qwen Coder, Claude, GLM
		`\[TOOL_CALLS\]\s*` + name, // Mistral
		`to=functions\.` + name,    // gpt-oss
		`<[|｜][^>\n]*(?:tool|DSML)[^>\n]*?(?:>\s*(?:functions\.|call:|\[)?|name=")` + name, // DeepSeek, Kimi, Gemma
	}, "|")).MatchString(withoutExamples(text))
}

// withoutExamples drops inline code, and each fenced block that more text follows.
// A model that means a call stops after it.
func withoutExamples(text string) string {
	var kept strings.Builder
	inline := regexp.MustCompile("`[^`\n]*`")
	pieces := strings.Split(strings.TrimSuffix(strings.TrimSpace(text), "```"), "```")
	for i, piece := range pieces {
		if i%2 == 0 {
			kept.WriteString(inline.ReplaceAllString(piece, ""))
		} else if i == len(pieces)-1 {
			kept.WriteString(piece)
		}
	}
	return kept.String()
}
