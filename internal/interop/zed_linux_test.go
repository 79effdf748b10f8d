package interop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

const (
	leapYearBefore = "def is_leap(year):\n    return year % 4 == 0\n"
	leapYearAfter  = "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
	zedAPIKey      = "sk-typed-in-zed"
)

// TestZed takes a fresh install through the main job in a real Zed. The steps share one window.
func TestZed(t *testing.T) {
	executable := os.Getenv("ACPD_TEST_ZED")
	if executable == "" {
		need.Missing(t, "Zed's zed-editor in ACPD_TEST_ZED")
	}
	for _, program := range []string{"Xvfb", "openbox", "xdotool", "xclip", "import", "ip", "python3"} {
		need.Program(t, program)
	}
	if !enterNetworkNamespace(t) {
		return
	}
	model := testkit.NewModel(t, "")
	site := testkit.NewSite(t, nil)
	site.WriteFile(filepath.Join(site.Data, "config.toml"), "model = \"work/scripted\"\n[connections.work]\napi_key_env = \"WORK_API_KEY\"\nbase_url = \""+model.URL+"\"\n")
	site.WriteFile("dates/__init__.py", leapYearBefore)
	site.WriteFile("notes.txt", "alpha\n")
	run(t, site, "git", "init", "--quiet").mustExit(t, 0)
	z := startZed(t, site, executable)

	logInFromZed(z)
	runTurnInZed(z, model)
	rejectEditInZed(z, model)
	rewindReopenedThreadInZed(z)
}

func logInFromZed(z *zedDriver) {
	z.repeatUntilMessage(`"method":"initialize"`, func() {
		z.click(400, 400)
		z.pressKeys("F6")
	})
	z.waitForMessages("available_commands_update", 1)
	z.sendPrompt("Hello.")
	z.waitForMessages(`"code":-32000`, 1)
	z.waitForMessages("This turn failed", 1)
	z.saveScreenshot("1-login-needed")

	// Zed runs acpd login in its terminal, and starts a new thread when that succeeds.
	z.repeatUntil("acpd login to start", func() {
		z.click(1197, 611) // Authenticate
		z.click(1180, 749) // Log in with an API key
	}, func() bool { return isLoginRunning(z.t) })
	z.saveScreenshot("2-login")
	z.copyText("work\n" + zedAPIKey + "\n")
	z.repeatUntilMessage(`"method":"session/new"`, func() {
		z.click(500, 740) // the terminal
		z.pressKeys("ctrl+shift+v")
	})
}

func isLoginRunning(t *testing.T) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		commandLine, _ := os.ReadFile(path) // the process may have exited
		return string(commandLine) == testkit.Binary(t)+"\x00login\x00"
	})
}

func runTurnInZed(z *zedDriver, model *testkit.Model) {
	model.Script(`
call read_file {"file_path":"dates/__init__.py"}

text The rule for centuries is missing.
call edit_file {"file_path":"dates/__init__.py","old_string":"year % 4 == 0","new_string":"year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"}

call shell {"command":"python3 -Bc 'import dates; print(dates.is_leap(1900))' | tee result.txt"}

text "Fixed: a century is a leap year only if 400 divides it, so 1900 is **not** one."`)
	z.click(900, 700) // the prompt box
	z.sendPrompt("is_leap(1900) returns True. Fix it, and check the result.")
	z.allowRequest(1)
	z.allowRequest(2)
	z.waitForMessages(`"stopReason":"end_turn"`, 1)
	z.saveScreenshot("3-turn")
	expectFile(z, "dates/__init__.py", leapYearAfter)
	expectFile(z, "result.txt", "False\n")
	z.waitForMessages(`"method":"fs/write_text_file"`, 1)
	wantIn(z.t, "the model's Authorization header", model.Await(1).Header.Get("Authorization"), zedAPIKey)
}

func rejectEditInZed(z *zedDriver, model *testkit.Model) {
	z.repeatUntil("Reject All to restore the file", func() { z.pressKeys("F4") }, func() bool {
		return readFile(z.t, z.site.Path("dates/__init__.py")) == leapYearBefore
	})
	model.Script("text I see that you have rejected the edit.")
	z.sendPrompt("What is the state now?")
	wantIn(z.t, "the request after a rejected edit", model.Await(5).Last(), "dates/__init__.py")
	z.waitForMessages(`"stopReason":"end_turn"`, 2)
	z.saveScreenshot("4-review")
}

// rewindReopenedThreadInZed opens the current thread from History, which a new process must take over.
// Zed sends a slash command only if it has kept the list of commands.
func rewindReopenedThreadInZed(z *zedDriver) {
	listCount := z.countMessages(`"sessions":`)
	z.pressKeys("F7")
	z.waitForMessages(`"sessions":`, listCount+1)
	commandListCount := z.countMessages("available_commands_update")
	z.submitField("is_leap", `"method":"session/load"`)
	z.waitForMessages("available_commands_update", commandListCount+5) // Zed drops the first ones
	z.click(900, 700)
	z.sendPrompt("/rewind 1")
	z.waitForMessages("session/request_permission", 3)
	z.saveScreenshot("5-rewind")
	z.allowRequest(3)
	z.waitForMessages(`"stopReason":"end_turn"`, 3)
	if _, err := os.Stat(z.site.Path("result.txt")); !os.IsNotExist(err) {
		z.t.Errorf("result.txt exists after the rewind: %v", err)
	}
	expectFile(z, "dates/__init__.py", leapYearBefore)
	if z.countMessages(strings.TrimPrefix(zedAPIKey, "sk-")) > 0 {
		z.t.Error("the API key was sent over ACP")
	}
}

func expectFile(z *zedDriver, name, expected string) {
	z.t.Helper()
	if actual := readFile(z.t, z.site.Path(name)); actual != expected {
		z.t.Errorf("%s holds %q, expected %q", name, actual, expected)
	}
}
