// Package checkpoint makes what the agent did to files visible and undoable:
// /rewind, /diff, /keep and /undo.
//
// Around each call that can change something, it notes in the log which paths
// changed, from what to what, and keeps both contents in the session's vault.
// An edit tool names its paths; for a command they are found by a snapshot on
// either side. What happens between calls is thus the user's own, and going
// back means reversing the agent's changes in the files as they now are.
//
//   - events.go is what the log holds, and ledger.go folds it.
//   - tracker.go follows a session, and capture.go and settle.go record each call.
//   - attribute.go and package attribution distinguish a command's changes from the user's saves.
//   - guest.go records the calls of subagents, which overlap.
//   - plan.go picks the changes to reverse, and revert.go works out the result.
//   - onlycopy.go spares files that merely seem new, and bulletin.go those that other sessions changed.
//   - sensitive.go keeps credentials out of diffs, and head.go accounts for commits and branch switches.
//   - blindspots.go names what a command did that cannot be reversed.
//   - apply.go commits it, package restore writes it, and recover.go finishes it after a crash.
//   - review.go is /diff and /keep, and expire.go and sweep.go bound the disk that is used.
//   - buffers.go restores modified editor buffers, and history.go lets the file tools detect stale ones.
//   - external.go tells the model when its changes have been reverted or modified.
//   - fork.go hands a fork the changes that its conversation leaves out.
//   - commands.go and words.go are the slash commands and their answers.
package checkpoint

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"acpd/actor"
	"acpd/internal/config"
	"acpd/internal/extension/checkpoint/restore"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/guard"
	"acpd/internal/snapshot"
	"acpd/persist"
	"acpd/toolbridge"
)

// Manager serves every session of a process. It is safe for concurrent use.
type Manager struct {
	store      *persist.Store
	settings   func() (config.Snapshots, error)
	findEditor func(session string) toolbridge.Editor
	snapshots  *snapshot.Cache
	journal    restore.Journal
	bulletin   bulletin

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex
	trackers map[string]*tracker
	last     config.Snapshots
	swept    time.Time
}

// Start begins, in the background, to finish any restore that a crash cut off.
// findEditor returns the editor that is attached to a session, or the zero value.
func Start(ctx context.Context, store *persist.Store, settings func() (config.Snapshots, error), findEditor func(session string) toolbridge.Editor) *Manager {
	m := &Manager{store: store, settings: settings, findEditor: findEditor, snapshots: snapshot.New(ctx, store.Dir()), trackers: map[string]*tracker{}, last: config.DefaultSnapshots()}
	m.journal = restore.Journal{Dir: filepath.Join(store.Dir(), "restores"), Vault: m.vault}
	m.bulletin = bulletin(filepath.Join(m.snapshots.Dir(), "bulletin"))
	m.ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.inBackground(func() error { return m.journal.Recover(m.recovery()) })
	return m
}

// Close waits for a restore that is being finished. Close every session first.
func (m *Manager) Close() {
	m.stop()
	m.background.Wait()
	m.snapshots.Close()
}

// ForgetSnapshots removes the store of a directory, which must be a real path.
func (m *Manager) ForgetSnapshots(dir string) error { return m.snapshots.Forget(dir) }

func (m *Manager) inBackground(work func() error) {
	m.background.Go(func() {
		if err := guard.Do(m.ctx, "checkpoints", work); err != nil && m.ctx.Err() == nil {
			zerolog.Ctx(m.ctx).Warn().Err(err).Msg("checkpoints failed")
		}
	})
}

func (m *Manager) sessionsDir() string { return filepath.Join(m.store.Dir(), "sessions") }

func (m *Manager) vault(session string) vault.Vault {
	return vault.Vault(filepath.Join(m.sessionsDir(), session, "files"))
}

// tracker returns that of a log's session. [Manager.Follow] ends it.
func (m *Manager) tracker(ctx context.Context, log actor.Log) (*tracker, error) {
	state, err := log.State(ctx)
	if err != nil {
		return nil, err
	}
	return m.trackerOf(state.ID, log), nil
}

func (m *Manager) trackerOf(session string, log actor.Log) *tracker {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.trackers[session] == nil {
		m.trackers[session] = newTracker(m, session, log)
	}
	return m.trackers[session]
}

// limits are the settings in the units that they are used in.
type limits struct {
	snapshot.Limits
	enabled      bool
	total        int64
	keepPrompts  int
	keepFor      time.Duration
	shortCommand time.Duration
}

// limits holds on to the last good settings while the file is broken, which the next model request reports.
func (m *Manager) limits() limits {
	s, err := m.settings()
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		s = m.last
	}
	m.last = s
	total := int64(s.MaxTotalMB * (1 << 20))
	return limits{
		File: int64(s.MaxFileMB * (1 << 20)), Workspace: total / 4, Store: total / 2, Wait: time.Duration(s.TimeoutSeconds * float64(time.Second)),
		enabled: s.Enabled, total: total, keepPrompts: s.KeepPrompts, keepFor: time.Duration(s.KeepDays * 24 * float64(time.Hour)),
		shortCommand: time.Duration(s.ShortCommandSeconds * float64(time.Second)),
	}
}

// refuse returns the error for a request that cannot be met as it stands. Nothing was changed.
func refuse(format string, args ...any) error {
	return &actor.Invalid{Reason: fmt.Sprintf(format, args...)}
}
