package connection

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
)

// entry is a model in any provider's list.
type entry struct {
	ID, Name string
	Aliases  []string // Mistral

	ContextLength       uint32 `json:"context_length"`        // OpenRouter; Ollama, once loaded
	ContextWindow       uint32 `json:"context_window"`        // Groq
	MaxContextLength    uint32 `json:"max_context_length"`    // Mistral
	MaxModelLen         uint32 `json:"max_model_len"`         // vLLM
	LoadedContextLength uint32 `json:"loaded_context_length"` // LM Studio
	MaxInputTokens      uint32 `json:"max_input_tokens"`      // Anthropic's name for the window

	MaxTokens           uint32 `json:"max_tokens"`            // Anthropic
	MaxCompletionTokens uint32 `json:"max_completion_tokens"` // Groq

	Active       *bool  // Groq
	ShutdownDate string `json:"shutdown_date"` // OpenAI
	Lifecycle    string // Anthropic

	// Capabilities are an object from Mistral or Anthropic, or a list from a local server.
	Capabilities json.RawMessage
	Type, State  string                 // LM Studio
	Status       struct{ Value string } // llama.cpp as a router

	RemoteHost string   `json:"remote_host"` // Ollama
	Details    struct { // Ollama
		Family        string
		ContextLength uint32 `json:"context_length"`
	}

	openRouterFields

	loaded bool // it is from a list of the models in memory
}

// isRetired reports whether the list itself says that the model is no longer served at now.
func (e entry) isRetired(now time.Time) bool {
	shutdown, err := time.Parse(time.DateOnly, e.ShutdownDate)
	return e.Lifecycle == "retired" || e.Active != nil && !*e.Active || err == nil && now.After(shutdown.AddDate(0, 0, 1))
}

func (e entry) served(provider string) served {
	m := served{
		id:         cmp.Or(e.ID, e.Name),
		aliases:    e.Aliases,
		loaded:     e.loaded || e.State == "loaded" || e.Status.Value == "loaded",
		isUnusable: e.Type == "embeddings" || strings.Contains(e.Details.Family, "bert"),

		isRemote: e.RemoteHost != "",
	}
	if len(m.id) > 256 || strings.ContainsFunc(m.id, unicode.IsControl) {
		return served{}
	}
	m.MaxOutputTokens = cmp.Or(e.MaxCompletionTokens, e.MaxTokens, e.TopProvider.MaxCompletionTokens)
	m.ContextWindow = cmp.Or(e.LoadedContextLength, e.MaxModelLen, e.ContextLength, e.ContextWindow, e.MaxContextLength, e.MaxInputTokens)
	switch {
	case provider == "gemini":
		m.id = strings.TrimPrefix(m.id, "models/")
	// A local server also tells what a model was trained for, which is far more than it gets.
	case provider == "lmstudio":
		m.ContextWindow = e.LoadedContextLength
	case m.isRemote:
		m.ContextWindow = e.Details.ContextLength
	case provider == "ollama" && !e.loaded:
		m.ContextWindow = 0
	}

	var list []string
	switch {
	case e.Type == "llm" || e.Type == "vlm":
		m.Images = new(e.Type == "vlm")
	case len(e.Architecture.Inputs) > 0:
		m.Images = new(slices.Contains(e.Architecture.Inputs, "image"))
	case provider == "anthropic":
		m.applyAnthropicCapabilities(e.Capabilities)
	case provider == "ollama" && json.Unmarshal(e.Capabilities, &list) == nil && len(list) > 0:
		m.applyOllamaCapabilities(list)
	default:
		m.applyMistralCapabilities(e.Capabilities)
	}
	if provider == "openrouter" { // other servers use the same fields with other units
		m.applyOpenRouterFields(e.openRouterFields)
	}
	return m
}
