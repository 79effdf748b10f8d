package kernel

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/extension/hooks"
	"acpd/internal/extension/mcp"
	"acpd/internal/guard"
	"acpd/internal/setup"
	"acpd/persist"
)

// sessions owns the sessions that are open in this process.
type sessions struct {
	root        context.Context
	store       *persist.Store
	subscribers []Subscriber
	parts       func(*session) actor.Parts
	reachable   bool // see Options.Reachable
	shared      bool // see Options.Shared
	dismissals  sync.WaitGroup

	mu   sync.Mutex
	live map[string]*session // nil once the kernel is closing
	// changing holds the ids that are being opened, closed or deleted. That
	// waits for the disk, or for a turn to end, so it is not done under mu.
	changing map[string]bool
	changed  sync.Cond
	// dismissed holds the ids that were closed to be deleted, which their clients have yet to learn.
	dismissed map[string]bool
	// handedOver holds the ids that were closed for another process; see handOver.
	handedOver map[string]bool
}

// session is an open session.
type session struct {
	dir, realDir  string
	actor         *actor.Handle
	history       *chatstate.Handle
	attachment    attachment
	subscribers   sync.WaitGroup
	stopListening func()
	// These are guarded by the sessions' mu; see restLater.
	resting *time.Timer
	restDue time.Time
	// runLimit is what it may spend while an automation runs in it.
	runLimit atomic.Pointer[float64]
	// parent and agent are set for a subagent's session.
	parent *session
	agent  *setup.Agent
	family

	feature actor.Feature
	shelf   shelf
	edited  hooks.Paths
	hooked  hooks.Family
	// hookGuard runs the PreToolUse hooks on the commands in a skill's text.
	hookGuard hooks.Guard
	servers   *mcp.Pool // nil if it starts none
	// requested holds the MCP servers that its clients have asked for.
	requested atomic.Pointer[[]MCPServer]
}

func newSessions(root context.Context, store *persist.Store, subscribers []Subscriber, parts func(*session) actor.Parts) *sessions {
	m := &sessions{root: root, store: store, subscribers: subscribers, parts: parts, live: map[string]*session{}, changing: map[string]bool{}, dismissed: map[string]bool{}, handedOver: map[string]bool{}}
	m.changed.L = &m.mu
	return m
}

func (m *sessions) get(id string) (*session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.live[id]; s != nil {
		return s, nil
	}
	return nil, m.notOpen(id)
}

// getForWork also wants the session's directory, or else an edit would bring a project that has been moved back to its old place.
func (m *sessions) getForWork(id string) (*session, error) {
	s, err := m.get(id)
	if err != nil {
		return nil, err
	}
	return s, checkDir("the session's directory", s.dir)
}

func (m *sessions) all() []*session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.live))
}

func (m *sessions) create(dir string) (*session, error) {
	history, err := chatstate.Create(m.store, dir)
	if err != nil {
		return nil, err
	}
	return m.start(history)
}

// open returns a session, which it loads unless it is open already. If check
// rejects the session, it is left as it was found.
func (m *sessions) open(id string, check func(chatstate.State) error) (*session, error) {
	if err := notSubagent(id); err != nil {
		return nil, err
	}
	defer m.reserve(id)()
	ctx := m.logAs(id)
	if s, err := m.get(id); err == nil {
		m.restLater(id, s)
		return s, checkState(ctx, s.history, check)
	}
	history, err := m.openHistory(id)
	if err != nil {
		return nil, err
	}
	if err := checkState(ctx, history, check); err != nil {
		return nil, errors.Join(err, history.Close())
	}
	return m.start(history)
}

// openHistory takes ownership of a stored session, from another process if it is idle there.
func (m *sessions) openHistory(id string) (*chatstate.Handle, error) {
	m.store.RequestHandover(id)
	ctx := m.logAs(id)
	return chatstate.Open(zerolog.Ctx(ctx).With().Str("command", "open").Logger().WithContext(ctx), m.store, id)
}

// commitToClosed stores body in a session without starting its actor and features.
func (m *sessions) commitToClosed(id string, body event.Body) error {
	defer m.reserve(id)()
	if s, err := m.get(id); err == nil { // it was opened in the meantime
		return s.history.Commit(m.root, body)
	}
	history, err := m.openHistory(id)
	if err != nil {
		return err
	}
	return errors.Join(history.Commit(m.root, body), history.Close())
}

func checkState(ctx context.Context, history *chatstate.Handle, check func(chatstate.State) error) error {
	state, err := history.State(ctx)
	if err != nil {
		return err
	}
	return check(state)
}

func (m *sessions) start(history *chatstate.Handle) (*session, error) {
	state, err := history.State(m.root)
	if err != nil {
		return nil, errors.Join(err, history.Close())
	}
	ctx, s := m.logAs(state.ID), &session{dir: state.Dir, realDir: state.RealDir, history: history}
	s.attachment.patient = m.shared
	for _, follow := range m.subscribers {
		if cursor, err := history.Subscribe(ctx); err == nil {
			s.subscribers.Go(func() {
				_ = guard.Do(ctx, "a subscriber", func() error { follow(ctx, state.ID, history, cursor); return nil }) // which logs it
			})
		}
	}
	s.actor = actor.Start(ctx, m.parts(s))
	s.stopListening = m.listen(state.ID)

	m.mu.Lock()
	closing := m.live == nil
	if !closing {
		m.live[state.ID] = s
		delete(m.dismissed, state.ID)
		delete(m.handedOver, state.ID)
	}
	m.mu.Unlock()
	if closing {
		return nil, errors.Join(chatstate.ErrClosed, s.close())
	}
	return s, nil
}

// close stops a session if it is open, and then runs after before anyone can open it again.
func (m *sessions) close(id string, after func() error) error {
	if err := notSubagent(id); err != nil {
		return err
	}
	defer m.reserve(id)()
	m.mu.Lock()
	s := m.live[id]
	delete(m.handedOver, id)
	if delete(m.live, id); s != nil {
		s.stopResting()
	}
	m.mu.Unlock()
	if s == nil {
		return after()
	}
	return errors.Join(s.close(), after())
}

func (m *sessions) closeAll() error {
	m.mu.Lock()
	for len(m.changing) > 0 {
		m.changed.Wait()
	}
	live := slices.Collect(maps.Values(m.live))
	m.live = nil
	for _, s := range live {
		s.stopResting()
	}
	m.mu.Unlock()

	errs := make([]error, len(live))
	var closing sync.WaitGroup
	for i, s := range live {
		closing.Go(func() { errs[i] = s.close() })
	}
	closing.Wait()
	m.dismissals.Wait()
	return errors.Join(errs...)
}

func (s *session) close() error {
	s.stopListening()
	defer s.subscribers.Wait()
	return s.actor.Close()
}

// reserve waits until nobody else is opening, closing or deleting a session.
func (m *sessions) reserve(id string) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.changing[id] {
		m.changed.Wait()
	}
	m.changing[id] = true
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.changing, id)
		m.changed.Broadcast()
	}
}

func (m *sessions) logAs(id string) context.Context {
	return zerolog.Ctx(m.root).With().Str("session", id).Logger().WithContext(m.root)
}
