// Package workflow is /plan, /spec and /goal: three ways in which a user sets
// the course of a longer piece of work.
//
// A session has one workflow at a time, and a new one closes the last. Its whole
// state is an event, so it outlives a restart and goes back with a rewind.
// What the model must know of it is context on a topic, which is stated again after a compaction.
//
//	active ─▶ ready ─▶ approved ─▶ completed    /plan and /spec
//	active ──────────────────────▶ completed    /goal
//
// Any state but the last can become closed.
package workflow

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/tasks"
	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

const eventKind = "workflow"

//go:embed *.md
var prompts embed.FS

func prompt(name string) string {
	text, _ := prompts.ReadFile(name + ".md") // the tests read each one
	return strings.TrimSpace(string(text))
}

type (
	kind  string
	state string
)

const (
	plan kind = "plan"
	spec kind = "spec"
	goal kind = "goal"

	active    state = "active"
	ready     state = "ready"
	approved  state = "approved"
	completed state = "completed"
	closed    state = "closed"
)

// flow is the event's data.
type flow struct {
	Kind    kind   `json:"kind"`
	State   state  `json:"state"`
	Request string `json:"request,omitempty"`
	// Outcome says how it came to be completed or closed.
	Outcome string `json:"outcome,omitempty"`

	Plan string `json:"plan,omitempty"`
	// Name is a spec's folder, and Written holds the hash of each file as acpd wrote it.
	Name    string            `json:"name,omitempty"`
	Written map[string]string `json:"written,omitempty"`
	Pursuit pursuit           `json:"pursuit,omitzero"`
}

func (f flow) is(k kind, states ...state) bool {
	return f.Kind == k && slices.Contains(states, f.State)
}

func (f flow) open() bool { return f.is(f.Kind, active, ready, approved) }

// Host is what the workflows need of their session.
type Host struct {
	Log       actor.Log
	Ask       actor.Asker
	Workspace func(context.Context) (toolbridge.Workspace, error)
	SetMode   func(event.Mode) error
	// Modes are those in which a plan can be carried out.
	Modes []event.Mode
	// GetModeName returns the name that a mode has in the picker.
	GetModeName func(event.Mode) string
}

// Workflows are one session's. Only its turns and exclusive commands change them.
type Workflows struct {
	Host
	files textfile.Store
	// idleStops counts how often in a row the model has stopped short of the goal without doing anything.
	idleStops, lastStop int
	syncFailure         string
}

// New does no I/O.
func New(host Host) *Workflows { return &Workflows{Host: host} }

// Feature returns the three commands, with their tools.
func (w *Workflows) Feature() actor.Feature {
	at := func(point actor.Point, run func(context.Context, actor.Moment, flow) (actor.Verdict, error)) actor.Interceptor {
		return actor.Interceptor{Name: "the workflow", At: point, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
			f, err := w.load(ctx)
			if err != nil {
				return actor.Verdict{}, err
			}
			return run(ctx, m, f)
		}}
	}
	return actor.Feature{
		Tools: []toolbridge.Tool{
			toolbridge.New("submit_plan", prompt("submit_plan"), w.submitPlan).Deferred(),
			toolbridge.New("submit_spec", prompt("submit_spec"), w.submitSpec).Deferred(),
			toolbridge.New("finish_goal", prompt("finish_goal"), w.finishGoal).Deferred(),
		},
		Interceptors: []actor.Interceptor{
			at(actor.BeforeStep, w.briefPlan), at(actor.BeforeStep, w.briefSpec), at(actor.BeforeStep, w.briefGoal),
			at(actor.BeforeCall, w.holdForSpec), at(actor.AfterCall, w.offerSpec),
			at(actor.BeforeCompaction, keepPlan), at(actor.AfterRewind, w.resumePlanning),
			at(actor.BeforeStop, w.complete), at(actor.BeforeStop, w.pursue),
		},
		SlashCommands: []actor.SlashCommand{
			w.command(plan, "[task | approve [mode] | drop]", "Have a plan drafted with nothing changed, and approve it", w.planCommand),
			w.command(spec, "[feature | approve | drop]", "Have a spec, tasks and a checklist written as files, and approve them", w.specCommand),
			w.command(goal, "[--steps N] [--cost $] [--time 30m] goal | resume | drop", "Keep working until a goal is met, or its budget ends", w.goalCommand),
		},
	}
}

func (w *Workflows) load(ctx context.Context) (f flow, _ error) {
	data, err := w.Log.Latest(ctx, eventKind)
	if data == nil || json.Unmarshal(data, &f) != nil || f.Name != "" && !isSpecName(f.Name) {
		return flow{}, err // an import can hold anything
	}
	return f, err
}

func (w *Workflows) save(ctx context.Context, f flow, s state, outcome string) error {
	f.State, f.Outcome = s, outcome
	body, err := event.NewCustom(eventKind, f)
	if err != nil {
		return err
	}
	return w.Log.Record(ctx, body)
}

// begin closes the last workflow, if that is open, and starts the next.
func (w *Workflows) begin(ctx context.Context, last, next flow) error {
	if last.open() {
		if err := w.save(ctx, last, closed, fmt.Sprintf("A new %s replaced it.", next.Kind)); err != nil {
			return err
		}
	}
	return w.save(ctx, next, active, "")
}

func (w *Workflows) drop(ctx context.Context, f flow) error {
	err := cmp.Or(w.save(ctx, f, closed, "You dropped it."), w.Log.Record(ctx, event.Context{Text: fmt.Sprintf("The user has dropped the %s. Do not carry it out.", f.Kind)}))
	if session, _ := w.Log.State(ctx); err == nil && f.Kind == plan && session.Settings.Mode == event.ModePlan {
		return w.SetMode(beforePlan(session.Settings))
	}
	return err
}

// complete ends an approved plan or spec once the model stops with no task left.
func (w *Workflows) complete(ctx context.Context, _ actor.Moment, f flow) (goOn actor.Verdict, _ error) {
	if f.State != approved {
		return goOn, nil
	}
	list, err := tasks.Load(ctx, w.Log)
	if err != nil || list.Open() > 0 {
		return goOn, err
	}
	return goOn, w.save(ctx, f, completed, "")
}

func (w *Workflows) tell(ctx context.Context, topic, text string) (actor.Verdict, error) {
	return actor.Verdict{}, w.Log.Record(ctx, event.Context{Topic: topic, Text: text})
}

func attend(display event.Display, run func(context.Context) (string, error)) toolbridge.Action {
	return toolbridge.Action{
		Display: display,
		Access:  []toolbridge.Access{{Verb: toolbridge.Attend}},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			text, err := run(ctx)
			return event.Result{Content: []event.Content{event.Text(text)}}, err
		},
	}
}

func invalid(format string, args ...any) error {
	return &actor.Invalid{Reason: fmt.Sprintf(format, args...)}
}
