package snapshot

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// git is the path of a private repository.
type git string

func (g git) file(names ...string) string { return filepath.Join(string(g), filepath.Join(names...)) }

// write replaces a file at a stroke, as other processes may be reading it.
func (g git) write(name, text string) error {
	temp := g.file(name + "." + rand.Text())
	if err := os.WriteFile(temp, []byte(text), 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(temp))
	}
	return os.Rename(temp, g.file(name))
}

// drop removes the repository. Without its HEAD, nobody trusts what may remain.
func (g git) drop() {
	_ = os.Remove(g.file("latest"))
	_ = os.Remove(g.file("HEAD"))
	_ = os.RemoveAll(string(g))
}

// createSHA256Repository returns an empty repository inside g, in which git can parse
// a SHA-256 index. An index does not record the length of its own object ids.
func (g git) createSHA256Repository() (git, error) {
	inner := git(g.file("sha256"))
	if exists(inner.file("HEAD")) {
		return inner, nil
	}
	const config = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	if err := errors.Join(os.MkdirAll(inner.file("objects"), 0o700), os.MkdirAll(inner.file("refs"), 0o700), inner.write("config", config)); err != nil {
		return inner, err
	}
	return inner, inner.write("HEAD", "ref: refs/heads/main\n")
}

// command prepares git to run on this repository, with nobody's settings.
func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = string(g)
	cmd.Env = append(inherit(), "GIT_DIR="+string(g), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_FLUSH=1")
	return cmd
}

// commandIn is [git.command] with a work tree.
func (g git) commandIn(ctx context.Context, top string, args ...string) *exec.Cmd {
	cmd := g.command(ctx, args...)
	cmd.Dir, cmd.Env = top, append(cmd.Env, "GIT_WORK_TREE="+top)
	return cmd
}

// inherit returns the variables that any program needs, and those named. So git sees no key.
func inherit(names ...string) []string {
	env := []string{"LC_ALL=C"}
	for _, name := range append(names, "PATH", "SystemRoot", "DEVELOPER_DIR") {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// dialogue is a git that works through its standard input, and ends with it.
type dialogue struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	in     *bufio.Writer
	out    *bufio.Reader
	stderr strings.Builder
}

func converse(cmd *exec.Cmd) (*dialogue, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	d := &dialogue{cmd: cmd, stdin: stdin, in: bufio.NewWriterSize(stdin, 64<<10), out: bufio.NewReaderSize(stdout, 64<<10)}
	cmd.Stderr = &d.stderr
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return nil, ErrNoGit
	} else if err != nil {
		return nil, err
	}
	return d, nil
}

// end waits for git, and says why it failed if it did. A nil dialogue never began.
func (d *dialogue) end() error {
	if d == nil {
		return nil
	}
	_ = d.in.Flush() // if that fails, so has git
	_ = d.stdin.Close()
	_, _ = io.Copy(io.Discard, d.out)
	if err := d.cmd.Wait(); err != nil {
		said, _, _ := strings.Cut(d.stderr.String(), "\n")
		return fmt.Errorf("git failed (%w): %.200s", err, said)
	}
	return nil
}
