// Package shell is the tool with which a model runs commands.
//
// Each command runs fresh, under package proc, so it leaves behind neither
// state nor processes. This package owns what lies around that: which shell
// runs it, in what environment and sandbox, and how output of any size reaches
// the model and the user in constant memory. A command that is to run in the
// background is handed to a [Keeper].
//
// The traps:
//
//   - An editor started from the desktop passes a bare PATH, so the user's
//     login shell is asked for its environment. Its start-up files may print,
//     hang or start daemons.
//   - Nobody can answer a prompt, so editors, pagers and password dialogs
//     must fail or step aside instead of waiting.
//   - Output is redacted before it is cut, shown or saved, since a secret may
//     span two writes or the point of truncation.
package shell

import (
	"sync"

	"acpd/internal/proc"
	"acpd/internal/sandbox"
)

// Options configure a [Shell].
type Options struct {
	// Supervisor is the acpd binary, as a path or a name on PATH.
	Supervisor string
	// Secrets names the environment variables that no command may get. It is
	// asked before each one, from any goroutine, and may be nil.
	Secrets func() []string
	// Sandbox returns the settings for a session's directory. It is asked
	// before each command, from any goroutine, and may be nil.
	Sandbox func(dir string) sandbox.Settings
}

// Shell runs the commands of all sessions. It is safe for concurrent use.
type Shell struct {
	secrets     func() []string
	settings    func(dir string) sandbox.Settings
	runner      *proc.Runner
	sandboxes   *sandbox.Host
	interpreter func() interpreter
	login       *login
}

// New returns a shell without starting anything.
func New(options Options) *Shell {
	if options.Secrets == nil {
		options.Secrets = func() []string { return nil }
	}
	if options.Sandbox == nil {
		options.Sandbox = func(string) sandbox.Settings { return sandbox.Settings{} }
	}
	runner := proc.NewRunner(options.Supervisor)
	return &Shell{
		settings:    options.Sandbox,
		secrets:     options.Secrets,
		runner:      runner,
		sandboxes:   sandbox.NewHost(options.Supervisor, runner),
		interpreter: sync.OnceValue(findInterpreter),
		login:       newLogin(options),
	}
}

// Warm starts capturing the login shell's environment in the background, so
// that the first command need not wait for it. Only the first call counts.
func (s *Shell) Warm() { s.login.start() }

// Rest ends the process that is kept ready for the next command.
func (s *Shell) Rest() { s.runner.Rest() }

// Close ends the capture and the idle supervisor, and waits for both. It deletes
// the sandbox's temporary files. Commands end with their contexts.
func (s *Shell) Close() {
	s.login.close()
	s.runner.Close()
	s.sandboxes.Close()
}

// Name tells a model whose syntax to write, such as "bash" or "PowerShell".
func (s *Shell) Name() string { return s.interpreter().name }
