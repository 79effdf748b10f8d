package shell

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"runtime"
	"strings"
	"time"

	"acpd/event"
	"acpd/toolbridge"
)

//go:embed shell.md
var description string

const defaultTimeout = 120 * time.Second

type arguments struct {
	Command        string          `json:"command"`
	Workdir        string          `json:"workdir,omitempty" jsonschema_description:"Directory to run in. Default: the session's."`
	TimeoutSeconds int             `json:"timeout_seconds,omitempty" jsonschema:"minimum=1,maximum=3600" jsonschema_description:"Default 120; none for a job."`
	Background     bool            `json:"background,omitempty" jsonschema_description:"Run as a job, and return at once."`
	Terminal       bool            `json:"terminal,omitempty" jsonschema_description:"Run as a job with a terminal, to type into."`
	Sandbox        toolbridge.Lift `json:"sandbox,omitempty" jsonschema:"enum=network,enum=off" jsonschema_description:"If commands are sandboxed: ask the user for the network, or for no sandbox."`
}

// Tool returns a session's shell tool. With no keeper, it refuses background commands.
func (s *Shell) Tool(keep Keeper) toolbridge.Tool {
	return toolbridge.New("shell", strings.TrimSpace(description), func(ws toolbridge.Workspace, args arguments) (toolbridge.Action, error) {
		return s.plan(ws, args, keep)
	})
}

func (s *Shell) plan(ws toolbridge.Workspace, args arguments, keep Keeper) (toolbridge.Action, error) {
	background := args.Background || args.Terminal
	switch {
	case strings.TrimSpace(args.Command) == "":
		return toolbridge.Action{}, errors.New("command is empty; say what to run")
	case strings.ContainsRune(args.Command, 0):
		return toolbridge.Action{}, errors.New(`command holds a NUL byte, which no shell accepts; write an escape, as in printf '\0'`)
	case background && keep == nil:
		return toolbridge.Action{}, errors.New("there are no jobs here; leave out background and terminal")
	case args.Terminal && runtime.GOOS == "windows":
		return toolbridge.Action{}, errors.New("a job cannot have a terminal on Windows; set background instead")
	}
	c := call{
		command:   args.Command,
		dir:       ws.Abs(args.Workdir),
		workspace: ws,
		timeout:   time.Duration(args.TimeoutSeconds) * time.Second,
		terminal:  args.Terminal,
	}
	var caveat string
	c.confinement, caveat = s.confinementFor(ws, args.Sandbox)
	c.access = toolbridge.Access{Verb: toolbridge.Run, Target: c.command, Dir: c.dir, Confined: c.isConfined(), Lift: c.lifted, NotBash: s.Name() == powerShellName}
	action := toolbridge.Action{
		Title: c.command, Kind: event.KindExecute, Dir: c.dir,
		Access: []toolbridge.Access{c.access},
		Caveat: caveat,
	}
	if background {
		action.Caveat = strings.TrimSuffix("in the background, "+caveat, ", ")
		action.Run = func(ctx context.Context, _ func(string)) (event.Result, error) {
			return keep(ctx, Job{Access: action.Access[0], Terminal: c.terminal, shell: s, call: c})
		}
		return action, nil
	}
	c.timeout = cmp.Or(c.timeout, defaultTimeout)
	action.Run = func(ctx context.Context, show func(string)) (event.Result, error) {
		outcome, err := s.run(ctx, c, show)
		switch {
		case err == nil:
			return outcome.result(show), nil
		case outcome.Output != "":
			return event.Failure(withNote(outcome.Output, "Error: "+err.Error()+".")), nil
		case ctx.Err() != nil:
			return event.Failure("[Cancelled before the command started.]"), nil
		}
		return event.Result{}, err
	}
	return action, nil
}
