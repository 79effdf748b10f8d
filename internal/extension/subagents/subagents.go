// Package subagents is the tool that hands a task to a child session, and returns its answer.
//
// A child has its own actors and log, and lives for the length of one call,
// whose goroutine owns it. So whatever ends the parent's call ends the child.
//
//   - subagents.go is the tool, and kinds.go the agents that it can start.
//   - link.go runs one child, and relay.go copies what the user sees of it into the parent's log.
//   - limits.go is what the children of one turn share, and clock.go is one child's time.
//   - rights.go narrows a child's tools to those of its kind.
package subagents

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/escape"
	"acpd/internal/setup"
	"acpd/toolbridge"
)

// ToolName is what a model calls.
const ToolName = "subagent"

//go:embed subagent.md
var description string

// Host is the session that starts subagents.
type Host interface {
	Limits() (config.Subagents, error)
	// Agents returns the kinds that are defined in files.
	Agents() []setup.Agent
	// Start opens a child's session, with no prompt yet.
	Start(context.Context, *Link) (Child, error)
}

// Child is a subagent's open session.
type Child struct {
	Log    actor.Log
	Submit func(actor.Prompt) (*actor.Ticket, error)
	// Close stops its turn, and returns once all that it started has ended.
	Close func() error
}

// Team is one session's subagents.
type Team struct {
	host Host
	log  actor.Log
	// above is set if the session is itself a subagent.
	above *Link

	mu    sync.Mutex
	turn  *turn // nil until the running turn starts its first
	slots chan struct{}
}

// NewTeam does no I/O.
func NewTeam(host Host, log actor.Log, above *Link) *Team {
	return &Team{host: host, log: log, above: above}
}

// Feature is empty for a subagent that is as deep as any may be.
func (t *Team) Feature() actor.Feature {
	if t.above != nil && t.above.depth() >= t.above.turn.Depth {
		return actor.Feature{}
	}
	return actor.Feature{
		Tools: []toolbridge.Tool{toolbridge.New(ToolName, strings.TrimSpace(description), t.plan)},
		Interceptors: []actor.Interceptor{
			{Name: "subagents", At: actor.BeforeTurn, Run: t.beforeTurn},
			{Name: "listing the subagents", At: actor.BeforeStep, Run: t.listKinds},
		},
	}
}

// Cancel stops the subagent with a path, at any depth, if it is running. It does not wait.
func (t *Team) Cancel(path string) {
	t.mu.Lock()
	turn := t.turn
	t.mu.Unlock()
	if turn != nil {
		turn.stop(stopped{event.StopCancelled, "the user stopped it. Do not start it again unless they ask"}, func(l *Link) bool { return l.Path == path })
	}
}

type arguments struct {
	Description string `json:"description" jsonschema_description:"3 to 5 words, for the user."`
	Prompt      string `json:"prompt" jsonschema_description:"The task, all it must know, and what to report."`
	Kind        string `json:"subagent_type,omitempty" jsonschema_description:"general (default), or read-only: explore, plan."`
}

func (t *Team) plan(ws toolbridge.Workspace, args arguments) (toolbridge.Action, error) {
	agent, err := find(args.Kind, t.host.Agents())
	if err != nil {
		return toolbridge.Action{}, err
	} else if strings.TrimSpace(args.Prompt) == "" {
		return toolbridge.Action{}, errors.New("the prompt is empty; write the subagent's whole task there")
	}
	started := event.SubagentStarted{Call: ws.Caller.Call, Agent: agent.Name, Title: label(args.Description, agent.Name), Task: args.Prompt}
	return toolbridge.Action{
		Title: "Subagent (" + label(agent.Name, "") + "): " + started.Title, Kind: event.KindOther,
		Access: []toolbridge.Access{{Verb: toolbridge.Delegate, Target: agent.Name}},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			return t.run(ctx, agent, started)
		},
	}, nil
}

// label is short and has no brackets, as it stands in them before each call that the user is asked about.
func label(text, otherwise string) string {
	const most = 40
	text = strings.NewReplacer("[", "(", "]", ")").Replace(strings.Join(strings.Fields(escape.Controls(text)), " "))
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return cmp.Or(text, otherwise)
}

func (t *Team) run(ctx context.Context, agent setup.Agent, started event.SubagentStarted) (event.Result, error) {
	turn, slots, err := t.share()
	if err != nil {
		return event.Result{}, err
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return event.Failure("This call did not run: the turn was cancelled first."), nil
	}
	return newLink(t, turn, agent, started).run(ctx)
}

// share returns what the turn's subagents have in common. Each session has its
// own slots, or else those that wait for their own subagents could hold them all.
func (t *Team) share() (*turn, chan struct{}, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil {
		return t.turn, t.slots, nil
	}
	if t.above != nil {
		t.turn = t.above.turn
	} else if limits, err := t.host.Limits(); err == nil {
		t.turn = &turn{Subagents: limits}
	} else {
		return nil, nil, err
	}
	t.slots = make(chan struct{}, t.turn.Concurrent)
	return t.turn, t.slots, nil
}

func (t *Team) beforeTurn(context.Context, actor.Moment) (goOn actor.Verdict, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.turn = nil
	return goOn, nil
}

// listKinds leaves the tool's description as it is, so that a new file does not reset the provider's cache.
func (t *Team) listKinds(ctx context.Context, m actor.Moment) (goOn actor.Verdict, _ error) {
	note := event.Context{Topic: "further kinds of subagent"}
	if m.Tools.Has(ToolName) {
		note.Text = describe(t.host.Agents())
	}
	return goOn, m.Log.Record(ctx, note)
}
