package headless

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acpd/event"
	"acpd/kernel"
)

const (
	// firstByteTimeout is how long stdin may be silent before acpd reports that it waits, or ignores stdin.
	firstByteTimeout = 3 * time.Second
	finalReadTimeout = 50 * time.Millisecond
	// maxInput is beyond any model's context window.
	maxInput = 16 << 20
)

// readPrompt returns the prompt from the command line, followed by piped input.
func readPrompt(ctx context.Context, typed string, stdin *os.File, remark func(string)) ([]event.Content, error) {
	var content []event.Content
	if strings.TrimSpace(typed) != "" {
		content = []event.Content{event.Text(typed)}
	}
	if info, err := stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice == 0 {
		expectsInput := func() bool { // without a prompt, stdin is the only source of one
			return content == nil || info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0 && hasProducer(ctx, stdin)
		}
		piped, err := readPipe(ctx, stdin, expectsInput, remark)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(piped) != "" {
			content = append(content, event.Text(piped))
		}
	}
	if len(content) == 0 {
		return nil, &kernel.Invalid{Reason: `the prompt is empty; give it as in acpd -p "your prompt", or pipe it in`}
	}
	return content, nil
}

// readPipe reads pipe to its end. If pipe is silent for firstByteTimeout and expectsInput returns false, it returns "".
func readPipe(ctx context.Context, pipe io.Reader, expectsInput func() bool, remark func(string)) (string, error) {
	var data []byte
	begun, done := make(chan struct{}), make(chan error, 1)
	go func() { // a read cannot be interrupted; if it is given up, the process's exit ends it
		in := bufio.NewReader(pipe)
		_, _ = in.Peek(1) // an error will come again
		close(begun)
		var err error
		data, err = io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxInput+1))
		done <- err
	}()
	timeout, isIdle := time.After(firstByteTimeout), false
	for {
		select {
		case <-begun:
			begun, timeout = nil, nil
		case <-timeout:
			switch {
			case isIdle:
				remark(fmt.Sprintf("standard input was silent for %v and no pipeline writes to it, so it is ignored. Add < /dev/null to skip this wait.", firstByteTimeout))
				return "", nil
			case expectsInput():
				remark(fmt.Sprintf("still waiting for standard input after %v. Add < /dev/null if there is none, or limit the wait with --timeout.", firstByteTimeout))
			default: // the producer may have written and exited during the check
				timeout, isIdle = time.After(finalReadTimeout), true
			}
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case err := <-done:
			switch {
			case err != nil:
				return "", fmt.Errorf("cannot read standard input: %w", err)
			case len(data) > maxInput:
				return "", &kernel.Invalid{Reason: fmt.Sprintf("standard input is over the limit of %d MiB; save it to a file and name that in the prompt", maxInput>>20)}
			}
			return string(data), nil
		}
	}
}
