package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"acpd/internal/proc"
)

func TestNetwork(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig) {
		host := `$SELF --dial tcp ` + r.listen("tcp", "127.0.0.1:0")
		abstract := `$SELF --dial unix ` + r.listen("unix", fmt.Sprint("@acpd-test-", os.Getpid()))
		const own = `$SELF --serve-and-dial tcp 127.0.0.1:0`
		r.free(host + "; " + abstract)
		r.refuses(host)
		if output, exit, _ := r.run(abstract); exit.Code == 0 {
			t.Errorf("reached an abstract socket: %s", output)
		}
		if r.Name() == "bubblewrap" {
			r.allows(own)
		} else {
			r.refuses(own, `$SELF --dial udp 127.0.0.1:9`)
		}
		r.policy.Network = true
		r.allows(host, own)
		r.refuses(`touch $OUT/new`)
	})
}

func TestHostSocketsAreOutOfReach(t *testing.T) {
	eachBackend(t, func(_ *testing.T, r *rig) {
		for _, dir := range []string{r.outside, r.work} {
			script := `$SELF --dial unix ` + r.listen("unix", dir+"/s")
			r.free(script)
			for _, r.policy.Network = range []bool{false, true} {
				r.refuses(script)
			}
		}
		if b, ok := r.backend.(landlocked); !ok || b.abi >= abiUnixSockets {
			r.allows(`$SELF --serve-and-dial unix $TMPDIR/s`, `mkdir -p $TMPDIR/d && cd $TMPDIR/d && $SELF --serve-and-dial unix s`)
		}
	})
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig) {
		other := exec.Command("cat")
		other.Env = []string{"KEY=secret"}
		input := must(other.StdinPipe())
		must(0, other.Start())
		defer func() { input.Close(); _ = other.Wait() }()
		output, _, _ := r.run(fmt.Sprintf(`cat /proc/%d/environ; grep -E 'CapEff|NoNewPrivs' /proc/self/status; ls /proc/self/fd | xargs; kill -0 %[1]d && echo signalled`, other.Process.Pid))
		b, isLandlock := r.backend.(landlocked)
		if strings.Contains(output, "secret") || !strings.Contains(output, "CapEff:\t0000000000000000\nNoNewPrivs:\t1\n0 1 2 3\n") ||
			strings.Contains(output, "signalled") != (isLandlock && b.abi < abiScopes) {
			t.Error(output)
		}
	})
}

func TestEndings(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig) {
		for script, want := range map[string]proc.Exit{`exit 7`: {Code: 7}, `kill -9 $$`: {Code: 137}, `setsid sleep 60 & true`: {Leftovers: true}} {
			if output, exit, denial := r.run(script); exit.Code != want.Code || exit.Leftovers != want.Leftovers || denial != DeniedNothing {
				t.Errorf("%s: %+v, denial %d\n%s", script, exit, denial, output)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		output := &cue{on: map[string]func(){"ready": cancel}}
		stream := must(r.host.runner.StartWithInput(ctx, r.confine(`trap 'echo tidied; exit' TERM; echo ready; read line`).Command))
		if exit := must(stream.Wait(output)); !exit.Stopped || !strings.Contains(output.seen.String(), "tidied") {
			t.Errorf("%+v after %q", exit, &output.seen)
		}
	})
}

func TestTerminal(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig) {
		const script = `trap 'echo interrupted' INT; stty size </dev/tty >/dev/stdout; echo ready; until read line; do :; done; echo "got $line"`
		stream := must(r.host.runner.StartInTerminal(t.Context(), r.confine(script).Command, 100, 30))
		output := &cue{on: map[string]func(){
			"ready": func() { must(stream.Input.WriteString("\x03more\r")) },
		}}
		exit := must(stream.Wait(output))
		if got := output.seen.String(); exit.Code != 0 || !strings.Contains(got, "30 100") || !strings.Contains(got, "interrupted") || !strings.Contains(got, "got more") {
			t.Errorf("%+v after %q", exit, got)
		}
	})
}

func TestCommandDiesWithAcpd(t *testing.T) {
	for _, backend := range []string{"bubblewrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			r := newRig(t, backend)
			stdin, feed, _ := os.Pipe()
			output, stdout, _ := os.Pipe()
			defer feed.Close() // which frees a survivor
			defer output.Close()
			acpd := exec.Command(must(os.Executable()), "--acpd", backend, `trap '' TERM; exec 4<&0; setsid cat <&4 & echo ready; cat`)
			acpd.Dir, acpd.Env, acpd.Stdin, acpd.Stdout = r.work, r.env.with("TMPDIR", r.outside), stdin, stdout
			must(0, acpd.Start())
			stdin.Close()
			stdout.Close()
			line, _ := bufio.NewReader(output).ReadString('\n')
			_, _ = acpd.Process.Kill(), acpd.Wait()
			// The pipe ends only with the last process that holds it.
			if rest := must(io.ReadAll(output)); line != "ready\n" || len(rest) > 0 {
				t.Errorf("got %q and %q", line, rest)
			}
		})
	}
}

// BenchmarkCommand runs a shell that does nothing, with the work of confining it.
func BenchmarkCommand(b *testing.B) {
	for _, backend := range []string{"plain", "bubblewrap", "landlock"} {
		b.Run(backend, func(b *testing.B) {
			r := newRig(b, strings.Replace(backend, "plain", "auto", 1))
			r.free(`mkdir .git src; touch .git/HEAD`)
			for b.Loop() {
				command := &Confined{Args: []string{"/bin/sh", "-c", ":"}, Dir: r.work, Env: r.env}
				if backend != "plain" {
					command = must(r.Confine(command.Command, r.policy))
				}
				if exit := must(r.host.runner.Run(b.Context(), command.Command, io.Discard)); exit.Code != 0 {
					b.Fatal(exit)
				}
				command.Close()
			}
		})
	}
}
