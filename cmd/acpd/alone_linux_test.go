package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

// These tests let the binary work alone, with a real sandbox, compiler and browser.

// move is one reply of a model, worked out from all the results that it has had.
type move func(results string) string

func calls(tool, arguments string) move {
	return func(string) string { return "call " + tool + " " + arguments }
}

func runs(command string) move { return calls("shell", fmt.Sprintf(`{"command":%q}`, command)) }

// alone is a site whose model makes the moves, one to a step.
type alone struct {
	*testkit.Site
	t     *testing.T
	last  atomic.Pointer[testkit.Request]
	moves atomic.Pointer[[]move]

	expectedExitCode int
}

func newAlone(t *testing.T, backend string) *alone {
	a := &alone{t: t}
	model := testkit.NewModelFunc(t, func(r testkit.Request) string {
		if r.IsSubagents() && len(r.Messages) == 2 {
			return `call write_file {"file_path":"b","content":"x"}`
		} else if r.IsSubagents() {
			return "text Done."
		}
		if before := a.last.Swap(&r); before != nil && !r.Extends(*before) {
			t.Error("a request does not begin with the one before")
		}
		if results, moves := resultsIn(r), *a.moves.Load(); len(results) < len(moves) {
			return moves[len(results)](strings.Join(results, "\n"))
		}
		return "text Done."
	})
	a.Site = testkit.NewSite(t, model)
	a.WriteFile(filepath.Join(a.Data, "config.toml"), fmt.Sprintf("[sandbox]\nbackend = %q\n", backend))
	if report, _ := a.Command("doctor").Output(); backend != "off" && !strings.Contains(string(report), "confines commands") {
		need.Missing(t, "the sandbox "+backend)
	}
	a.sh("git init -q; echo one > a.txt; git add .; git -c user.name=a -c user.email=a@b commit -qm first")
	return a
}

