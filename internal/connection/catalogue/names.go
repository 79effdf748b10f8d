package catalogue

import (
	"slices"
	"strings"
	"time"

	"acpd/sampler"
)

// Canonical drops what varies between the names of one model: letter case, a
// date, -latest, and what Bedrock, Vertex and Gemini put around it.
func Canonical(id string) string {
	id = strings.TrimPrefix(strings.ToLower(id), "models/")
	for _, vendor := range []string{"anthropic.", "openai."} {
		if _, rest, found := strings.Cut(id, vendor); found {
			id = strings.TrimSuffix(rest, "-v1:0")
		}
	}
	id, _, _ = strings.Cut(id, "@")
	for _, layout := range []string{"-20060102", "-2006-01-02"} {
		if at := len(id) - len(layout); at > 0 && strings.HasPrefix(id[at:], "-20") {
			if _, err := time.Parse(layout, id[at:]); err == nil {
				id = id[:at]
			}
		}
	}
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(id, "-latest"), "-0"), ".", "-")
}

// TakesPatches reports whether a model was trained on apply_patch: GPT from
// 4.1 on, Codex, o3 and o4, under any router's prefix.
func TakesPatches(id string) bool {
	name := getBaseName(id) + "-"
	return sampler.IsGPT5OrLater(id) || hasPrefix(name, "gpt-4-1-", "gpt-4-5-", "o3-", "o4-", "codex-")
}

// Chats guesses from its name whether a model holds conversations. Most
// servers list those that embed, speak or draw with nothing else to tell them by.
func Chats(id string) bool {
	id = strings.ToLower(id)
	others := []string{
		"embed", "rerank", "bge-", "minilm", "whisper", "tts", "transcribe", "realtime", "moderation", "-guard", "dall-e", "-image", "imagen",
		"-audio", "-video", "-live", "imagine", "sora", "veo-", "lyria", "banana", "orpheus", "safeguard", "-ocr",
	}
	return !slices.ContainsFunc(others, func(word string) bool { return strings.Contains(id, word) })
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
