package proc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary play the supervisor and a few portable programs.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case SupervisorArg:
			os.Exit(Supervise(os.Args[2:]))
		case "--acpd": // runs the rest of its arguments as a command
			cmd := command(os.Args[2:]...)
			cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
			process, err := NewRunner(Self()).Start(context.Background(), cmd)
			if err == nil {
				_, err = process.Wait()
			}
			fmt.Println("the command ended:", err)
			os.Exit(1)
		case "--parent": // starts a child that waits, and waits for it
			child := exec.Command(testBinary(), "--wait")
			child.Stdin, child.Stdout = os.Stdin, os.Stdout
			fmt.Println("the child ended:", child.Run())
			os.Exit(1)
		case "--wait":
			fmt.Println("ready")
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}
	}
	os.Exit(m.Run())
}

func testBinary() string {
	path, _ := os.Executable()
	return path
}

func newRunner(t *testing.T) *Runner {
	runner := NewRunner(Self())
	t.Cleanup(runner.Close)
	return runner
}

func command(args ...string) Command {
	return Command{Args: args, Env: os.Environ()}
}

// witness sees when a whole tree has ended, without knowing its process ids:
// all of it holds stdout, which ends only when the last holder does. The
// tree's processes wait by reading stdin, so a failed test leaves none behind.
type witness struct {
	t             *testing.T
	stdin, stdout *os.File // the tree's ends
	feed, output  *os.File
}

func newWitness(t *testing.T) *witness {
	t.Helper()
	w := &witness{t: t}
	w.stdin, w.feed = pipe(t)
	w.output, w.stdout = pipe(t)
	_ = w.output.SetReadDeadline(time.Now().Add(30 * time.Second))
	return w
}

func pipe(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

func (w *witness) start(ctx context.Context, args ...string) *Process {
	w.t.Helper()
	cmd := command(args...)
	cmd.Stdin, cmd.Stdout = w.stdin, w.stdout
	process, err := newRunner(w.t).Start(ctx, cmd)
	if err != nil {
		w.t.Fatal(err)
	}
	w.stdout.Close()
	return process
}

// startACPD starts a stand-in for acpd that is running the command in args.
func (w *witness) startACPD(prepare func(*exec.Cmd), args ...string) *exec.Cmd {
	w.t.Helper()
	acpd := exec.Command(testBinary(), append([]string{"--acpd"}, args...)...)
	acpd.Stdin, acpd.Stdout = w.stdin, w.stdout
	prepare(acpd)
	if err := acpd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = acpd.Process.Kill(); _ = acpd.Wait() })
	w.stdout.Close()
	return acpd
}

func (w *witness) awaitReady() {
	w.t.Helper()
	got := make([]byte, len("ready\n"))
	if _, err := io.ReadFull(w.output, got); err != nil || string(got) != "ready\n" {
		w.t.Fatalf("the command said %q, %v; want ready", got, err)
	}
}

// awaitEnd returns the rest of the output.
func (w *witness) awaitEnd() string {
	w.t.Helper()
	rest, err := io.ReadAll(w.output)
	if err != nil {
		w.t.Fatalf("a process is still alive, after %q: %v", rest, err)
	}
	return string(rest)
}

func wait(t *testing.T, process *Process) Exit {
	t.Helper()
	exit, err := process.Wait()
	if err != nil {
		t.Fatal(err)
	}
	return exit
}

func TestCancelEndsTheTree(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := newWitness(t)
	process := w.start(ctx, testBinary(), "--parent")
	w.awaitReady()
	cancel()
	if exit := wait(t, process); !exit.Stopped || exit.Code == 0 {
		t.Errorf("exit = %+v, want it stopped", exit)
	}
	w.awaitEnd()
}

func TestKillingACPDEndsTheTree(t *testing.T) {
	w := newWitness(t)
	acpd := w.startACPD(func(*exec.Cmd) {}, testBinary(), "--parent")
	w.awaitReady()
	if err := acpd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if rest := w.awaitEnd(); strings.Contains(rest, "the command ended") {
		t.Errorf("acpd lived to say %q", rest)
	}
}

func TestMissingProgram(t *testing.T) {
	_, err := newRunner(t).Run(t.Context(), command("acpd-no-such-program"), new(bytes.Buffer))
	if err == nil || !strings.Contains(err.Error(), "acpd-no-such-program") {
		t.Errorf("err = %v, want the program named", err)
	}
}
