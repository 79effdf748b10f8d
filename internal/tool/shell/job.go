package shell

import (
	"context"
	"io"

	"acpd/event"
	"acpd/internal/proc"
	"acpd/toolbridge"
)

// The size of a job's terminal. It is wide, so that few lines are broken.
const terminalColumns, terminalRows = 120, 40

// Keeper starts a job and looks after it. What it returns is the call's result.
type Keeper func(context.Context, Job) (event.Result, error)

// Job is a command that has been allowed to run in the background.
type Job struct {
	// Access is what was allowed.
	Access   toolbridge.Access
	Terminal bool

	shell *Shell
	call  call
}

// Start starts the job, for which the caller must then wait. The job outlives ctx.
func (j Job) Start(ctx context.Context) (*Process, error) {
	l, err := j.shell.prepare(ctx, j.call)
	if err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		l.cleanUp()
		return nil, err
	}
	life, stop := j.call.limit(context.WithoutCancel(ctx))
	p := &Process{launch: l, stop: stop, cause: func() error { return context.Cause(life) }}
	if j.Terminal {
		p.stream, err = j.shell.runner.StartInTerminal(life, l.process, terminalColumns, terminalRows)
	} else {
		p.stream, err = j.shell.runner.StartWithInput(life, l.process)
	}
	if err != nil {
		stop()
		l.cleanUp()
		return nil, err
	}
	return p, nil
}

// Process is a running job.
type Process struct {
	launch *launch
	stream *proc.Stream
	stop   context.CancelFunc
	cause  func() error
}

// Input is the job's stdin or keyboard. A write blocks while the job reads nothing, and fails once it has ended.
func (p *Process) Input() io.WriteCloser { return p.stream.Input }

// Stop tells the job and all that it started to end.
func (p *Process) Stop() { p.stop() }

// Wait copies what the job writes to output until it has ended. Call it once.
func (p *Process) Wait(output io.Writer) Outcome {
	defer p.launch.cleanUp()
	defer p.stop()
	var last lastOutput
	filtered, flush := p.launch.filterOutput(p.launch.redactor.NewInteractiveWriter(io.MultiWriter(output, &last)))
	exit, err := p.stream.Wait(filtered)
	flush()
	if err != nil {
		return Outcome{Failure: "Error: " + err.Error() + "."}
	}
	return p.launch.outcome(exit, p.cause(), plainText(last))
}

type lastOutput []byte

func (l *lastOutput) Write(p []byte) (int, error) {
	*l = keepLast(append(*l, p...), tailLimit)
	return len(p), nil
}
