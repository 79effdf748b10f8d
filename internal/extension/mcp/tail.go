package mcp

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"sync"

	"acpd/internal/secrets"
)

// A stack trace may follow the line that matters, so several are kept.
const (
	tailLines     = 12
	tailLineBytes = 200
)

// tail is the last that a server printed besides its messages. Lines are
// redacted before they are cut, or the half of a secret could be left.
type tail struct {
	redactor *secrets.Redactor

	mu    sync.Mutex
	lines []string
}

// follow reads to the end. Of a very long line, it keeps the beginning.
func (t *tail) follow(r io.Reader) {
	lines := bufio.NewReaderSize(r, 16<<10)
	for continued := false; ; {
		part, more, err := lines.ReadLine()
		if err != nil {
			return
		} else if !continued {
			t.add(string(part))
		}
		continued = more
	}
}

func (t *tail) add(text string) {
	if text = line(t.redactor.Redact(text), tailLineBytes); text == "" || strings.HasPrefix(text, "at ") { // a frame of Node's or Java's
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = slices.Delete(append(t.lines, text), 0, max(0, len(t.lines)+1-tailLines))
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.lines, " | ")
}
