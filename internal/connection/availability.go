package connection

import "slices"

// Availability is what a server's model list says about one model.
type Availability int

// The values.
const (
	// AvailabilityUnknown means that there is no list to check.
	AvailabilityUnknown Availability = iota
	Listed
	// Unlisted means that the list lacks the model, but the server may accept aliases that it does not list.
	Unlisted
	// NotServed means that the list lacks the model, and holds every name that the server accepts.
	NotServed
)

// GetAvailability checks connection/model against the last list of its server. It asks no server.
func (m *Manager) GetAvailability(model string) Availability {
	l, id, err := m.find(model)
	if err != nil {
		return AvailabilityUnknown
	}
	return l.getAvailability(id)
}

func (l *link) getAvailability(id string) Availability {
	p := l.lastProbe()
	switch {
	case !l.listsItsModels():
		return AvailabilityUnknown
	case p.listing.find(id) != nil:
		return Listed
	case len(p.listing.models) == 0 && (!l.Local || p.err != nil || p.ended.IsZero()):
		return AvailabilityUnknown
	case l.Provider == "llamacpp" && len(p.listing.models) <= 1: // it serves its one model under any name
		return Unlisted
	case l.Local, slices.Contains([]string{"groq", "mistral", "gemini"}, l.Provider):
		return NotServed
	case !l.Elsewhere && (l.Provider == "openai" || l.Provider == "anthropic"): // whose APIs many gateways imitate
		return NotServed
	}
	return Unlisted
}
