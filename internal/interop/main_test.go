package interop

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

// patience bounds a program's run. Only a test that is failing sits it out.
const patience = 3 * time.Minute

func TestMain(m *testing.M) { testkit.Main(m) }

func fixture(name string) string { return filepath.Join(need.Root(), "testdata", "interop", name) }

type outcome struct {
	stdout, stderr string
	exitCode       int
}

// run runs a program to its end, in the site's workspace and environment.
func run(t *testing.T, site *testkit.Site, program string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = site.Work, site.Env, &stdout, &stderr
	cmd.WaitDelay = patience
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (o outcome) mustExit(t *testing.T, code int) outcome {
	t.Helper()
	if o.exitCode != code {
		t.Fatalf("the exit code is %d, want %d\n%s%s", o.exitCode, code, o.stdout, o.stderr)
	}
	return o
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func wantIn(t *testing.T, what, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%s lacks %q:\n%s", what, part, text)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
