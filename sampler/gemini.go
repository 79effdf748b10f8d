package sampler

import (
	"strings"

	"acpd/event"
)

// geminiOptions is the "extra_body" of Gemini's chat endpoint.
type geminiOptions struct {
	Google struct {
		ThinkingConfig struct {
			IncludeThoughts bool   `json:"include_thoughts"`
			Level           string `json:"thinking_level,omitempty"`
		} `json:"thinking_config"`
	} `json:"google"`
}

// requestGeminiThoughts asks for thought summaries. Gemini rejects thinking_config
// beside reasoning_effort, so the effort moves into it, where the model takes a level.
func (r *chatRequest) requestGeminiThoughts(request Request) {
	takesLevel := !strings.Contains(r.Model, "gemini-2") && r.ReasoningEffort != noThought
	if !request.Route.mayReason() || request.omits(toThinkingConfig) || r.ReasoningEffort != "" && !takesLevel {
		return
	}
	config := &r.ExtraBody.Google.ThinkingConfig
	config.IncludeThoughts, config.Level, r.ReasoningEffort = true, r.ReasoningEffort, ""
}

// Gemini flags the chunks of a thought, and also wraps their text in these
// tags. The closing tag usually starts the first chunk of the answer.
const openGeminiThought, closeGeminiThought = "<thought>", "</thought>"

func (d *chatDecoder) addGeminiThought(text string) {
	thought, answer, isClosed := strings.Cut(strings.TrimPrefix(text, openGeminiThought), closeGeminiThought)
	d.inGeminiThought = !isClosed
	d.textBytes += len(thought)
	d.say(event.StreamThought, thought)
	d.tags.write(answer)
}
