//go:build unix

package checkpoint_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acpd/internal/extension/checkpoint"
	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type object = map[string]any

// rig is one session of the real binary, in which everything is allowed.
type rig struct {
	*testkit.Site
	t       testing.TB
	model   *testkit.Model
	client  *testkit.Client
	session string
	extra   []string
}

func newRig(t testing.TB, setup string) *rig {
	need.Program(t, "git")
	model := testkit.NewModel(t, "")
	r := &rig{Site: testkit.NewSite(t, model), t: t, model: model}
	r.sh(setup)
	return r
}

// start runs acpd, and opens the session or makes one.
func (r *rig) start() *rig {
	// Unless a test sets the limit, no command exceeds it, however loaded the machine is.
	r.sh(`cd $ACPD_HOME; grep -qs short_command config.toml || printf '\nsnapshots.short_command_seconds = 3600\n' >>config.toml`)
	r.client = r.Start()
	r.call("initialize", object{"protocolVersion": 1})
	return r.open()
}

func (r *rig) open() *rig {
	params := object{"cwd": r.Work, "mcpServers": []string{}, "additionalDirectories": append([]string{}, r.extra...)}
	if r.session == "" {
		r.session = r.call("session/new", params)["sessionId"].(string)
	} else {
		r.call("session/resume", params)
	}
	r.call("session/set_mode", object{"modeId": "bypassPermissions"})
	return r
}

func (r *rig) call(method string, params object) object {
	r.t.Helper()
	if r.session != "" && method != "initialize" {
		params["sessionId"] = r.session
	}
	response := r.client.Call(method, params)
	if response.Error != nil {
		r.t.Fatalf("%s: %s", method, response.Error.Message)
	}
	return response.Result
}

func (r *rig) prompt(text string) object {
	return object{"sessionId": r.session, "prompt": []object{{"type": "text", "text": text}}}
}

// say sends a prompt, and returns all that acpd wrote in answer.
func (r *rig) say(text string) (said string) {
	r.t.Helper()
	before := len(r.client.Received)
	r.call("session/prompt", r.prompt(text))
	for _, m := range r.client.Received[before:] {
		if content, ok := m.Update()["content"].(object); ok {
			said += fmt.Sprint(content["text"])
		}
	}
	return said
}

// agent has the model make one call, in a turn of its own.
func (r *rig) agent(tool string, arguments object) string {
	r.t.Helper()
	data, _ := json.Marshal(arguments)
	r.model.Script(fmt.Sprintf("call %s %s\n\ntext Done.", tool, data))
	return r.say("Go on.")
}

func (r *rig) run(command string) string { return r.agent("shell", object{"command": command}) }

// restore previews a request through the methods, applies it, and describes its files.
func (r *rig) restore(preview, apply string, params object) string {
	r.t.Helper()
	params["token"] = r.call(preview, params)["token"]
	var done checkpoint.Preview
	data, _ := json.Marshal(r.call(apply, params))
	if err := json.Unmarshal(data, &done); err != nil {
		r.t.Fatal(err)
	}
	var files []string
	for _, f := range done.Files {
		files = append(files, strings.Join(strings.Fields(fmt.Sprint(f.Action, " ", f.Name, " ", f.Status)), " "))
	}
	return strings.Join(files, "; ")
}

func (r *rig) rewind(params object) string {
	r.t.Helper()
	return r.restore("_acpd/rewind/preview", "_acpd/rewind/apply", params)
}

// sh is the user at work.
func (r *rig) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.Work, r.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// tree describes all that is in the workspace.
func (r *rig) tree() string {
	var all strings.Builder
	err := filepath.WalkDir(r.Work, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		target, _ := os.Readlink(path)
		var data []byte
		if entry.Type().IsRegular() {
			data, _ = os.ReadFile(path)
		}
		fmt.Fprintf(&all, "%q %v %q\n", path[len(r.Work):], info.Mode(), target+string(data))
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return all.String()
}

func (r *rig) expect(what, got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Fatalf("%s: got\n%s\nwant\n%s", what, got, want)
	}
}

func (r *rig) expectIn(got, want string) {
	r.t.Helper()
	if !strings.Contains(got, want) {
		r.t.Fatalf("%q is not in\n%s", want, got)
	}
}
