package interop

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

const (
	repairPrompt = "Make the tests pass."
	repairAnswer = "Centuries are leap years only every 400 years. The tests pass now."
	testCommand  = "go test -v ./..."
	wrongRule    = "year%4 == 0"
	rightRule    = "year%4 == 0 && (year%100 != 0 || year%400 == 0)"
)

// repair is a turn in which the model sees a test fail, reads and edits the code, and tests again.
type repair struct {
	site           *testkit.Site
	model          *testkit.Model
	broken, mended string
}

func newRepair(t *testing.T) *repair {
	t.Helper()
	model := testkit.NewModel(t, fmt.Sprintf(`
		call shell {"command": %[1]q}

		call read_file {"file_path": "leap.go"}

		call edit_file {"file_path": "leap.go", "old_string": %[2]q, "new_string": %[3]q}

		call shell {"command": %[1]q}

		text %[4]s`, testCommand, wrongRule, rightRule, repairAnswer))
	site := testkit.NewSite(t, model)
	check(t, os.CopyFS(site.Work, os.DirFS(fixture("calendar"))))
	prepareGo(t, site)
	broken := readFile(t, site.Path("leap.go"))
	return &repair{site, model, broken, strings.Replace(broken, wrongRule, rightRule, 1)}
}

func prepareGo(t *testing.T, site *testkit.Site) {
	t.Helper()
	// With a cache of its own, each site would compile the standard library.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(t, err)
	site.Env = append(site.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
	// In a new home, go leaves a process behind to tend its telemetry.
	run(t, site, "go", "telemetry", "off").mustExit(t, 0)
}

// check fails the test unless the user, the disk and the model all saw the repair.
func (r *repair) check(t *testing.T, seen traffic) {
	t.Helper()
	seen.wantEndOfTurn(t)
	if got := seen.text("agent_message_chunk"); got != repairAnswer {
		t.Errorf("the answer is %q, want %q", got, repairAnswer)
	}
	if got := readFile(t, r.site.Path("leap.go")); got != r.mended {
		t.Errorf("leap.go is now:\n%s\nwant:\n%s", got, r.mended)
	}
	r.checkQuestions(t, seen.only("session/request_permission"))
	r.checkCalls(t, seen.calls(t))

	wantIn(t, "the model's first test output", r.model.Await(2).Last(), "IsLeap(1900) = true, want false")
	wantIn(t, "what the model read", r.model.Await(3).Last(), "return "+wrongRule)
	wantIn(t, "the model's second test output", r.model.Await(5).Last(), "--- PASS: TestIsLeap")
}

func (r *repair) checkQuestions(t *testing.T, questions traffic) {
	t.Helper()
	if len(questions) != 3 {
		t.Fatalf("want questions about a command, an edit and a command, got %+v", questions)
	}
	for _, question := range []message{questions[0], questions[2]} {
		if title := question.Params.ToolCall.Title; title != testCommand {
			t.Errorf("the user was asked about %q, want %q", title, testCommand)
		}
	}
	r.wantDiff(t, "the question about the edit", questions[1].Params.ToolCall)
}

func (r *repair) checkCalls(t *testing.T, calls []update) {
	t.Helper()
	var statuses []string
	for _, call := range calls {
		statuses = append(statuses, call.Status)
	}
	if want := []string{"failed", "completed", "completed", "completed"}; !slices.Equal(statuses, want) {
		t.Fatalf("the calls ended as %q, want %q: %+v", statuses, want, calls)
	}
	r.wantDiff(t, "the finished edit", calls[2])
	wantIn(t, "the finished command", fmt.Sprint(calls[3].Content), "--- PASS: TestIsLeap")
}

func (r *repair) wantDiff(t *testing.T, what string, call update) {
	t.Helper()
	want := contents{{Path: r.site.Path("leap.go"), OldText: r.broken, NewText: r.mended}}
	if !slices.Equal(call.Content, want) {
		t.Errorf("%s shows %+v, want %+v", what, call.Content, want)
	}
}

// needNode returns the path of node, once sure that it will find an npm package.
func needNode(t *testing.T, npmPackage string) string {
	t.Helper()
	if _, err := os.Stat(fixture("node_modules/" + npmPackage)); err != nil {
		need.Missing(t, npmPackage+" (npm ci --ignore-scripts --prefix testdata/interop)")
	}
	return need.Program(t, "node")
}
