package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"acpd/actor"
	"acpd/internal/extension/checkpoint/attribution"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/extension/jobs"
	"acpd/toolbridge"
)

// HookCallName is the tool name of a call that stands for hooks which run on edited files.
const HookCallName = "a hook"

const (
	reasonUnattributed = "there is no evidence that the agent made this change, so it may be your own"
	reasonPartlyKept   = "another change to it may be your own, and stays"

	// timestampTolerance covers the lag of the clock that stamps files.
	timestampTolerance = 50 * time.Millisecond
)

// command is a call that can write files which it does not declare.
type command struct {
	evidence *attribution.Evidence
	// line is the command line, or "" for an MCP call or a hook.
	line   string
	isHook bool
	// startedAt is set after the first snapshot, which may be slow.
	startedAt time.Time
}

// analyzeCall returns the command that m is about to run, or nil if m is an edit. dir is the session's directory.
func analyzeCall(m actor.Moment, dir string) *command {
	index := slices.IndexFunc(m.Access, func(a toolbridge.Access) bool { return a.Verb == toolbridge.Run })
	switch {
	case index >= 0:
		access := m.Access[index]
		evidence := attribution.AnalyzeCommand(strings.TrimSpace(access.Target+"\n"+access.Input), cmp.Or(access.Dir, dir))
		evidence.IsReadOnly = evidence.IsReadOnly && !access.NotBash
		return &command{evidence: evidence, line: access.Target}
	case len(m.Access) == 0:
		return &command{evidence: attribution.AnalyzeToolCall(m.Call.Name, m.Call.Arguments, dir)}
	case m.Call.Name == HookCallName:
		return &command{evidence: attribution.AnalyzeHook(), isHook: true}
	}
	return nil
}

