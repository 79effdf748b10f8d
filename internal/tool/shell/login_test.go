//go:build unix

package shell

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"acpd/internal/testkit/need"
)

// newLoginFixture gives the user a login shell with one start-up file.
func newLoginFixture(t *testing.T, shell, file, script string) *fixture {
	t.Helper()
	f := newFixture(t)
	t.Setenv("SHELL", need.Program(t, shell))
	t.Setenv("ZDOTDIR", f.home)
	t.Setenv("XDG_CONFIG_HOME", f.home)
	f.login.timeout = time.Minute
	path := filepath.Join(f.home, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestLoginEnvironment(t *testing.T) {
	f := newLoginFixture(t, "bash", ".bash_profile", `
		case $- in *i*) ;; *) return ;; esac
		echo run >>~/runs
		export PATH=/login/bin:$PATH ADDED='two
lines' KEPT=login LOGIN_KEY=k SAW="<$INHERITED_KEY>"`)
	t.Setenv("PATH", "/venv/bin:/usr/bin:/bin:"+os.Getenv("PATH"))
	t.Setenv("KEPT", "launcher")
	t.Setenv("INHERITED_KEY", "k")
	f.secrets = []string{"LOGIN_KEY", "INHERITED_KEY"}
	f.Warm()
	f.Warm()
	if got := f.text(`echo "$ADDED|$KEPT|$LOGIN_KEY|$SAW|$` + capturingVariable + `"`); got != "two\nlines|launcher||<>|\n" {
		t.Errorf("variables: %q", got)
	}
	if got := f.text(`echo "$PATH"`); !strings.HasPrefix(got, "/venv/bin:/login/bin:") {
		t.Errorf("PATH: %q", got)
	}
	if got := f.text("cat ~/runs"); got != "run\n" {
		t.Errorf("the start-up file ran %q", got)
	}
}

func TestLoginSurvivesStartUpFiles(t *testing.T) {
	for name, script := range map[string]string{
		"noise":         `echo FOUND=noise; printf 'a\0b' >&2; yes | head -n 500000; set -x`,
		"errors":        `no-such-command; false`,
		"a question":    `read -p 'Update now? ' answer`,
		"a daemon":      `sleep 600 &`,
		"a slow exit":   `trap 'sleep 600' EXIT`,
		"another shell": `case $- in *i*) exec /bin/sh ;; esac`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newLoginFixture(t, "bash", ".bash_profile", "export FOUND=yes\n"+script)
			if got := f.text("echo $FOUND"); got != "yes\n" {
				t.Errorf("got %q; capture: %v", got, f.login.err)
			}
		})
	}
}

func TestOtherLoginShells(t *testing.T) {
	for shell, file := range map[string]string{"sh": ".profile", "zsh": ".zshrc", "fish": "fish/config.fish"} {
		t.Run(shell, func(t *testing.T) {
			f := newLoginFixture(t, shell, file, "echo hello; export FOUND=yes")
			if got := f.text("echo $FOUND"); got != "yes\n" {
				t.Errorf("got %q; capture: %v", got, f.login.err)
			}
		})
	}
}

func TestFailedLoginIsLoggedOnce(t *testing.T) {
	for script, c := range map[string]struct {
		timeout time.Duration
		want    string
	}{
		"exit 7":         {time.Minute, "with code 7"},
		"exec sleep 600": {50 * time.Millisecond, "took over 50ms"},
	} {
		t.Run(script, func(t *testing.T) {
			f := newLoginFixture(t, "sh", ".profile", script)
			f.login.timeout = c.timeout
			t.Setenv("INHERITED", "yes")
			var log bytes.Buffer
			ctx := zerolog.New(&log).WithContext(t.Context())
			for range 2 {
				if _, got := f.call(ctx, arguments{Command: "echo $INHERITED"}, ignore); got != "yes\n" {
					t.Errorf("got %q", got)
				}
			}
			if strings.Count(log.String(), c.want) != 1 {
				t.Errorf("log: %s", &log)
			}
		})
	}
}

func TestHangingLoginYieldsToCancelAndClose(t *testing.T) {
	f := newLoginFixture(t, "sh", ".profile", "sleep 600 >~/fifo")
	path := filepath.Join(f.home, "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	f.Warm()
	fifo, err := os.Open(path) // returns once the start-up file hangs
	if err != nil {
		t.Fatal(err)
	}
	defer fifo.Close()

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, _ := f.call(ctx, arguments{Command: "true"}, ignore); !result.Failed {
		t.Error("a cancelled call succeeded")
	}
	f.Close()
	_ = fifo.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, err := io.ReadAll(fifo); err != nil {
		t.Errorf("the login shell's child outlived Close: %v", err)
	}
}

func TestMergePath(t *testing.T) {
	for _, c := range []struct{ name, inherited, login, want string }{
		{"bare desktop", "/usr/bin:/bin", "/brew:/usr/local/bin:/usr/bin:/bin:/go", "/brew:/usr/local/bin:/usr/bin:/bin:/go"},
		{"virtualenv", "/venv:/usr/bin", "/pyenv:/venv:/usr/bin", "/venv:/pyenv:/usr/bin"},
		{"profile resets PATH", "/venv:/usr/bin:/ci", "/usr/bin:/games", "/venv:/usr/bin:/ci:/games"},
		{"no system directories", "/nix/a", "/nix/b:/nix/a", "/nix/a:/nix/b"},
		{"nothing inherited", "", "/a::/a:/usr/bin", "/a:/usr/bin"},
	} {
		if got := mergePath(c.inherited, c.login); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
