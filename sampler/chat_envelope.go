package sampler

import (
	"strings"
	"unicode/utf8"
)

// envelope is the JSON around the text of a chunk that held nothing else.
// Many servers repeat it byte for byte with every token, and comparing it is
// far cheaper than parsing it. The zero value fits no chunk.
type envelope struct {
	before, after string
}

// envelopeOf returns the envelope of a chunk, given both as sent and as parsed.
func envelopeOf(data string, chunk chatChunk) envelope {
	const key = `"content"`
	if len(chunk.Choices) != 1 || strings.Count(data, key) != 1 {
		return envelope{}
	}
	delta := chunk.Choices[0].Delta
	onlyText := len(delta.Content) == 1 && delta.Content[0].Text != "" &&
		delta.Refusal == "" && delta.Reasoning == "" && (delta.ReasoningContent == nil || *delta.ReasoningContent == "") &&
		len(delta.ReasoningDetails) == 0 && len(delta.ToolCalls) == 0 && !delta.isGeminiThought()
	if !onlyText {
		return envelope{}
	}
	_, rest, _ := strings.Cut(data, key)
	rest, quoted := strings.CutPrefix(strings.TrimLeft(rest, ": "), `"`)
	text := delta.Content[0].Text
	if !quoted || !isLiteral(text) || !strings.HasPrefix(rest, text+`"`) {
		return envelope{}
	}
	return envelope{before: data[:len(data)-len(rest)], after: rest[len(text):]}
}

// open returns the text of a chunk that came in this envelope, if it needs no unescaping.
func (e envelope) open(data string) (text string, ok bool) {
	rest, opens := strings.CutPrefix(data, e.before)
	text, closes := strings.CutSuffix(rest, e.after)
	return text, e.before != "" && opens && closes && isLiteral(text)
}

// isLiteral says whether text stands for itself between quotes in JSON.
func isLiteral(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError
	})
}