// addConcurrentCommands gives c the commands of the subagents and jobs that are running as it begins.
func (t *tracker) addConcurrentCommands(ctx context.Context, c *capture) {
	labels := t.listJobLabels(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	c.subagentCommands = slices.DeleteFunc(slices.Collect(maps.Values(t.guests)), func(running *command) bool { return running == nil })
	c.jobCommands = where(t.possibleJobs, func(started *command) bool {
		return slices.ContainsFunc(labels, func(label string) bool { return jobs.MatchesLabel(started.line, label) })
	})
	// A command can become a job until its call ends.
	t.possibleJobs = where(t.possibleJobs, func(started *command) bool {
		return slices.Contains(c.jobCommands, started) || slices.Contains(c.subagentCommands, started)
	})
	if c.command != nil && c.command.line != "" {
		t.possibleJobs = append(t.possibleJobs, c.command)
	}
}

// listCommands returns all commands that ran during c.
func (c *capture) listCommands() []*command {
	commands := slices.Concat(c.subagentCommands, c.jobCommands)
	if c.command != nil {
		commands = append(commands, c.command)
	}
	return commands
}

// foundChange is a change with the facts about it that the log does not store.
type foundChange struct {
	vault.Change
	// changedAt and modifiedAt are the ctime and mtime of After, or zero if they are unknown.
	changedAt, modifiedAt time.Time
	matchesGitIndex       func() bool
	isIgnored             bool
}

// findUnattributed returns the paths of the changes for which there is no evidence that a command of c made them.
func (t *tracker) findUnattributed(c *capture, changes []foundChange) (paths []vault.Path) {
	commands := c.listCommands()
	shortCommands := where(commands, func(candidate *command) bool {
		return !candidate.evidence.IsReadOnly && !slices.Contains(c.jobCommands, candidate) && c.endedAt.Sub(candidate.startedAt) < c.limits.shortCommand
	})
	attributed := map[string]bool{}
	for _, change := range changes {
		path := c.workspace.path(change.Path)
		details := attribution.Change{
			Path: path, RelativePath: c.workspace.getRelativePath(path), Before: change.Before, After: change.After, IsIgnored: change.isIgnored,
			MatchesGitIndex: func() bool { return change.matchesGitIndex != nil && change.matchesGitIndex() },
			ReadContents: sync.OnceValues(func() (before, after []byte) {
				before, _ = t.vault.Get(change.Before.Hash)
				after, _ = t.vault.Get(change.After.Hash)
				return before, after
			}),
		}
		ranDuringChange := func(short *command) bool { return change.mayBeBetween(short.startedAt, c.endedAt) }
		explainsChange := func(running *command) bool {
			details.IsBackdated = !change.modifiedAt.IsZero() && change.modifiedAt.Before(running.startedAt.Add(-time.Minute))
			return running.evidence.Explains(details)
		}
		if slices.ContainsFunc(shortCommands, ranDuringChange) || slices.ContainsFunc(commands, explainsChange) {
			// Creating or deleting a file accounts for the creation or deletion of its directories.
			for ; !attributed[path]; path = filepath.Dir(path) {
				attributed[path] = true
			}
		}
	}
	for _, change := range changes {
		if !attributed[c.workspace.path(change.Path)] {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// mayBeBetween returns false if the file's ctime shows that it changed before start or after end.
func (c foundChange) mayBeBetween(start, end time.Time) bool {
	if c.changedAt.IsZero() {
		return true
	}
	tolerance := timestampTolerance
	if c.changedAt.Nanosecond() == 0 { // the file system rounds to seconds
		tolerance = racyInterval
	}
	// A file that arrives with a renamed directory keeps its old ctime.
	isTooEarly := c.Before.Kind != vault.Absent && c.changedAt.Before(start.Add(-tolerance))
	return !isTooEarly && !c.changedAt.After(end.Add(tolerance))
}

// attributeOldRecords attributes the changes of the commands whose [closed] event has
// no attribution, from the command line and the times of the events.
func (d *desk) attributeOldRecords() {
	for _, r := range d.ledger.records {
		if r.isAttributed || r.uncertain || !r.opened.Command || len(r.edits) == 0 || !d.believes(r) {
			continue
		}
		c := &capture{workspace: d.workspace, limits: d.limits, endedAt: r.closedAt}
		if display := r.display; display.Dir != "" {
			c.command = &command{evidence: attribution.AnalyzeCommand(display.Title, display.Dir), startedAt: r.time}
		} else if !r.opened.Interval {
			c.command = &command{evidence: attribution.AnalyzeToolCall("", "", d.workspace.dir), startedAt: r.time}
		}
		var changes []foundChange
		for _, e := range where(r.edits, (*edit).seen) {
			changes = append(changes, foundChange{Change: e.Change})
		}
		unattributed := setOf(d.findUnattributed(c, changes))
		for _, e := range r.edits {
			e.isUnattributed = unattributed[e.Path]
		}
	}
}

// selection says which unattributed changes a request reverts.
type selection struct {
	force bool
	// paths are the absolute paths of the files that the user selected.
	paths []string
}

// newSelection selects the files that r names. Naming a directory does not select the files in it.
func (d *desk) newSelection(r Request) selection {
	s := selection{force: r.Force}
	for _, path := range slices.Concat(r.Paths, r.Include) {
		s.paths = append(s.paths, meanings(filepath.Clean(toolbridge.Workspace{Dir: d.workspace.dir}.Abs(path)))[0])
	}
	return s
}

// markUnattributed labels o, which reverts the selected edits of chain, if chain has an unattributed edit.
func (o *outcome) markUnattributed(chain, selectedEdits []*edit) {
	switch {
	case !hasUnattributed(chain):
	case len(selectedEdits) == 0 && !o.left && o.from == o.to: // it has been reverted already
		o.leave(Clean, "")
	case len(selectedEdits) == 0 && o.status != NotKept:
		o.leave(Unattributed, reasonUnattributed)
	case o.left || o.status == Conflict:
	case len(selectedEdits) < len(chain) && o.from == o.to:
		o.status, o.reason = Unattributed, reasonUnattributed
	case len(selectedEdits) < len(chain):
		o.status, o.reason = Merged, reasonPartlyKept
	case o.from != o.to:
		o.status = Unattributed
	}
}

// excludeUnattributed returns the edits in the chain of o that s reverts.
func (s selection) excludeUnattributed(o *outcome, chain []*edit) []*edit {
	if s.force || slices.Contains(s.paths, o.path) {
		return chain
	}
	return where(chain, func(e *edit) bool {
		// An unattributed directory goes with a selected file, if that leaves it empty or needs it.
		return !e.isUnattributed || e.Before.Kind+e.After.Kind == vault.Dir && slices.ContainsFunc(s.paths, func(path string) bool { return under(o.path, path) })
	})
}

func hasUnattributed(chain []*edit) bool {
	return slices.ContainsFunc(chain, func(e *edit) bool { return e.isUnattributed })
}
