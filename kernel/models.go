package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/connection"
	"acpd/sampler"
)

// models joins sessions to the connections' manager.
type models struct {
	*connection.Manager
	// picks maps a session's id to the [connection.Pick] that its user has yet to hear of.
	picks *sync.Map
}

func newModels(ctx context.Context, home, supervisor string, maxCost float64) *models {
	return &models{picks: new(sync.Map), Manager: connection.New(ctx, connection.Options{Home: home, Supervisor: supervisor, MaxCost: maxCost})}
}

// route finds the way to a model, or to the default one if model is empty.
func (m *models) route(ctx context.Context, model string) (sampler.Route, error) {
	route, err := m.Route(ctx, model)
	return route, typed(err)
}

// adoptDefault returns a change that gives a session the default model if it has
// none, so that it keeps that one when the default changes. It takes no default
// that is misspelt, so that mending the setting mends the session.
func (m *models) adoptDefault(id string) func(*event.Settings) {
	pick := m.KnownDefault()
	if m.checkName(pick.Model) != nil {
		return func(*event.Settings) {}
	}
	return func(now *event.Settings) {
		if now.Model == "" {
			if now.Model = pick.Model; pick.Why != "" {
				m.picks.Store(id, pick)
			}
		}
	}
}

func (m *models) checkName(model string) error {
	settings, err := m.Settings()
	if err != nil {
		return err
	}
	if _, _, err := settings.Find(model); err != nil {
		return &Invalid{Reason: err.Error()}
	}
	return nil
}

// modelInterceptors give a model to a session that was opened before there was one, and replace
// a picked model that is retired. They report the pick and each warning about the model once.
func (s *Service) modelInterceptors(of *session) []actor.Interceptor {
	reported := map[string]bool{}
	reportAdvice := func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		state, err := m.Log.State(ctx)
		if err != nil {
			return actor.Verdict{}, err
		}
		var notices []event.Body
		for _, advice := range s.projects.lastLook(of).models.ListAdvice(ctx, state.Settings.Model) {
			if text := advice.Error() + "."; !reported[text] {
				reported[text] = true
				notices = append(notices, event.Notice{Text: text})
			}
		}
		if len(notices) == 0 {
			return actor.Verdict{}, nil
		}
		return actor.Verdict{}, m.Log.Record(ctx, notices...)
	}
	resolveModel := func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		return actor.Verdict{}, s.resolveModel(ctx, of, m.Log)
	}
	return []actor.Interceptor{
		{Name: "choosing a model", At: actor.BeforeTurn, Run: resolveModel},
		{Name: "checking the model", At: actor.BeforeTurn, Run: reportAdvice},
		{Name: "checking the model", At: actor.BeforeStop, Run: reportAdvice}, // when the turn has had it loaded
	}
}

// pickedModelKind is the kind of the event that holds a [pickedModel].
const pickedModelKind = "model_picked"

// pickedModel records that acpd chose Model, and may therefore replace it. It never replaces a user's choice.
type pickedModel struct {
	Model string `json:"model"`
}

// resolveModel gives the session the default model if it has none, and replaces a picked model that is no longer served.
func (s *Service) resolveModel(ctx context.Context, of *session, log actor.Log) error {
	state, err := log.State(ctx)
	if err != nil {
		return err
	}
	if state.Settings.Model == "" {
		models := s.projects.modelsAt(state.RealDir)
		_, _ = models.FindDefault(ctx) // the request reports that there is none
		if state, err = of.actor.Configure(models.adoptDefault(state.ID))(); err != nil {
			return err
		}
	}
	stored, _ := s.models.picks.LoadAndDelete(state.ID)
	pick, isNew := stored.(connection.Pick)
	if isNew = isNew && pick.Model == state.Settings.Model; !isNew {
		var recorded pickedModel
		data, err := log.Latest(ctx, pickedModelKind)
		if err != nil || json.Unmarshal(data, &recorded) != nil || recorded.Model != state.Settings.Model {
			return err
		}
		pick = connection.Pick{Model: recorded.Model}
	}

	// A replacement may have come from a stale list, so the default itself is checked.
	preferred := cmp.Or(pick.Replaces, pick.Model)
	replacement := cmp.Or(s.projects.modelsAt(state.RealDir).ReplaceIfRetired(ctx, preferred), preferred)
	if replacement != pick.Model {
		state, err = of.actor.Configure(func(settings *event.Settings) {
			if settings.Model == pick.Model { // unless the user has chosen another meanwhile
				s.apply(Change{Model: &replacement}, settings)
			}
		})()
		if err != nil || state.Settings.Model != replacement {
			return err
		}
		pick.Model, pick.Replaces = replacement, preferred
		if replacement == preferred {
			pick.Replaces = ""
		}
	} else if !isNew {
		return nil
	}
	picked, err := event.NewCustom(pickedModelKind, pickedModel{pick.Model})
	if err != nil {
		return err
	}
	return log.Record(ctx, picked, event.Notice{Text: describePick(pick)})
}

func describePick(pick connection.Pick) string {
	const remedy = "To choose another, set model in config.toml."
	if pick.Replaces != "" {
		return fmt.Sprintf("The server does not list the default model %s, so acpd picked %s. %s", pick.Replaces, pick.Model, remedy)
	}
	return fmt.Sprintf("No model is set, so acpd picked %s, as %s. %s", pick.Model, pick.Why, remedy)
}
