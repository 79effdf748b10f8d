// Package jobs keeps a session's background commands: the tools that start,
// read, await, feed and kill them, the news of their end, and /jobs.
//
// The processes and their output live in memory, in a table. The log holds
// only which jobs the model takes to be running. Before each step the two are
// compared, and the model is told of any difference. That one rule covers a
// job that ends, a restart, a fork and a rewind.
package jobs

import (
	"context"
	"fmt"
	"sync"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/tool/shell"
	"acpd/toolbridge"
)

// Feature returns a session's shell tool and all that its jobs need. It starts nothing, and does not yet use log.
func Feature(log actor.Log, sh *shell.Shell) actor.Feature {
	s := &session{log: log}
	return actor.Feature{
		Tools: []toolbridge.Tool{sh.Tool(s.start), s.readTool(), s.waitTool(), s.writeTool(), s.killTool()},
		Interceptors: []actor.Interceptor{
			{Name: "jobs", At: actor.BeforeStep, Run: s.beforeStep},
			{Name: "jobs", At: actor.BeforeStop, Run: s.beforeStop},
			{Name: "jobs", At: actor.BeforeCompaction, Run: s.beforeCompaction},
			{Name: "shell", At: actor.Idle, Run: func(context.Context, actor.Moment) (actor.Verdict, error) { sh.Rest(); return actor.Verdict{}, nil }},
		},
		SlashCommands: []actor.SlashCommand{s.command()},
		Busy:          func() bool { return len(s.table.running()) > 0 },
		Close:         s.table.close,
	}
}

// session is the jobs of one session.
type session struct {
	log   actor.Log
	table table

	// mu makes each change to the ledger one step.
	mu sync.Mutex
	// lastID is 0 until the log has been searched for it.
	lastID int
}

func (s *session) start(ctx context.Context, planned shell.Job) (event.Result, error) {
	var started *job
	err := s.amend(ctx, func(l *ledger) (_ string, err error) {
		if err := s.table.makeRoom(l.holds); err != nil {
			return "", err
		}
		if s.lastID == 0 {
			if s.lastID, err = highestID(ctx, s.log); err != nil {
				return "", err
			}
		}
		process, err := planned.Start(ctx)
		if err != nil {
			return "", err
		}
		s.lastID++
		started = s.table.add(s.lastID, planned, process, func(j *job) { s.notifyIfIdle(context.WithoutCancel(ctx), j) })
		l.add(started)
		return "", nil
	})
	if err != nil {
		if started != nil { // its id is not on record, so nobody would know of it
			started.kill("Killed, as its start could not be recorded.")
		}
		return event.Result{}, err
	}
	text := fmt.Sprintf(`Started job %[1]d. You will be told when it ends. Meanwhile, call use_tool with one of these:
{"name":"job_wait","arguments":{"jobs":[%[1]d],"pattern":"optional regexp to await in its output","timeout_seconds":30}}
{"name":"job_read","arguments":{"job":%[1]d}}
{"name":"job_write","arguments":{"job":%[1]d,"text":"input\n"}}
{"name":"job_kill","arguments":{"job":%[1]d}}`, started.id)
	if planned.Access.Confined {
		text += "\n" + `It is sandboxed. To serve a port to a browser, the user or another command, a job needs "sandbox": "network".`
	}
	return result(text), nil
}
