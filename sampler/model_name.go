package sampler

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The generations of Claude at which thinking changed, as ten times the version.
const (
	adaptiveSince    = 46 // an effort replaces the budget
	hiddenSince      = 47 // thinking is not shown unless requested; xhigh is new
	prefixBoundSince = 51 // a signature is valid only after the request prefix that produced it
)

// parseClaudeGeneration reads a Claude's generation from its name, as any host
// spells it. It returns 0 for other models.
func parseClaudeGeneration(model string) int {
	_, name, isClaude := strings.Cut(strings.ToLower(model), "claude")
	if !isClaude {
		return 0
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	i := slices.IndexFunc(words, func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) })
	if i < 0 || len(words[i]) > 2 {
		return hiddenSince // only recent models have no version in their name
	}
	major, err := strconv.Atoi(words[i])
	if err != nil {
		return hiddenSince
	}
	minor := 0
	if i+1 < len(words) && len(words[i+1]) == 1 { // a longer number is a date
		minor, _ = strconv.Atoi(words[i+1])
	}
	return 10*major + minor
}

// IsGPT5OrLater reports whether model is GPT-5 or a successor, under any router's prefix.
func IsGPT5OrLater(model string) bool {
	_, version, _ := strings.Cut(strings.ToLower(model), "gpt-")
	major, _ := strconv.Atoi(strings.TrimSuffix(version, strings.TrimLeftFunc(version, unicode.IsDigit)))
	return major >= 5 && major != 35 // which is Azure's spelling of 3.5
}

// IsReasoningSentTo reports whether the message's Thought and Echo go back to
// model, given as connection/model. They go to the model that wrote them, and
// from one Claude to another on a connection: Anthropic drops what a model cannot read.
func (m Message) IsReasoningSentTo(model string) bool {
	writerConnection, writer, _ := strings.Cut(m.Model, "/")
	readerConnection, reader, _ := strings.Cut(model, "/")
	return m.Model == model || writerConnection == readerConnection && parseClaudeGeneration(writer) > 0 && parseClaudeGeneration(reader) > 0
}

// IsReasoningPrefixBound reports whether the provider rejects the message's
// Echo once anything before the message has changed.
func (m Message) IsReasoningPrefixBound() bool {
	_, writer, _ := strings.Cut(m.Model, "/")
	return len(m.Echo) > 0 && parseClaudeGeneration(writer) >= prefixBoundSince
}
