package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"acpd/internal/testkit"
)

// TestPrint runs the scripts of acpd -p. Besides testscript's own commands they have:
//
//	model FILE        add the replies in FILE to the model's script
//	acpd CODE ARG...  run acpd, which must exit with CODE; $SESSION is then the id that it printed
//	sent              put the model's latest request on stdout
func TestPrint(t *testing.T) {
	testkit.Binary(t)
	type modelKey struct{}
	modelOf := func(ts *testscript.TestScript) *testkit.Model { return ts.Value(modelKey{}).(*testkit.Model) }
	sessionID := regexp.MustCompile(`"session_id":"(\w+)"`)

	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/cli",
		Setup: func(env *testscript.Env) error {
			model := testkit.NewModel(env.T().(testing.TB), "")
			env.Vars = append(env.Vars, testkit.NewSite(env.T().(testing.TB), model).Env...)
			env.Setenv("ACPD_BINARY", testkit.Binary(t))
			env.Values[modelKey{}] = model
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": func(ts *testscript.TestScript, _ bool, args []string) { modelOf(ts).Script(ts.ReadFile(args[0])) },
			"sent": func(ts *testscript.TestScript, _ bool, _ []string) {
				requests := modelOf(ts).Requests()
				fmt.Fprintf(ts.Stdout(), "%s\n", requests[len(requests)-1].Body)
			},
			"acpd": func(ts *testscript.TestScript, _ bool, args []string) {
				if code := fmt.Sprint(codeOf(ts.Exec(testkit.Binary(t), args[1:]...))); code != args[0] {
					ts.Fatalf("acpd exited with %s, want %s", code, args[0])
				}
				if match := sessionID.FindStringSubmatch(ts.ReadFile("stdout")); match != nil {
					ts.Setenv("SESSION", match[1])
				}
			},
		},
	})
}

func codeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func TestInterruptCancelsTheTurnAndStillPrintsAResult(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to a child")
	}
	model := testkit.NewModel(t, "hang")
	var stdout strings.Builder
	cmd := testkit.NewSite(t, model).Command("-p", "go", "--output-format", "json")
	cmd.Stdout = &stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	model.Await(1)
	if code := codeOf(errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())); code != 130 || !strings.Contains(stdout.String(), `"stop_reason":"cancelled"`) {
		t.Errorf("exit code %d after %s", code, &stdout)
	}
}

func TestAnOpenSilentStdinDoesNotHang(t *testing.T) {
	t.Parallel()
	cmd := testkit.NewSite(t, testkit.NewModel(t, "text Hello.")).Command("-p", "go")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "silent") || !strings.Contains(string(out), "Hello.") {
		t.Errorf("got %s (%v)", out, err)
	}
}
