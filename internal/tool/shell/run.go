package shell

import (
	"context"
	"fmt"
	"os"
	"time"

	"acpd/event"
	"acpd/internal/proc"
	"acpd/internal/sandbox"
	"acpd/internal/secrets"
	"acpd/toolbridge"
)

// call is one command, as it was planned.
type call struct {
	command, dir string
	workspace    toolbridge.Workspace
	access       toolbridge.Access // as the gate judged it, if it did
	timeout      time.Duration     // or 0 for none
	terminal     bool
	confinement
}

// Check runs a command line of acpd's own choosing in dir,
// until it ends or ctx does. It is confined wherever a sandbox is available,
// except in bypass mode. A command that fails is no error.
func (s *Shell) Check(ctx context.Context, ws toolbridge.Workspace, dir, command string) (Outcome, error) {
	c := call{command: command, dir: dir, workspace: ws}
	if ws.Mode != event.ModeBypass {
		c.sandbox, _ = s.sandboxFor(ws)
		c.lookOnly = ws.Mode == event.ModePlan
	}
	return s.run(ctx, c, func(string) {})
}

// run returns the output so far even with an error.
func (s *Shell) run(ctx context.Context, c call, show func(string)) (Outcome, error) {
	l, err := s.prepare(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	defer l.cleanUp()
	ctx, cancel := c.limit(ctx)
	defer cancel()
	out := newOutput(c.workspace.OutputDir, show)
	filtered, flush := l.filterOutput(l.redactor.NewWriter(out))
	exit, err := s.runner.Run(ctx, l.process, filtered)
	flush()
	text := out.finish()
	outcome := l.outcome(exit, context.Cause(ctx), text)
	outcome.Output = text
	return outcome, err
}

func (c call) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, c.timeout, errTimeout)
}

// launch is a call that is ready to start.
type launch struct {
	call
	process      proc.Command
	confined     *sandbox.Confined // nil without a sandbox
	removeScript func()

	redactor       *secrets.Redactor // for the secrets that existed before the command
	newRedactor    func() *secrets.Redactor
	isDiffWithheld func(path string) bool // nil unless the command runs git
	attributesFile string
}

func (s *Shell) prepare(ctx context.Context, c call) (_ *launch, err error) {
	if info, err := os.Stat(c.dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot run in %s: no such directory; set workdir to one that exists", c.dir)
	}
	l := &launch{call: c, process: proc.Command{Dir: c.dir, Env: commandEnvironment(s.login.await(ctx), s.secrets(), c)}}
	if l.process.Args, l.removeScript, err = s.interpreter().invocation(c.command, c.workspace.OutputDir); err != nil {
		return nil, err
	}
	c.workspace.Catalog.AddEnvironment(l.process.Env...) // which has the login shell's variables
	l.newRedactor = c.workspace.NewRedactorFactory([]toolbridge.Access{c.access})
	l.redactor = l.newRedactor()
	if err := l.guardGit(); err != nil {
		l.cleanUp()
		return nil, err
	}
	if c.sandbox != nil {
		if l.confined, err = c.sandbox.Confine(l.process, c.policy()); err != nil {
			l.cleanUp()
			return nil, err
		}
		l.process = l.confined.Command
	}
	return l, nil
}

func (l *launch) cleanUp() {
	l.removeScript()
	l.removeAttributesFile()
	if l.confined != nil {
		l.confined.Close()
	}
}
