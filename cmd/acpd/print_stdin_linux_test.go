package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"acpd/internal/testkit"
)

// wrapInShell changes cmd to run script, in which "$@" is the original command.
func wrapInShell(cmd *exec.Cmd, script string) *exec.Cmd {
	cmd.Args, cmd.Path = append([]string{"sh", "-c", script, "sh", cmd.Path}, cmd.Args[1:]...), "/bin/sh"
	return cmd
}

func TestStdinOfSlowPipelineIsAwaited(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"direct": `cat | "$@"`, "wrapped": `cat | sh -c '"$@"; exit' sh "$@"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := testkit.NewModel(t, "text Hello.")
			cmd := wrapInShell(testkit.NewSite(t, model).Command("-p", "go"), script)
			cmd.Stderr = nil
			input, _ := cmd.StdinPipe()
			stderr, _ := cmd.StderrPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			message, _ := bufio.NewReader(stderr).ReadString('\n')
			_, _ = io.WriteString(input, "Late-input")
			_ = input.Close()
			if err := cmd.Wait(); err != nil || !strings.Contains(message, "still waiting for standard input") {
				t.Fatalf("stderr is %q, error is %v", message, err)
			}
			if body := string(model.Requests()[0].Body); !strings.Contains(body, "Late-input") {
				t.Errorf("the request lacks the piped input: %s", body)
			}
		})
	}
}

func TestStdinWaitEndsAtTimeout(t *testing.T) {
	t.Parallel()
	// The producer exits when acpd has closed the FIFO.
	script := `mkfifo done; cat done | "$@" 3>done`
	cmd := wrapInShell(testkit.NewSite(t, testkit.NewModel(t, "")).Command("-p", "go", "--timeout", "5s", "--output-format", "json"), script)
	output, err := cmd.CombinedOutput()
	if codeOf(err) != 124 || !strings.Contains(string(output), `"stop_reason":"cancelled"`) {
		t.Errorf("exit code %d after %s", codeOf(err), output)
	}
}

func TestStdinOfRunnerIsIgnored(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func() (*os.File, *os.File, error){
		"pipe": os.Pipe,
		"socket": func() (*os.File, *os.File, error) {
			pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
			return os.NewFile(uintptr(pair[0]), "stdin"), os.NewFile(uintptr(pair[1]), "peer"), err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stdin, peer, err := open()
			if err != nil {
				t.Fatal(err)
			}
			defer stdin.Close()
			defer peer.Close()
			cmd := wrapInShell(testkit.NewSite(t, testkit.NewModel(t, "text Hello.")).Command("-p", "go"), `"$@"; exit`)
			cmd.Stdin = stdin
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "it is ignored") || !strings.Contains(string(output), "Hello.") {
				t.Errorf("output is %s, error is %v", output, err)
			}
		})
	}
}
