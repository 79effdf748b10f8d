package interop

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

const (
	// zedTimeout bounds each step. With software rendering, Zed draws about one frame a second.
	zedTimeout = 60 * time.Second
	// inputTimeout is how long an input may go without effect before it is repeated.
	inputTimeout = 4 * time.Second
	// pollInterval is how often a condition is checked.
	pollInterval = 250 * time.Millisecond

	zedSettings = `{
  "agent_servers": {"acpd": {"type": "custom", "command": "acpd", "args": [], "env": {}}},
  "telemetry": {"diagnostics": false, "metrics": false},
  "auto_update": false, "auto_install_extensions": {"html": false}, "enable_language_server": false,
  "session": {"trust_all_worktrees": true}, "cursor_blink": false,
  "agent": {"default_width": 720}, "ui_font_size": 14, "buffer_font_size": 13, "agent_ui_font_size": 14
}`
	zedKeymap = `[
  {"bindings": {"f6": ["agent::NewExternalAgentThread", {"agent": {"custom": {"name": "acpd"}}}], "f7": "agent::OpenHistory"}},
  {"context": "AcpThread > Editor", "bindings": {"f1": "agent::AllowOnce", "f4": "agent::RejectAll"}}
]`
)

// zedDriver operates a real Zed on a virtual display, and observes what it exchanges with acpd.
type zedDriver struct {
	t    *testing.T
	site *testkit.Site

	mu      sync.Mutex
	traffic []string
}