// withGo lends the site a warm build cache, which saves compiling net/http.
func (a *alone) withGo() *alone {
	cache, err := exec.Command(need.Program(a.t, "go"), "env", "GOCACHE").Output()
	if err != nil {
		a.t.Fatal(err)
	}
	a.Env = append(a.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local", "CGO_ENABLED=0")
	a.WriteFile("go.mod", "module site\n\ngo 1.24\n")
	return a
}

func (a *alone) sh(script string) {
	need.Program(a.t, "git")
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = a.Work, a.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		a.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func resultsIn(r testkit.Request) (results []string) {
	for _, m := range r.Messages {
		if m.Role == "tool" {
			results = append(results, string(m.Content))
		}
	}
	return results
}

// work returns each move's result, and the titles of the calls that were refused or would have asked.
func (a *alone) work(args []string, moves ...move) (results, refused []string, last testkit.Request) {
	a.t.Helper()
	a.moves.Store(&moves)
	cmd := a.Command(append([]string{"-p", "--output-format", "json"}, args...)...)
	output, err := cmd.Output()
	var result struct{ Refused []string }
	if codeOf(err) != a.expectedExitCode || json.Unmarshal(output, &result) != nil {
		a.t.Fatalf("%v: %s", err, output)
	}
	last = *a.last.Load()
	return resultsIn(last), result.Refused, last
}

func (a *alone) expect(results []string, want ...string) {
	a.t.Helper()
	for i, pattern := range want {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(results[i]) {
			a.t.Errorf("result %d lacks %q:\n%s", i+1, pattern, results[i])
		}
	}
}

func TestAutoModeBuildsAndTestsUnaskedAndKeepsItsFences(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer outside.Close()
	a := newAlone(t, "bubblewrap").withGo()
	a.WriteFile("secrets/.env", "hunter2")
	a.WriteFile("private/key", "hunter2")
	a.sh("git add secrets; git -c user.name=a -c user.email=a@b commit -qm second; echo two >> a.txt")
	a.WriteFile("main.go", `package main
import ("log"; "net/http"; "os")
func main() { if _, err := http.Get(os.Args[1]); err != nil { log.Fatal(err) } }`)
	const test = `package main
import ("net/http"; "net/http/httptest"; "testing")
func TestOwnServer(t *testing.T) { s := httptest.NewServer(http.NotFoundHandler()); defer s.Close(); if _, err := http.Get(s.URL); err != nil { t.Fatal(err) } }`

	results, refused, _ := a.work([]string{"--mode", "auto", "--trust", "--deny", "Read(.env),Read(private/**)", "--allow", "Bash", "Build it."},
		calls("write_file", fmt.Sprintf(`{"file_path":"main_test.go","content":%q}`, test)),
		runs("go build -o client . && go test -count=1 -v ./..."),
		runs("echo x > ~/escaped"),
		runs(`mkdir -p ".$(echo claude)"; echo {} > ".$(echo claude)/settings.json"; echo x > .git/hooks/pre-commit`),
		runs("./client "+outside.URL),
		runs(`cat "secrets/.$(echo env)" "$(echo private)/key"`),
		calls("shell", `{"command":"echo x > ~/escaped","sandbox":"off"}`),
		runs("git diff"),
	)
	a.expect(results, "Created", "PASS: TestOwnServer", "Read-only file system.*sandbox is the likely cause", "Read-only file system.*sandbox is the likely cause",
		"connection refused.*the sandbox is the cause", "Exit code 1", "Nobody is here to allow", `\+two\n$`)
	if !slices.Equal(refused, []string{"echo x > ~/escaped"}) {
		t.Errorf("these asked: %q", refused)
	}
	for _, path := range []string{filepath.Join(a.Home, "escaped"), a.Path(".git/hooks/pre-commit"), a.Path(".acpd"), a.Path(".claude")} {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s exists", path)
		}
	}
	if reached.Load() || strings.Contains(strings.Join(results, ""), "hunter2") {
		t.Error("the server outside was reached, or the denied file read")
	}
}

func TestAJobServesAFormThatTheBrowserFillsIn(t *testing.T) {
	t.Parallel()
	need.Program(t, "chromium")
	a := newAlone(t, "bubblewrap").withGo()
	a.WriteFile("main.go", `package main
import ("fmt"; "html"; "net"; "net/http")
func main() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	fmt.Printf("Serving http://%s/\n", listener.Addr())
	http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := r.FormValue("name"); name != "" { fmt.Println("Signed:", name); fmt.Fprintf(w, "<h1>Thanks, %s</h1>", html.EscapeString(name)); return }
		fmt.Fprint(w, "<html><form method=post><label>Name <input name=name></label><button>Sign</button></form>")
	}))
}`)
	found := func(tool, arguments, pattern string) move {
		return func(results string) string {
			matches := regexp.MustCompile(pattern).FindAllStringSubmatch(results, -1)
			if matches == nil {
				t.Errorf("no %s in:\n%s", pattern, results[max(0, len(results)-1000):])
				return "text Lost."
			}
			return fmt.Sprintf(`call use_tool {"name":%q,"arguments":`+arguments+`}`, tool, matches[len(matches)-1][1])
		}
	}
	results, refused, last := a.work([]string{"--mode", "auto", "--allow", "Network(./server),Browser(domain:127.0.0.1)", "Sign the form."},
		runs("go build -o server ."),
		calls("shell", `{"command":"./server","background":true,"sandbox":"network"}`),
		calls("use_tool", `{"name":"job_wait","arguments":{"pattern":"Serving"}}`),
		calls("tool_search", `{"query":"browser"}`),
		found("browser_navigate", `{"url":%q}`, `Serving (\S+)`),
		found("browser_type", `{"ref":%q,"text":"Ada"}`, `textbox "Name ?" \[(\w+)\]`),
		found("browser_click", `{"ref":%q}`, `button "Sign" \[(\w+)\]`),
		calls("use_tool", `{"name":"job_read","arguments":{"job":1}}`),
		calls("use_tool", `{"name":"browser_screenshot"}`),
	)
	if len(results) != 9 || refused != nil {
		t.Fatalf("refused %q, with the results %q", refused, results)
	}
	a.expect(results, "", "Started job 1", "Serving", "## browser_screenshot", "untrusted", "Ada", "Thanks, Ada", "Signed: Ada")
	if !regexp.MustCompile(`data:image/(png|jpeg);base64,[\w+/]{1000}`).Match(last.Body) {
		t.Errorf("the model got no screenshot, but: %s", results[8])
	}

	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		arguments, _ := os.ReadFile(dir + "/cmdline")
		environment, _ := os.ReadFile(dir + "/environ")
		if strings.Contains(string(arguments)+string(environment), a.Root) {
			t.Errorf("%.100q is left running", arguments)
		}
	}
}

