package checkpoint

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/guard"
	"acpd/internal/snapshot"
)

// warmDelay, after the model's first words, spares a short answer the first snapshot's work.
const warmDelay = 250 * time.Millisecond

// tracker records one open session's changes. What can be done off the turn's
// path is a job. Jobs run one at a time and in order, and whoever is about to
// change files, or to read the ledger, first waits for those that there are.
type tracker struct {
	*Manager
	session string
	log     actor.Log
	vault   vault.Vault
	ctx     context.Context
	stop    context.CancelFunc
	jobs    sync.WaitGroup
	loading sync.Once
	// turnstile holds a token while a [Guest] has its turn.
	turnstile chan struct{}
	// watchListValid is false if watched must be derived from the ledger.
	watchListValid atomic.Bool

	mu      sync.Mutex
	lastJob <-chan struct{}
	open    *capture                      // of the call that is running
	carried map[string]*snapshot.Snapshot // by directory; see interval.go
	guests  map[*Guest]*command           // the command that each is running, or nil
	told    map[string]bool
	notices []event.Body
	// possibleJobs are the commands that are running as jobs, or may yet become jobs.
	possibleJobs []*command

	// These belong to the job that runs or, once it has waited for them all, to the turn.
	size         int64 // of the vault
	expiredAfter int   // the turn of the last look for what has expired
	watched      watchList
}

func newTracker(m *Manager, session string, log actor.Log) *tracker {
	none := make(chan struct{})
	close(none)
	t := &tracker{Manager: m, session: session, log: log, vault: m.vault(session), lastJob: none, told: map[string]bool{}, carried: map[string]*snapshot.Snapshot{}}
	t.turnstile, t.guests, t.watched = make(chan struct{}, 1), map[*Guest]*command{}, watchList{}
	t.ctx, t.stop = context.WithCancel(zerolog.Ctx(m.ctx).With().Str("session", session).Logger().WithContext(m.ctx))
	return t
}

// Interceptors returns the points at which a session is tracked. It needs [Manager.Follow] too.
func (m *Manager) Interceptors() []actor.Interceptor {
	at := func(point actor.Point, run func(*tracker, context.Context, actor.Moment) error) actor.Interceptor {
		return actor.Interceptor{Name: "recording changes to files", At: point, Run: func(ctx context.Context, moment actor.Moment) (actor.Verdict, error) {
			if (point == actor.BeforeRun || point == actor.AfterCall) && !mayChange(moment.Access) {
				return actor.Verdict{}, nil
			}
			t, err := m.tracker(ctx, moment.Log)
			if err == nil {
				err = run(t, ctx, moment)
			}
			return actor.Verdict{}, err
		}}
	}
	// So that the changes that the user makes once it is their turn are not taken for a command's.
	finish := func(t *tracker, ctx context.Context, _ actor.Moment) error {
		t.callEnded("", event.Result{})
		return t.wait(ctx)
	}
	return []actor.Interceptor{
		at(actor.BeforeTurn, func(t *tracker, ctx context.Context, _ actor.Moment) error {
			if err := t.afterCrash(ctx); err != nil {
				return err
			}
			return t.beforeTurn(ctx)
		}),
		at(actor.BeforeRun, func(t *tracker, ctx context.Context, moment actor.Moment) error {
			_, err := t.beforeRun(ctx, moment)
			return err
		}),
		at(actor.AfterCall, func(t *tracker, ctx context.Context, moment actor.Moment) error {
			if t.callEnded(moment.Call.ID, moment.Result); !runsAnything(moment.Access) {
				if err := t.wait(ctx); err != nil { // an edit's is a matter of one read
					return err
				}
			}
			return t.watchJobs(ctx)
		}),
		at(actor.BeforeStop, finish),
		at(actor.SessionEnd, finish),
	}
}

// Follow is a session's subscriber. It sees the end of a call that was
// cancelled, and has the first snapshot made once the model has begun to answer.
func (m *Manager) Follow(ctx context.Context, session string, log actor.Log, events *chatstate.Cursor) {
	t := m.trackerOf(session, log)
	defer func() {
		t.stop()
		t.callEnded("", event.Result{})
		t.jobs.Wait()
		t.dropCarried()
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.trackers, session)
	}()
	warm := sync.OnceFunc(func() { t.jobs.Go(t.warm) })
	for e := range events.Follow(context.WithoutCancel(ctx)) {
		switch body := e.Body.(type) {
		case event.Delta, event.Replied:
			warm()
		case event.CallEnded:
			t.callEnded(body.Call, body.Result)
		case event.TurnEnded:
			t.turnEnded(e.Turn)
			if body.Forgotten() {
				t.resetWatchList()
			}
		}
	}
}

func (t *tracker) warm() {
	select {
	case <-time.After(warmDelay):
	case <-t.ctx.Done():
		return
	}
	t.run(func() error {
		limits := t.limits()
		t.sweepLater(limits)
		state, err := t.log.State(t.ctx)
		if err != nil || !limits.enabled {
			return nil // the session has closed
		}
		for _, dir := range newWorkspace(state, t.store.Dir()).roots {
			taken, _ := t.snapshots.Take(t.ctx, dir, limits.Limits) // the first command says what is wrong
			taken.Release()
		}
		return nil
	})
}

// callEnded has the open call's changes recorded, if it is that call or if call is "".
func (t *tracker) callEnded(call string, result event.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.open; c != nil && (call == "" || call == c.Call) {
		t.open, c.endedAt = nil, time.Now()
		t.enqueue(func() error { return t.close(t.ctx, c, result) })
	}
}

// enqueue needs mu to be held.
func (t *tracker) enqueue(job func() error) {
	before, done := t.lastJob, make(chan struct{})
	t.lastJob = done
	t.jobs.Go(func() {
		defer close(done)
		<-before
		t.run(job)
	})
}

func (t *tracker) run(job func() error) {
	if err := guard.Do(t.ctx, "recording changes to files", job); err != nil && t.ctx.Err() == nil {
		zerolog.Ctx(t.ctx).Warn().Err(err).Msg("cannot record changes to files")
	}
}

// wait returns once the jobs so far are done, and their notices are given.
func (t *tracker) wait(ctx context.Context) error {
	t.mu.Lock()
	last := t.lastJob
	t.mu.Unlock()
	select {
	case <-last:
		return t.giveNotices(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// catchUp returns once the log holds all that calls have changed, apart from one that is running.
func (t *tracker) catchUp(ctx context.Context) error {
	t.loading.Do(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.enqueue(t.load)
	})
	return t.wait(ctx)
}

// load picks up where the session's last process left off.
func (t *tracker) load() error {
	l, err := readLedger(t.ctx, t.log)
	if err != nil {
		return err
	}
	t.mu.Lock()
	for _, r := range l.records {
		t.told[r.gap] = true
	}
	t.mu.Unlock()
	t.expire(l)
	if n := len(l.records); n > 0 && !l.records[n-1].ended && l.records[n-1].restore == nil {
		return t.settleLate(t.ctx, l.records[n-1])
	}
	return nil
}

// tell has a notice given once for each cause. It waits for giveNotices, or a job's would land in the middle of an answer.
func (t *tracker) tell(cause, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.told[cause] && cause != "" {
		t.told[cause], t.notices = true, append(t.notices, event.Notice{Text: text})
	}
}

func (t *tracker) giveNotices(ctx context.Context) error {
	t.mu.Lock()
	notices := t.notices
	t.notices = nil
	t.mu.Unlock()
	return t.log.Record(ctx, notices...)
}