// enterNetworkNamespace reruns the test in a namespace that has only loopback, since Zed contacts
// its own services. It returns true in that run, and false in the parent once the run has ended.
func enterNetworkNamespace(t *testing.T) bool {
	const marker = "ACPD_TEST_IN_NAMESPACE"
	if os.Getenv(marker) != "" {
		check(t, exec.Command(need.Program(t, "ip"), "link", "set", "lo", "up").Run())
		return true
	}
	unshare := []string{need.Program(t, "unshare"), "--map-root-user", "--net"}
	if exec.Command(unshare[0], append(unshare[1:], "true")...).Run() != nil {
		need.Missing(t, "the right to make a network namespace")
	}
	cmd := exec.Command(unshare[0], append(unshare[1:], os.Args[0], "-test.run", "^"+t.Name()+"$")...)
	cmd.Env = append(os.Environ(), marker+"=1", "ACPD_TEST_STRICT=1") // a skip would pass unnoticed
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// startZed starts executable on the site's workspace, with acpd on the PATH of its login shell.
func startZed(t *testing.T, site *testkit.Site, executable string) *zedDriver {
	z := &zedDriver{t: t, site: site}
	binDir, runtimeDir := filepath.Join(site.Root, "bin"), filepath.Join(site.Root, "runtime")
	site.WriteFile(filepath.Join(site.Home, ".config/zed/settings.json"), zedSettings)
	site.WriteFile(filepath.Join(site.Home, ".config/zed/keymap.json"), zedKeymap)
	site.WriteFile(filepath.Join(site.Home, ".profile"), fmt.Sprintf("export PATH=%q:%q\n", binDir, os.Getenv("PATH")))
	site.WriteFile(filepath.Join(binDir, "acpd"), fmt.Sprintf("#!/bin/sh\ntee -a %[1]q | %[2]q \"$@\" | tee -a %[1]q\n", z.recordTraffic(), testkit.Binary(t)))
	check(t, os.Chmod(filepath.Join(binDir, "acpd"), 0o755))
	check(t, os.Mkdir(runtimeDir, 0o700))

	drivers, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
	site.Env = append(site.Env,
		"DISPLAY=:"+z.startDisplay(), "XDG_RUNTIME_DIR="+runtimeDir, "SHELL=/bin/bash", "LC_ALL=C.UTF-8",
		"ZED_ALLOW_EMULATED_GPU=1", "ZED_ALLOW_ROOT=true", "VK_ICD_FILENAMES="+strings.Join(drivers, ":"), "LP_NUM_THREADS=2")
	z.startProcess(exec.Command("openbox"))
	z.startProcess(exec.Command(executable, site.Work))
	z.sendInput("search", "--sync", "--onlyvisible", "--name", "^"+filepath.Base(site.Work))
	return z
}

// recordTraffic returns the path of a named pipe whose lines are added to z.traffic.
func (z *zedDriver) recordTraffic() string {
	path := filepath.Join(z.site.Root, "traffic")
	check(z.t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	check(z.t, err)
	var reader sync.WaitGroup
	reader.Go(func() {
		lines := bufio.NewScanner(pipe)
		lines.Buffer(nil, 16<<20)
		for lines.Scan() {
			z.mu.Lock()
			z.traffic = append(z.traffic, lines.Text())
			z.mu.Unlock()
		}
	})
	z.t.Cleanup(func() {
		pipe.Close()
		reader.Wait()
	})
	return path
}

// startDisplay returns the number of a new display. With the Composite extension, Zed's window would stay black.
func (z *zedDriver) startDisplay() string {
	cmd := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-nolisten", "unix", "-extension", "Composite")
	stdout, err := cmd.StdoutPipe()
	check(z.t, err)
	z.startProcess(cmd)
	number, err := bufio.NewReader(stdout).ReadString('\n')
	check(z.t, err)
	return strings.TrimSpace(number)
}

func (z *zedDriver) startProcess(cmd *exec.Cmd) {
	cmd.Env, cmd.SysProcAttr = z.site.Env, &syscall.SysProcAttr{Setpgid: true}
	check(z.t, cmd.Start())
	z.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
}

// sendInput runs xdotool with args.
func (z *zedDriver) sendInput(args ...string) {
	z.t.Helper()
	run(z.t, z.site, "xdotool", args...).mustExit(z.t, 0)
}

func (z *zedDriver) pressKeys(keys ...string) { z.sendInput(append([]string{"key"}, keys...)...) }

func (z *zedDriver) click(x, y int) {
	z.sendInput("mousemove", fmt.Sprint(x), fmt.Sprint(y), "click", "1")
}

// copyText puts text on the clipboard. Pasting is one event, whereas Zed drops keys that are typed between frames.
func (z *zedDriver) copyText(text string) {
	cmd := exec.Command("xclip", "-selection", "clipboard") // which stays in the background until the display ends
	cmd.Env, cmd.Stdin = z.site.Env, strings.NewReader(text)
	check(z.t, cmd.Run())
}

// countMessages returns how many lines of the traffic contain substring.
func (z *zedDriver) countMessages(substring string) (count int) {
	z.mu.Lock()
	defer z.mu.Unlock()
	for _, line := range z.traffic {
		if strings.Contains(line, substring) {
			count++
		}
	}
	return count
}

// repeatUntil calls input, and again after each inputTimeout, until isDone. Zed ignores
// an input whose target it has not drawn yet, and sends no message once it has.
func (z *zedDriver) repeatUntil(description string, input func(), isDone func() bool) {
	z.t.Helper()
	deadline := time.After(zedTimeout)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for repeat := time.After(0); !isDone(); {
		select {
		case <-poll.C:
		case <-repeat:
			input()
			repeat = time.After(inputTimeout)
		case <-deadline:
			z.saveScreenshot("timeout")
			z.mu.Lock()
			recent := slices.Clone(z.traffic[max(0, len(z.traffic)-20):])
			z.mu.Unlock()
			for index, line := range recent {
				recent[index] = fmt.Sprintf("%.250s", line)
			}
			z.t.Fatalf("timed out waiting for %s, after:\n%s", description, strings.Join(recent, "\n"))
		}
	}
}

// repeatUntilMessage is repeatUntil for an input that causes a new message with substring.
func (z *zedDriver) repeatUntilMessage(substring string, input func()) {
	z.t.Helper()
	before := z.countMessages(substring)
	z.repeatUntil(substring, input, func() bool { return z.countMessages(substring) > before })
}

func (z *zedDriver) waitForMessages(substring string, count int) {
	z.t.Helper()
	z.repeatUntil(fmt.Sprintf("%d of %s", count, substring), func() {}, func() bool { return z.countMessages(substring) >= count })
}

// fillFocusedField replaces the text of the focused field, and returns once Zed has done so.
// That shows in the primary selection, which follows the text that is selected.
func (z *zedDriver) fillFocusedField(text string) {
	z.t.Helper()
	z.copyText(text)
	z.repeatUntil("the text "+text, func() { z.pressKeys("ctrl+a", "ctrl+v", "ctrl+a") }, func() bool {
		return run(z.t, z.site, "xclip", "-out", "-selection", "primary").stdout == text
	})
}

// submitField presses Return once, since Zed would queue a second prompt, and waits for a new message with substring.
func (z *zedDriver) submitField(text, substring string) {
	z.t.Helper()
	z.fillFocusedField(text)
	before := z.countMessages(substring)
	z.pressKeys("End", "Return")
	z.waitForMessages(substring, before+1)
}

func (z *zedDriver) sendPrompt(text string) {
	z.t.Helper()
	z.submitField(text, `"method":"session/prompt"`)
}

// allowRequest approves the permission request with the given number, counting from 1.
func (z *zedDriver) allowRequest(number int) {
	z.t.Helper()
	z.waitForMessages("session/request_permission", number)
	z.repeatUntil("an approval", func() { z.pressKeys("F1") }, func() bool { return z.countMessages(`"outcome":"selected"`) >= number })
}

// saveScreenshot writes name.png to the directory in ACPD_TEST_SCREENSHOTS, if that is set, once the screen is stable.
func (z *zedDriver) saveScreenshot(name string) {
	dir := os.Getenv("ACPD_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	check(z.t, os.MkdirAll(dir, 0o755))
	const stableDuration, maxDuration = 3 * time.Second, 10 * time.Second // a spinner never stops
	var image string
	for start, changed := time.Now(), time.Now(); time.Since(changed) < stableDuration && time.Since(start) < maxDuration; {
		if current := run(z.t, z.site, "import", "-window", "root", "-strip", "png:-").mustExit(z.t, 0).stdout; current != image {
			image, changed = current, time.Now()
		}
	}
	check(z.t, os.WriteFile(filepath.Join(dir, name+".png"), []byte(image), 0o644))
}
