package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"acpd/internal/proc"
	"acpd/internal/secrets"
)

const (
	commandTimeout  = 30 * time.Second
	defaultLifetime = 5 * time.Minute
	// maxComplaint is how many bytes of a failed command's stderr are shown.
	maxComplaint = 500
)

// keyFromCommand returns the key that api_key_command printed, and runs it again
// if that is old or is the refused one. Sessions that ask at once share one run.
func (l *link) keyFromCommand(ctx context.Context, refused string) (string, error) {
	select {
	case l.commandTurn <- struct{}{}:
		defer func() { <-l.commandTurn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if key := l.freshCommandKey(); key != "" && key != refused {
		return key, nil
	}
	began := time.Now().Round(0) // the wall clock, as a key ages while a laptop sleeps
	key, err := l.runCommand(ctx)
	if ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", &LoginNeeded{l.fault("api_key_command "+err.Error(), "run it in a terminal to see what it needs")}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.commandKey, l.commandRan = key, began
	return key, nil
}

func (l *link) freshCommandKey() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.commandRan) >= cmp.Or(seconds(l.APIKeyLifetimeSeconds), defaultLifetime) {
		return ""
	}
	return l.commandKey
}

// runCommand runs in acpd's home, so that no project can supply a script that the command names.
func (l *link) runCommand(ctx context.Context) (string, error) {
	ctx, stop := context.WithTimeout(ctx, commandTimeout)
	defer stop()
	args := []string{"/bin/sh", "-c", l.APIKeyCommand}
	if runtime.GOOS == "windows" {
		args = []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", l.APIKeyCommand}
	}
	stdout, outErr := startCapture(stop)
	stderr, errErr := startCapture(func() {})
	var exit proc.Exit
	err := cmp.Or(outErr, errErr)
	if err == nil {
		var process *proc.Process
		command := proc.Command{Args: args, Dir: l.manager.options.Home, Env: l.commandEnvironment(), Stdout: stdout.writer, Stderr: stderr.writer}
		if process, err = l.manager.runner.Start(ctx, command); err == nil {
			exit, err = process.Wait()
		}
	}
	printed, complaint := stdout.finish(), stderr.finish()

	key, notAKey := parseKey(printed)
	switch {
	case err != nil:
		return "", fmt.Errorf("did not run: %w", err)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("took longer than %v", commandTimeout)
	case exit.Code != 0 && len(printed) <= MaxKey:
		err = fmt.Errorf("failed with exit code %d", exit.Code)
	case notAKey != nil:
		err = fmt.Errorf("must print a key and nothing else, but %w", notAKey)
	default:
		return key, nil
	}
	if text := l.quotable(string(complaint), key); text != "" {
		err = fmt.Errorf("%w: %q", err, text)
	}
	return "", err
}

// commandEnvironment is acpd's own, less the secrets of other connections.
func (l *link) commandEnvironment() []string {
	own, all := l.SecretVariables(), l.manager.SecretVariables()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		same := func(other string) bool { return strings.EqualFold(name, other) }
		return slices.ContainsFunc(all, same) && !slices.ContainsFunc(own, same)
	})
}

// quotable returns the end of stderr on one line, without the secrets that the command is known to hold.
func (l *link) quotable(complaint, key string) string {
	keys := []string{key}
	for _, name := range l.SecretVariables() {
		keys = append(keys, strings.TrimSpace(os.Getenv(name)))
	}
	complaint = secrets.NewRedactor(keys...).Redact(complaint)
	complaint = strings.Join(strings.Fields(complaint), " ")
	return strings.ToValidUTF8(complaint[max(0, len(complaint)-maxComplaint):], "")
}

// capture collects the start of what is written to a pipe.
type capture struct {
	reader, writer *os.File
	reading        sync.WaitGroup
	data           []byte
}

// startCapture calls full if more comes than a key could be.
func startCapture(full func()) (c *capture, err error) {
	c = &capture{}
	if c.reader, c.writer, err = os.Pipe(); err != nil {
		return c, err
	}
	c.reading.Go(func() {
		if c.data, _ = io.ReadAll(io.LimitReader(c.reader, MaxKey+1)); len(c.data) > MaxKey {
			full()
			_, _ = io.Copy(io.Discard, c.reader)
		}
	})
	return c, nil
}

// finish is for when the command has ended. An agent that it started may still hold the pipe.
func (c *capture) finish() []byte {
	_ = c.writer.Close()
	_ = c.reader.SetReadDeadline(time.Now().Add(time.Second))
	c.reading.Wait()
	_ = c.reader.Close()
	return c.data
}
