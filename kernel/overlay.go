package kernel

import (
	"context"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/config"
	"acpd/sampler"
	"acpd/toolbridge"
)

// modelsAt returns the models as a directory's trusted files have them. An empty dir has the user's own.
func (p *projects) modelsAt(dir string) *models {
	if dir == "" {
		return p.models
	}
	dir, err := toolbridge.RealPath(dir)
	if err != nil {
		return p.models
	}
	overlay, err := p.loader.Overlay(dir)
	return p.modelsUnder(dir, overlay, err)
}

func (p *projects) modelsUnder(dir string, overlay config.Overlay, broken error) *models {
	switch last, known := p.overlays.Load(dir); {
	case broken != nil && known: // a file that is half saved must not send the code elsewhere
		overlay = last.(config.Overlay)
	case known || overlay.Key() != "":
		p.overlays.Store(dir, overlay)
	}
	return &models{Manager: p.models.Under(overlay), picks: p.models.picks}
}

// fastRoute finds the model for small jobs beside a session's own, if there is one.
func (p *projects) fastRoute(ctx context.Context, session chatstate.State) (route sampler.Route, ok bool, err error) {
	route, ok, err = p.modelsAt(session.RealDir).FastRoute(ctx, session.Settings.Model)
	return route, ok, typed(err)
}

// dirFor returns the directory whose connections a stored session's new model may name.
func (s *Service) dirFor(id string, setup Setup) string {
	if setup.Dir != "" || setup.Change.Model == nil {
		return setup.Dir
	}
	for e, err := range s.Events(id) {
		if err != nil {
			break // opening the session reports it
		}
		start, _ := e.Body.(event.SessionStarted)
		return start.Dir
	}
	return ""
}

func (s *session) noteChoice(change Change) {
	if change.Model != nil {
		s.shelf.modelChosen.Store(true)
	}
}

// modelFollower gives a new session the model of a project that is trusted only as its first turn begins.
func (p *projects) modelFollower(s *session) actor.Interceptor {
	return actor.Interceptor{Name: "choosing a model", At: actor.BeforeTurn, Run: func(ctx context.Context, m actor.Moment) (goOn actor.Verdict, _ error) {
		state, err := m.Log.State(ctx)
		if err != nil || state.Turns > 1 || s.shelf.modelChosen.Load() {
			return goOn, err
		}
		if models := p.lastLook(s).models; models.Manager != p.models.Manager {
			if model := models.KnownDefault().Model; model != "" {
				_, err = s.actor.Configure(func(now *event.Settings) { now.Model = model })()
			}
		}
		return goOn, err
	}}
}
