//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"acpd/internal/testkit/need"
)

// sh keeps stdin as descriptor 3, since a shell gives its background jobs none.
func sh(script string) []string { return []string{"/bin/sh", "-c", "exec 3<&0; " + script} }

func TestRun(t *testing.T) {
	runner := newRunner(t) // shared, so that each case also follows the one before
	for _, c := range []struct {
		name, script, output string
		exit                 Exit
	}{
		{"streams keep their order", "echo 1; echo 2 >&2; echo 3", "1\n2\n3\n", Exit{}},
		{"exit code", "exit 3", "", Exit{Code: 3}},
		{"no input", "cat", "", Exit{}},
		{"no terminal", "(: </dev/tty) 2>/dev/null || echo none", "none\n", Exit{}},
		{"no stray descriptors", "for fd in 4 5 6 7 8 9; do (: >&$fd) 2>/dev/null && echo $fd; done; true", "", Exit{}},
		{"kills itself", "kill -9 $$", "", Exit{Code: 137, Signal: "SIGKILL"}},
		{"leaves a job", "sleep 60 & echo done", "done\n", Exit{Leftovers: true}},
		{"leaves nothing", "true", "", Exit{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var output bytes.Buffer
			exit, err := runner.Run(t.Context(), command(sh(c.script)...), &output)
			if err != nil || exit != c.exit || output.String() != c.output {
				t.Errorf("got %q, %+v, %v; want %q, %+v", &output, exit, err, c.output, c.exit)
			}
		})
	}
}

func TestCommandArrivesUnchanged(t *testing.T) {
	cmd := command("/bin/sh", "-c", `printf '%s|' "$1" "$2" "$ODD" "$HOME" "$GOMAXPROCS"; pwd -P`, "sh", "", "a\n'b")
	cmd.Env = []string{"ODD=\xff=x"}
	cmd.Dir, _ = filepath.EvalSymlinks(t.TempDir())
	var output bytes.Buffer
	_, err := newRunner(t).Run(t.Context(), cmd, &output)
	if want := "|a\n'b|\xff=x|||" + cmd.Dir + "\n"; err != nil || output.String() != want {
		t.Errorf("got %q, %v; want %q", &output, err, want)
	}
}

func TestStartSaysWhatFailed(t *testing.T) {
	for want, change := range map[string]func(*Command){
		"no such file or directory": func(c *Command) { c.Dir = filepath.Join(t.TempDir(), "gone") },
		"NUL":                       func(c *Command) { c.Args = append(c.Args, "a\x00b") },
		"argument list too long":    func(c *Command) { c.Args = append(c.Args, strings.Repeat("x", 8<<20)) },
	} {
		cmd := command(sh("true")...)
		change(&cmd)
		if _, err := newRunner(t).Start(t.Context(), cmd); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("err = %v, want %q", err, want)
		}
	}
}

func TestWrongSupervisor(t *testing.T) {
	for binary, want := range map[string]string{"acpd-not-installed": "need the acpd binary", "/bin/sh": "did not answer"} {
		if _, err := NewRunner(binary).Start(t.Context(), command(sh("true")...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: err = %v, want %q", binary, err, want)
		}
	}
}

func TestSupervisorIsKeptForTheNextCommand(t *testing.T) {
	runner := newRunner(t)
	parent := func() string {
		var output bytes.Buffer
		if exit, err := runner.Run(t.Context(), command(sh("echo $PPID")...), &output); err != nil || exit != (Exit{}) {
			t.Fatalf("got %+v, %v", exit, err)
		}
		return output.String()
	}
	first := parent()
	if second := parent(); second != first {
		t.Errorf("the supervisor changed from %s to %s", first, second)
	}
	killed := runner.pool.idle.cmd.Process
	_ = killed.Kill()
	_, _ = killed.Wait()
	if parent() == first {
		t.Error("a dead supervisor ran a command")
	}
	last := runner.pool.idle.cmd
	if runner.Close(); last.ProcessState == nil {
		t.Error("the idle supervisor outlived Close")
	}
}

func TestCancelsSpareOtherCommands(t *testing.T) {
	runner := newRunner(t)
	var sessions sync.WaitGroup
	for range 4 {
		sessions.Go(func() {
			for range 10 {
				// This cancel races with the command's exit, and so with its supervisor's next command.
				ctx, cancel := context.WithCancel(t.Context())
				_, err := runner.Run(ctx, command(sh("echo x")...), writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil }))
				cancel()
				var output bytes.Buffer
				exit, nextErr := runner.Run(t.Context(), command(sh("echo whole")...), &output)
				if err := errors.Join(err, nextErr); err != nil || exit != (Exit{}) || output.String() != "whole\n" {
					t.Errorf("got %q, %+v, %v", &output, exit, err)
				}
			}
		})
	}
	sessions.Wait()
}

