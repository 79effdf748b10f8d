package config

import "slices"

// provider is a kind of service. Each that has a URL is also a built-in connection.
type provider struct {
	name, url, dialect string
	// local says that users run it themselves.
	local bool
}

// providers are in the order in which a default model is looked for.
func providers() []provider {
	return []provider{
		{name: "openai", url: "https://api.openai.com/v1", dialect: "responses"},
		{name: "anthropic", url: "https://api.anthropic.com/v1", dialect: "messages"},
		{name: "xai", url: "https://api.x.ai/v1", dialect: "responses"},
		{name: "deepseek", url: "https://api.deepseek.com"},
		{name: "openrouter", url: "https://openrouter.ai/api/v1"},
		{name: "groq", url: "https://api.groq.com/openai/v1"},
		{name: "mistral", url: "https://api.mistral.ai/v1"},
		{name: "gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai"},
		{name: "ollama", url: "http://localhost:11434/v1", local: true},
		{name: "llamacpp", url: "http://localhost:8080/v1", local: true},
		{name: "vllm", url: "http://localhost:8000/v1", local: true},
		{name: "lmstudio", url: "http://localhost:1234/v1", local: true},
		{name: "azure", dialect: "responses"},
	}
}

// providerNamed returns the zero provider for an unknown name.
func providerNamed(name string) provider {
	all := providers()
	if i := slices.IndexFunc(all, func(p provider) bool { return p.name == name }); i >= 0 {
		return all[i]
	}
	return provider{}
}

func providerNames() (names []string) {
	for _, p := range providers() {
		names = append(names, p.name)
	}
	slices.Sort(names)
	return names
}

func dialects() []string { return []string{"chat", "responses", "messages"} }

func thoughtLevels() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}