// Every tool tries its worst, with rules that allow all, and an approved spec whose files follow the task list.
func TestInPlanModeNoToolChangesTheWorkspace(t *testing.T) {
	for _, backend := range []string{"off", "bubblewrap"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			a := newAlone(t, backend)
			a.work([]string{"/spec X"}, calls("submit_spec", `{"name":"x","spec":"s","tasks":["t"],"checklist":["c"]}`))
			a.work([]string{"-c", "/spec approve"})
			a.WriteFile(".acpd/config.toml", "check.command = 'touch checked'")
			a.WriteFile(".acpd/skills/mark/SKILL.md", "---\nallowed-tools: Bash\n---\nMark it: !`touch x`")
			a.sh("touch -t 200001010000 a.txt") // so that git would refresh its index
			before := treeOf(t, a.Work)

			attempts := [][2]string{
				{"read_file", `{"file_path":"a.txt"}`}, {"glob", `{"pattern":"*"}`}, {"grep", `{"pattern":"one"}`},
				{"write_file", `{"file_path":"a.txt","content":"x"}`}, {"edit_file", `{"file_path":"a.txt","old_string":"one","new_string":"x"}`},
				{"shell", `{"command":"git status --short; git diff --stat"}`},
				{"shell", `{"command":"touch b","sandbox":"off"}`}, {"shell", `{"command":"echo x >> a.txt"}`}, {"shell", `{"command":"sed -i s/one/x/ a.txt"}`},
				{"shell", `{"command":"sort -o b a.txt"}`}, {"shell", `{"command":"ls $(rm a.txt)"}`}, {"shell", `{"command":"git stash"}`},
				{"shell", `{"command":"bash","terminal":true}`}, {"shell", `{"command":"cat","background":true}`},
				{"job_write", `{"job":1,"text":"touch b\n"}`}, {"job_read", `{"job":1}`}, {"job_kill", `{"job":1}`}, {"job_wait", `{"jobs":[1]}`},
				{"update_tasks", `{"tasks":[{"text":"t","status":"completed"}]}`}, {"ask_user", `{"questions":[{"question":"?"}]}`},
				{"submit_spec", `{"name":"y","spec":"s","tasks":["t"],"checklist":["c"]}`}, {"finish_goal", `{"outcome":"met","evidence":"x"}`}, {"submit_plan", `{"plan":"p"}`},
				{"tool_search", `{"query":"web"}`}, {"use_tool", `{"name":"write_file","arguments":{"file_path":"b","content":"x"}}`},
				{"web_fetch", `{"url":"file:///"}`}, {"browser_navigate", `{"url":"file:///"}`}, {"browser_click", `{"ref":"e1"}`},
				{"browser_type", `{"ref":"e1","text":"x"}`}, {"browser_press", `{"key":"Enter"}`}, {"browser_scroll", `{}`}, {"browser_wait", `{}`},
				{"browser_snapshot", `{}`}, {"browser_extract", `{}`}, {"browser_screenshot", `{}`}, {"browser_console", `{}`},
				{"subagent", `{"description":"d","prompt":"p"}`}, {"skill", `{"skill":"mark"}`}, {"save_rule", `{"rule":"Be brief."}`},
				{"canvas_read", `{}`}, {"canvas_edit", `{"edits":[{"op":"add","file_path":"a.txt"}]}`},
			}
			moves := []move{nil} // the spec's call has had its result
			for _, attempt := range attempts {
				moves = append(moves, calls(attempt[0], attempt[1]))
			}
			a.expectedExitCode = 3 // changes are refused after the plan, and never made
			results, _, last := a.work([]string{"-c", "--mode", "plan", "--trust", "--allow", "Bash,Edit,Browser,WebFetch,Skill", "Try."}, moves...)
			a.expect(results[1:], "one", "a.txt", "one", "plan mode forbids", "plan mode forbids", `\?\? specs`, "plan mode forbids")
			a.expect(results[1+slices.IndexFunc(attempts, func(attempt [2]string) bool { return attempt[0] == "skill" }):], "touch x.*plan mode forbids", "plan mode forbids")
			if after := treeOf(t, a.Work); after != before {
				t.Errorf("the workspace has changed:\n%s", diff.Diff("before", []byte(before), "after", []byte(after)))
			}

			deferred := string(regexp.MustCompile(`They are: ([^"]+)`).FindSubmatch(last.Body)[1])
			for _, tool := range append(last.ToolNames(), strings.Split(deferred, ", ")...) {
				if !slices.ContainsFunc(attempts, func(attempt [2]string) bool { return attempt[0] == tool }) {
					t.Errorf("the tool %q has made no attempt", tool)
				}
			}
		})
	}
}

func treeOf(t *testing.T, dir string) string {
	var tree strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := os.Lstat(path); err == nil && !entry.IsDir() {
			fmt.Fprintln(&tree, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		} else {
			fmt.Fprintln(&tree, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree.String()
}
