package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"acpd/event"
	"acpd/internal/proc"
)

const (
	// loginTimeout bounds how long the first command waits for start-up files.
	loginTimeout = 5 * time.Second
	// capturingVariable lets a start-up file skip what only a person needs.
	capturingVariable = "ACPD_CAPTURING_ENVIRONMENT"
)

// login captures the environment of the user's login shell, once.
type login struct {
	options Options
	timeout time.Duration

	started, logged sync.Once
	cancel          context.CancelFunc
	done            chan struct{} // closed once env and err are set
	env             environment
	err             error
}

func newLogin(options Options) *login {
	return &login{options: options, timeout: loginTimeout, cancel: func() {}, done: make(chan struct{})}
}

func (l *login) start() {
	l.started.Do(func() {
		var ctx context.Context
		ctx, l.cancel = context.WithTimeoutCause(context.Background(), l.timeout, fmt.Errorf("it took over %v", l.timeout))
		go func() {
			defer close(l.done)
			defer l.cancel()
			l.env, l.err = l.capture(ctx)
		}()
	})
}

func (l *login) close() {
	l.started.Do(func() { close(l.done) })
	l.cancel()
	<-l.done
}

// await returns the captured environment, which is nil if there is none.
func (l *login) await(ctx context.Context) environment {
	l.start()
	select {
	case <-ctx.Done():
		return nil
	case <-l.done:
	}
	if l.err != nil {
		l.logged.Do(func() {
			zerolog.Ctx(ctx).Warn().Err(l.err).Msg("the login shell gave no environment; commands get the inherited one")
		})
	}
	return l.env
}

func (l *login) capture(ctx context.Context) (environment, error) {
	shell := os.Getenv("SHELL")
	if shell == "" || runtime.GOOS == "windows" { // Windows gives every program the user's variables
		return nil, nil
	}
	// Interactive, because many people set PATH in .zshrc or .bashrc.
	env, err := l.ask(ctx, shell, "-l", "-i")
	if errors.Is(err, errNoListing) {
		// Those files may also end in `exec tmux`, which never gets to the question.
		env, err = l.ask(ctx, shell, "-l")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shell, err)
	}
	// These describe that one shell, and an agent of its own that ended with it.
	for _, name := range []string{capturingVariable, "_", "SHLVL", "PWD", "OLDPWD", "PS1", "SSH_AGENT_PID"} {
		delete(env, name)
	}
	return env, nil
}

var errNoListing = errors.New("it exited before listing its environment")

// ask runs the shell that args name and has it list its environment.
func (l *login) ask(ctx context.Context, args ...string) (environment, error) {
	marker := event.NewID()
	// One plain command in single quotes means the same to bash, zsh and fish.
	// The NULs keep a shell that echoes its commands from printing the marker.
	script := fmt.Sprintf(`/bin/sh -c 'printf "%%s\000" %[1]s; /usr/bin/env -0; printf "%%s\000" %[1]s'`, marker)
	cmd := proc.Command{
		Args: append(args, "-c", script),
		Dir:  "/",
		Env:  append(parseEnvironment(os.Environ()).without(l.options.Secrets()), capturingVariable+"=1"),
	}
	// Not in a project, whose direnv settings would leak into every other.
	if info, err := os.Stat(os.Getenv("HOME")); err == nil && info.IsDir() {
		cmd.Dir = os.Getenv("HOME")
	}
	listing := markedText{marker: []byte(marker + "\x00")}
	// A runner of its own, so that a session that runs no command keeps no supervisor.
	runner := proc.NewRunner(l.options.Supervisor)
	defer runner.Close()
	exit, err := runner.Run(ctx, cmd, &listing)
	switch {
	case errors.Is(err, errComplete) && len(listing.text) > 0:
		return parseEnvironment(strings.Split(string(listing.text), "\x00")), nil
	case errors.Is(err, errComplete):
		return nil, errors.New("/usr/bin/env -0 listed nothing")
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("%w, with code %d", errNoListing, exit.Code)
}

// errComplete stops a shell that has answered, whatever it would do on its way out.
var errComplete = errors.New("the listing is complete")

// markedText keeps what is written between two markers, and drops the noise around them.
type markedText struct {
	marker, text []byte
	inside       bool
}

func (m *markedText) Write(p []byte) (int, error) {
	const limit = 4 << 20 // more than a system lets a process inherit
	m.text = append(m.text, p...)
	if !m.inside {
		_, after, found := bytes.Cut(m.text, m.marker)
		if !found {
			m.text = keepLast(m.text, len(m.marker))
			return len(p), nil
		}
		m.text, m.inside = after, true
	}
	if before, _, found := bytes.Cut(m.text, m.marker); found {
		m.text = before
		return len(p), errComplete
	}
	if len(m.text) > limit {
		return len(p), errors.New("its environment is too large")
	}
	return len(p), nil
}
