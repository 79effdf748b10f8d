package connection

import (
	"context"
	"fmt"
	"slices"

	"acpd/internal/config"
)

// ListAdvice returns what the user should know about how model is authorized, served and priced.
func (m *Manager) ListAdvice(ctx context.Context, model string) (advice []*config.Fault) {
	l, id, err := m.find(model)
	if err != nil {
		return nil
	}
	if l.fellBack() {
		advice = append(advice, &config.Fault{Cause: "the key in " + l.APIKeyEnv + " was refused, so the one from acpd login is used", Remedy: "mend or unset " + l.APIKeyEnv})
	}
	if l.Provider == "ollama" {
		if _, err := m.Route(ctx, model); err == nil { // which refreshes the server's list
			advice = append(advice, l.checkOllamaModel(id))
		}
	}
	return slices.DeleteFunc(append(advice, l.checkPrice(id)), func(fault *config.Fault) bool { return fault == nil })
}

func (l *link) checkOllamaModel(id string) *config.Fault {
	const tinyWindow, recommendedWindow = 8192, 64_000
	listed, configuredWindow := l.lastProbe().listing.find(id), l.TraitsOf(id).ContextWindow
	switch {
	case listed == nil:
		return nil
	case listed.isUnusable:
		return &config.Fault{Cause: "Ollama reports that " + id + " does not support tools", Remedy: `choose a model from "acpd models ` + l.Name + `/"`}
	case listed.isRemote, listed.ContextWindow == 0, listed.ContextWindow > tinyWindow && listed.ContextWindow >= configuredWindow:
		return nil
	}
	return &config.Fault{
		Cause:  fmt.Sprintf("Ollama runs %s with a window of only %d tokens, and silently drops what does not fit", id, listed.ContextWindow),
		Remedy: fmt.Sprintf("restart Ollama with OLLAMA_CONTEXT_LENGTH=%d or more", max(recommendedWindow, configuredWindow)),
	}
}

// checkPrice returns a warning if the price of the model id is an estimate, and otherwise nil.
func (l *link) checkPrice(id string) *config.Fault {
	t := l.resolveTraits(id)
	if t.priceSource == "" {
		return nil
	}
	return &config.Fault{
		Cause: fmt.Sprintf("the price of %s is unknown, so its cost is estimated at the rates of %s ($%g input and $%g output per million tokens), and the bill may differ",
			l.Name+"/"+id, t.priceSource, t.Price.Input, t.Price.Output),
		Remedy: fmt.Sprintf("set price under [connections.%s.models.%q] in config.toml", l.Name, id),
	}
}
