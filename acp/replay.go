package acp

import (
	"context"
	"io"
	"iter"
	"sync"

	"acpd/event"
)

// Replay is [Serve] for an agent that only shows a transcript. A session plays
// it at its first prompt, or as it is loaded. No model is called, and nothing runs.
func Replay(ctx context.Context, events iter.Seq2[event.Event, error], in io.Reader, out io.Writer, options Options) error {
	c := newConnection(ctx, options)
	p := &playback{conn: c, events: events}
	c.methods = p.methods()
	return c.serve(ctx, in, out)
}

type playback struct {
	conn   *connection
	events iter.Seq2[event.Event, error]
	played sync.Map // the sessions that have shown it
}

func (p *playback) methods() []method {
	return []method{
		define("initialize", p.initialize, ""),
		define("session/new", p.newSession, ""),
		define("session/load", p.load, ""),
		define("session/prompt", p.prompt, ""),
	}
}

func (*playback) initialize(c *connection, r *request, params initializeParams) (finish[replayGreeting], error) {
	c.offers.Store(params.buildProfile())
	r.answer(replayGreeting{protocolVersion, agentInfo{"acpd", c.options.Version}, replayCapabilities{true}}, nil)
	return nil, nil
}

func (*playback) newSession(*connection, *request, empty) (finish[sessionParams], error) {
	return func() (sessionParams, error) { return sessionParams{event.NewID()}, nil }, nil
}

func (p *playback) load(_ *connection, _ *request, params sessionParams) (finish[empty], error) {
	p.played.Delete(params.SessionID)
	return func() (empty, error) { return empty{}, p.play(params.SessionID) }, nil
}

func (p *playback) prompt(_ *connection, _ *request, params sessionParams) (finish[promptResult], error) {
	return func() (promptResult, error) { return promptResult{event.StopEndTurn}, p.play(params.SessionID) }, nil
}

type replayGreeting struct {
	ProtocolVersion   int                `json:"protocolVersion"`
	AgentInfo         agentInfo          `json:"agentInfo"`
	AgentCapabilities replayCapabilities `json:"agentCapabilities"`
}

type replayCapabilities struct {
	LoadSession bool `json:"loadSession"`
}

func (p *playback) play(session string) error {
	t := newTranslator(*p.conn.offers.Load(), func(u update) { p.conn.sendUpdate(updateParams{SessionID: session, Update: u}) })
	if _, again := p.played.LoadOrStore(session, true); again { // its calls' ids are taken
		t.remark("acpd_"+event.NewID(), "The replay is over. Start a new session to see it again.")
		return nil
	}
	for e, err := range p.events {
		if err != nil {
			return err
		}
		t.translate(e, replayed)
	}
	return nil
}