func TestIdleSupervisorEndsWithACPD(t *testing.T) {
	s, err := startSupervisor(Self(), os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	s.socket.Close()
	if err := s.cmd.Wait(); err != nil {
		t.Errorf("the supervisor ended with %v", err)
	}
}

// Each job is hard to end in its own way, and says when it has become so.
func TestNoJobOutlivesItsCommand(t *testing.T) {
	jobs := map[string]string{
		"plain":           `(echo ready; exec cat <&3) &`,
		"ignores SIGTERM": `(trap '' TERM HUP; echo ready; exec cat <&3) &`,
		"setsid":          `setsid sh -c 'echo ready; exec cat <&3' &`,
		"setsid daemon":   `(setsid sh -c '(trap "" TERM; echo ready; exec cat <&3) &' &);`,
	}
	endings := map[string]func(t *testing.T, w *witness, job string){
		"exit": func(t *testing.T, w *witness, job string) {
			// The job's stdin stays open, so the shell waits on a pipe of its own.
			gate := filepath.Join(t.TempDir(), "gate")
			if err := syscall.Mkfifo(gate, 0o600); err != nil {
				t.Fatal(err)
			}
			process := w.start(t.Context(), append(sh(job+` : <"$0"`), gate)...)
			w.awaitReady()
			if err := os.WriteFile(gate, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			if exit := wait(t, process); exit != (Exit{Leftovers: true}) {
				t.Errorf("exit = %+v, want only Leftovers", exit)
			}
		},
		"cancel": func(t *testing.T, w *witness, job string) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			process := w.start(ctx, sh(job+" cat")...)
			w.awaitReady()
			cancel()
			if exit := wait(t, process); exit != (Exit{Code: 143, Signal: "SIGTERM", Stopped: true}) {
				t.Errorf("exit = %+v, want it stopped by SIGTERM", exit)
			}
		},
		"kill -9 of acpd's group": func(t *testing.T, w *witness, job string) {
			ownGroup := func(acpd *exec.Cmd) { acpd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
			acpd := w.startACPD(ownGroup, sh(job+" cat")...)
			w.awaitReady()
			if !signalGroup(acpd.Process.Pid, syscall.SIGKILL) {
				t.Fatal("acpd was not killed")
			}
		},
	}
	for jobName, job := range jobs {
		for endingName, end := range endings {
			t.Run(jobName+"/"+endingName, func(t *testing.T) {
				t.Parallel()
				if strings.Contains(job, "setsid") {
					if runtime.GOOS != "linux" {
						t.Skip("only Linux can follow a process out of its group")
					}
					need.Program(t, "setsid")
				}
				w := newWitness(t)
				end(t, w, job)
				w.awaitEnd()
			})
		}
	}
}

func TestSignalsFromWithin(t *testing.T) {
	for script, wantErr := range map[string]bool{
		"kill 0":             false,
		"kill -9 0":          false,
		"kill $$":            false,
		"kill $PPID; cat":    false,
		"kill -9 $PPID; cat": true,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			w := newWitness(t)
			process := w.start(t.Context(), sh(`(trap '' TERM; echo ready; exec sleep 60) & read line; `+script)...)
			w.awaitReady()
			// The script runs only once `kill 0` is known to mean the shell's own group.
			if group, err := syscall.Getpgid(process.tree.group); err != nil || group != process.tree.group {
				t.Fatalf("the shell leads no group: %d, %v", group, err)
			}
			if _, err := w.feed.WriteString("go\n"); err != nil {
				t.Fatal(err)
			}
			if exit, err := process.Wait(); (err != nil) != wantErr || err == nil && exit.Signal == "" {
				t.Errorf("got %+v, %v", exit, err)
			}
			w.awaitEnd()
		})
	}
}

func TestStoppedCommandMayCleanUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := newWitness(t)
	process := w.start(ctx, sh(`trap 'echo cleaned; exit 0' TERM; (echo ready; exec cat <&3) & wait`)...)
	w.awaitReady()
	cancel()
	if exit := wait(t, process); exit != (Exit{Stopped: true}) {
		t.Errorf("exit = %+v, want only Stopped", exit)
	}
	if got := w.awaitEnd(); got != "cleaned\n" {
		t.Errorf("output = %q, want the trap's", got)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFailingOutputStopsTheCommand(t *testing.T) {
	full := errors.New("full")
	cmd := command(sh("echo x; cat")...)
	cmd.Stdin, _ = pipe(t)
	if _, err := newRunner(t).Run(t.Context(), cmd, writerFunc(func([]byte) (int, error) { return 0, full })); !errors.Is(err, full) {
		t.Errorf("err = %v, want the writer's", err)
	}
}

func TestOutputIsDrainedThoughAStrangerHoldsThePipe(t *testing.T) {
	r, w := pipe(t)
	if _, err := w.WriteString("last words"); err != nil {
		t.Fatal(err)
	}
	if err := r.SetReadDeadline(time.Now()); err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	if err := copyOutput(&output, r); err != nil || output.String() != "last words" {
		t.Errorf("got %q, %v", &output, err)
	}
}

// Signal 0 only asks, so this is harmless even if the guard is broken.
func TestSignalGroupRefusesWildcards(t *testing.T) {
	for _, group := range []int{-1, 0, 1, syscall.Getpgrp()} {
		if signalGroup(group, 0) {
			t.Errorf("group %d was signalled", group)
		}
	}
}

func TestSelfSurvivesAnUpgrade(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can start a binary whose file is gone")
	}
	old := filepath.Join(t.TempDir(), "acpd")
	// The shell copies it, as a file open for writing here could leak into another test's fork.
	script := `cp "$0" "$1" && exec 4<"$1" && rm "$1" && exec /proc/self/fd/4 --acpd /bin/sh -c 'echo ran'`
	output, _ := exec.Command("/bin/sh", "-c", script, testBinary(), old).CombinedOutput()
	if want := "ran\nthe command ended: <nil>\n"; string(output) != want {
		t.Errorf("output = %q, want %q", output, want)
	}
}
