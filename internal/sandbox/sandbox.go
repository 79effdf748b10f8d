// Package sandbox confines one command at a time. acpd itself stays free.
//
// A [Policy] says what a command may touch. It is worked out into a layout,
// which gives every path one kind of access, and a backend rewrites the
// command so that the system enforces that: bubblewrap or Landlock on Linux,
// Seatbelt on macOS. What cannot be enforced exactly is forbidden more widely,
// and a command never falls back to running free.
//
// The traps:
//
//   - The acpd binary must call [Enter] when its first argument is [EnterArg].
//   - An earlier command may have prepared the workspace for this one, with a
//     link or a program of its own.
//   - A read-only mount does not stop a connection to a Unix socket, and the
//     server behind it, such as Docker's, is not confined.
//   - A file can be swapped by renaming any folder above it.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"acpd/internal/proc"
)

// EnterArg is the first argument with which acpd starts itself to confine a command.
const EnterArg = "--confine"

// enterFailure begins what [Enter] prints if it cannot.
const enterFailure = "acpd cannot confine the command: "

// ErrOff says that the user has turned the sandbox off.
var ErrOff = errors.New(`the setting sandbox.backend is "off"`)

// Settings are the user's choices.
type Settings struct {
	// Backend is "bubblewrap", "landlock", "seatbelt", "off", or else "auto" or empty for the best that works.
	Backend string
	// Writable are further paths that a command may change.
	Writable []string
}

// backend is one way to confine a command.
type backend interface {
	name() string
	// program is what wrap starts.
	program() string
	// wrap rewrites cmd. The caller closes its Extra.
	wrap(cmd proc.Command, l layout) (proc.Command, error)
	protection() Protection
	// forbids reports whether a line of output, in lower case, looks like the backend's refusal of a file or socket.
	forbids(line string, l layout) bool
}

// Protection is what a backend really does on this machine, as sentences for a model or a user.
type Protection struct {
	// Paths and Network are the limits that a confined command will run into.
	Paths, Network string
	// Holes are what it can still do.
	Holes string
}

// pathLimits hold under every backend.
const pathLimits = "A command may write only to the workspace (not to .git or .acpd), temporary files, build caches and the paths in sandbox.writable. " +
	"It cannot read the credential stores in the home directory, such as ~/.ssh. "

// Host knows which backends work on this machine. It is safe for concurrent use.
type Host struct {
	acpd    string
	runner  *proc.Runner
	scratch scratch

	mu     sync.Mutex
	probed map[string]error // by program
}

// NewHost takes the acpd binary, as a path or a name on PATH. It starts nothing.
func NewHost(acpd string, runner *proc.Runner) *Host {
	return &Host{acpd: acpd, runner: runner, probed: map[string]error{}}
}

// Close deletes the temporary files of confined commands, which must have ended.
func (h *Host) Close() { h.scratch.remove() }

// Choose returns the sandbox for a workspace, or says why there is none. All
// paths are absolute. The first use of a backend tries it, in a few milliseconds.
func (h *Host) Choose(settings Settings, roots []string) (*Sandbox, error) {
	wanted := cmp.Or(settings.Backend, "auto")
	if wanted == "off" {
		return nil, ErrOff
	}
	var writable []string
	for _, path := range slices.Concat(roots, settings.Writable) {
		if path = resolve(path).path; filepath.Dir(path) == path {
			return nil, fmt.Errorf("all of %s would be writable", path)
		}
		writable = append(writable, path)
	}
	var failures []string
	for _, b := range backends(h.acpd, writable) {
		if wanted != "auto" && wanted != b.name() {
			continue
		}
		err := h.probe(b)
		if err == nil {
			return &Sandbox{backend: b, writable: settings.Writable, scratch: &h.scratch, Instead: strings.Join(failures, "; ")}, nil
		}
		failures = append(failures, b.name()+": "+err.Error())
	}
	switch {
	case len(failures) > 0:
		return nil, errors.New(strings.Join(failures, "; "))
	case wanted != "auto":
		return nil, fmt.Errorf("this system has no backend %q", wanted)
	}
	return nil, errors.New("acpd has none for this system")
}

// probe confines a real command, as being installed says little: user namespaces may be off.
func (h *Host) probe(b backend) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err, known := h.probed[b.program()]; known {
		return err
	}
	cmd, err := b.wrap(proc.Command{Args: []string{"/bin/sh", "-c", ":"}, Dir: "/", Env: []string{"PATH=" + os.Getenv("PATH")}}, layout{})
	if err != nil {
		return err
	}
	defer cmd.Extra.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var output bytes.Buffer
	exit, err := h.runner.Run(ctx, cmd, &output)
	if err != nil || exit.Stopped { // the machine may only be busy, so this is not remembered
		return cmp.Or(err, errors.New("it did not answer"))
	}
	if exit.Code != 0 {
		complaint, _, _ := strings.Cut(output.String(), "\n")
		err = fmt.Errorf("it fails with code %d: %.200s", exit.Code, complaint)
	}
	h.probed[b.program()] = err
	return err
}

// Sandbox is a backend that works, with the user's settings.
type Sandbox struct {
	// Instead says why a better backend was passed over, if one was.
	Instead string

	backend  backend
	writable []string
	scratch  *scratch
}

// Name is the backend's, as in [Settings].
func (s *Sandbox) Name() string { return s.backend.name() }

// Protection describes the backend.
func (s *Sandbox) Protection() Protection { return s.backend.protection() }

// Confined is a command that is ready to run in a sandbox.
type Confined struct {
	proc.Command
	backend backend
	layout  layout
}

// Confine rewrites a command, whose program must be a path. It makes the
// caches that the command may need. Close the result once the command has started.
func (s *Sandbox) Confine(cmd proc.Command, policy Policy) (*Confined, error) {
	temp, err := s.scratch.path()
	if err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's temporary folder: %w; see that TMPDIR is writable", err)
	}
	l := newLayout(policy, s.writable, cmd.Env, temp)
	cmd.Env = environ(cmd.Env).with("TMPDIR", temp)
	if cmd, err = s.backend.wrap(cmd, l); err != nil {
		return nil, fmt.Errorf("cannot confine the command with %s: %w; see acpd doctor", s.Name(), err)
	}
	return &Confined{Command: cmd, backend: s.backend, layout: l}, nil
}

// Close releases what was needed to start the command.
func (c *Confined) Close() { c.Extra.Close() }
