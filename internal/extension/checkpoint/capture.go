package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/snapshot"
	"acpd/toolbridge"
)

const (
	gapOff     = "snapshots.enabled is false"
	gapOutside = "it wrote outside the workspace, or to git's or acpd's own files"
	gapTooMuch = "its contents would exceed snapshots.max_total_mb"
)

// capture is a call whose changes are being recorded.
type capture struct {
	opened
	opening    string // its receipt
	workspace  workspace
	limits     limits
	turn       int
	before     []*snapshot.Snapshot
	bulletinAt int64
	uncertain  bool
	unkept     map[vault.Path]error // why the contents from before are missing

	// command is nil for an edit and for an interval.
	command                       *command
	subagentCommands, jobCommands []*command
	endedAt                       time.Time
}

func (c *capture) release() {
	for _, s := range c.before {
		s.Release()
	}
}

// runsAnything holds for a call that declares nothing, too.
func runsAnything(access []toolbridge.Access) bool {
	return len(access) == 0 || slices.ContainsFunc(access, func(a toolbridge.Access) bool { return a.Verb == toolbridge.Run })
}

func mayChange(access []toolbridge.Access) bool {
	return runsAnything(access) || slices.ContainsFunc(access, func(a toolbridge.Access) bool { return a.Verb == toolbridge.Write })
}

func (t *tracker) newCapture(ctx context.Context, o opened) (*capture, error) {
	state, err := t.log.State(ctx)
	return &capture{opened: o, workspace: newWorkspace(state, t.store.Dir()), limits: t.limits(), turn: state.Turns, unkept: map[vault.Path]error{}}, err
}

// beforeRun opens a capture for the call of m, and returns its command, or nil if it is an edit.
func (t *tracker) beforeRun(ctx context.Context, m actor.Moment) (*command, error) {
	t.callEnded("", event.Result{})
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	c, err := t.newCapture(ctx, opened{Call: m.Call.ID, Command: runsAnything(m.Access) || t.busy(ctx), Title: titleOf(m)})
	if err != nil {
		return nil, err
	}
	c.command = analyzeCall(m, c.workspace.dir)
	return c.command, t.begin(ctx, c, m.Access)
}

// begin notes how things stand, and makes c the open capture.
func (t *tracker) begin(ctx context.Context, c *capture, accesses []toolbridge.Access) (err error) {
	if c.Command {
		t.addConcurrentCommands(ctx, c)
		t.snapshot(ctx, c)
		t.watchOmittedTargets(c)
		c.bulletinAt = t.bulletin.end()
	} else {
		c.Title = ""
	}
	t.dropCarried()
	c.Heads = c.workspace.readHeads(ctx)
	for _, access := range accesses {
		if access.Verb == toolbridge.Write {
			t.watch(c, access.Target)
		}
	}
	if err = ctx.Err(); err == nil {
		body := custom(typeOpened, c.opened)
		c.opening = vault.Receipt(body.Data)
		_, _ = t.vault.PutReceipt(body.Data) // without it, a crash leaves a gap
		err = t.log.Record(ctx, body)
	}
	if err != nil {
		c.release()
		return err
	}
	if c.command != nil {
		c.command.startedAt = time.Now()
	}
	t.mu.Lock()
	t.open = c
	t.mu.Unlock()
	if c.Command {
		t.tell(c.Gap, "What commands change cannot be undone, as "+c.Gap+". /rewind and /undo still cover the edit tools.")
	}
	return t.giveNotices(ctx)
}

// titleOf names a call by its command, or else by its tool.
func titleOf(m actor.Moment) string {
	const most = 60
	title := m.Call.Name
	if i := slices.IndexFunc(m.Access, func(a toolbridge.Access) bool { return a.Verb == toolbridge.Run }); i >= 0 {
		title = strings.Join(strings.Fields(m.Access[i].Target), " ")
	}
	if runes := []rune(title); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return title
}

func (t *tracker) snapshot(ctx context.Context, c *capture) {
	if !c.limits.enabled {
		c.Gap = gapOff
		return
	}
	for _, dir := range c.workspace.roots {
		var err error
		taken := t.takeCarried(dir)
		if taken == nil {
			taken, err = t.snapshots.Take(ctx, dir, c.limits.Limits)
		}
		switch {
		case err == nil:
			c.before, c.Snapshots = append(c.before, taken), append(c.Snapshots, baseline{c.workspace.name(dir), taken.ID()})
		case dir == c.workspace.dir:
			c.Gap = err.Error()
		default:
			c.Gap = cmp.Or(c.Gap, "in "+dir+", "+err.Error())
		}
	}
}

// watch notes what is at a path that a call names, and which directories it would have to make.
func (t *tracker) watch(c *capture, target string) {
	paths := meanings(target)
	if !c.workspace.covers(paths[len(paths)-1]) {
		c.Gap = cmp.Or(c.Gap, gapOutside)
	}
	for _, path := range paths {
		for ; c.workspace.covers(path); path = filepath.Dir(path) {
			name := c.workspace.name(path)
			if !slices.ContainsFunc(c.Files, func(f vault.Change) bool { return f.Path == name }) {
				state, data := vault.Inspect(path, c.limits.File)
				c.Files = append(c.Files, vault.Change{Path: name, Before: state})
				c.unkept[name] = t.keep(c.limits, state, data)
			}
			if _, err := os.Lstat(filepath.Dir(path)); err == nil {
				break
			}
		}
	}
}

// keep puts the contents of a state in the vault, if it has any and there is room.
func (t *tracker) keep(l limits, state vault.State, data []byte) error {
	switch size := int64(len(data)); {
	case state.Hash == "":
		return nil
	case t.size+size > l.total*3/4:
		return errors.New(gapTooMuch)
	case !snapshot.HasRoom(t.store.Dir(), size):
		return snapshot.ErrNoRoom
	}
	added, err := t.vault.Put(data)
	t.size += added
	return err
}
