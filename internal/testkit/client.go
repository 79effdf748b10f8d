package testkit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"
)

// Client is an editor with an acpd process of its own. It fails the test on
// any message that breaks the protocol, and serves fs requests by itself.
// It belongs to the test's goroutine.
type Client struct {
	// Received holds every message that has been read.
	Received []Message

	t       testing.TB
	referee *referee
	buffers map[string]string // see editor.go
	lastID  int

	kill   func()
	wait   func() error // for acpd to exit
	exited bool
	stdin  io.WriteCloser
	lines  chan []byte // closed at the end of stdout
	stderr bytes.Buffer
}

// Start runs acpd as an editor would. Unless the test ends it first, its
// stdin is closed when the test ends, and it must then exit cleanly.
func (s *Site) Start(args ...string) *Client {
	t := s.t
	t.Helper()
	cmd := s.Command(args...)
	c := &Client{t: t, referee: newReferee(findSchema(t)), kill: func() { _ = cmd.Process.Kill() }, wait: cmd.Wait}
	cmd.Dir = s.Home // a session's cwd must be what counts
	cmd.Stderr = &c.stderr
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	c.stdin, err = cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	c.listen(stdout)
	return c
}

// Serve is [Site.Start] for an acpd in this process, such as within a synctest
// bubble. Killing it ends serve's context. Messages are not held to the schema, which is slow.
func Serve(t testing.TB, serve func(ctx context.Context, in io.Reader, out io.Writer) error) *Client {
	ctx, kill := context.WithCancel(context.Background())
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- errors.Join(serve(ctx, in, out), in.Close(), out.Close()) }()
	c := &Client{t: t, referee: newReferee(nil), stdin: stdin, kill: kill, wait: func() error { defer kill(); return <-served }}
	c.listen(stdout)
	return c
}

func (c *Client) listen(stdout io.Reader) {
	t := c.t
	c.buffers, c.lines = map[string]string{}, make(chan []byte)
	go func() {
		defer close(c.lines)
		for reader := bufio.NewReader(stdout); ; {
			line, err := reader.ReadBytes('\n')
			if len(line) > 0 {
				c.lines <- line
			}
			if err != nil {
				return
			}
		}
	}()
	t.Cleanup(func() {
		defer func() {
			if c.Kill(); t.Failed() && c.stderr.Len() > 0 {
				t.Logf("acpd's stderr:\n%s", &c.stderr)
			}
		}()
		if !t.Failed() && !c.exited {
			c.HangUp()
		}
	})
}

// Send writes one line, whatever it holds.
func (c *Client) Send(line string) {
	c.t.Helper()
	c.referee.sent(line)
	c.write(line + "\n")
}

func (c *Client) write(text string) {
	c.t.Helper()
	_, err := io.WriteString(c.stdin, text)
	check(c.t, err)
}

// Request sends a request, and returns its id as [Message.ID] will have it.
func (c *Client) Request(method string, params any) (id string) {
	c.t.Helper()
	c.lastID++
	id = fmt.Sprintf(`"%s%d"`, ownIDPrefix, c.lastID)
	c.request(id, method, params)
	return id
}

// ownIDPrefix keeps the ids that a client makes up apart from those that a test chooses.
const ownIDPrefix = "testkit-"

func (c *Client) request(id, method string, params any) {
	c.t.Helper()
	c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, encode(params)))
}

// Call sends a request and waits for its response.
func (c *Client) Call(method string, params any) Message {
	c.t.Helper()
	return c.Response(c.Request(method, params))
}

// Response waits for the response to a request.
func (c *Client) Response(id string) Message {
	c.t.Helper()
	return c.Await("the response to "+id, func(m Message) bool { return m.IsResponse() && string(m.ID) == id })
}

// Notify sends a notification.
func (c *Client) Notify(method string, params any) {
	c.t.Helper()
	c.Send(encode(object{"jsonrpc": "2.0", "method": method, "params": params}))
}

// Respond answers a request of acpd's with a result, or with an [*Error].
func (c *Client) Respond(id json.RawMessage, answer any) {
	c.t.Helper()
	field := "result"
	if _, failed := answer.(*Error); failed {
		field = "error"
	}
	c.Send(encode(object{"jsonrpc": "2.0", "id": id, field: answer}))
}

// Await returns the first message that matches, reading on until there is one.
func (c *Client) Await(what string, matches func(Message) bool) Message {
	c.t.Helper()
	next := 0
	c.readUntil(what, nil, func() bool {
		for next < len(c.Received) && !matches(c.Received[next]) {
			next++
		}
		return next < len(c.Received)
	})
	return c.Received[next]
}

// Poll reads a message if one has come, and reports whether one had.
func (c *Client) Poll() bool {
	c.t.Helper()
	select {
	case line, ok := <-c.lines:
		if ok {
			c.take(line)
		}
		return ok
	default:
		return false
	}
}

// readUntil asks done after every message, and whenever also yields.
func (c *Client) readUntil(what string, also <-chan struct{}, done func() bool) {
	c.t.Helper()
	for timeout := time.After(patience); !done(); {
		select {
		case line, ok := <-c.lines:
			if !ok {
				c.t.Fatalf("acpd exited while the client waited for %s", what)
			}
			if m := c.take(line); !m.IsResponse() {
				c.serveFiles(m)
			}
		case <-also:
		case <-timeout:
			c.t.Fatalf("the client waited in vain for %s", what)
		}
	}
}

func (c *Client) take(line []byte) Message {
	c.t.Helper()
	m, err := c.referee.received(line)
	if err != nil {
		c.t.Errorf("acpd broke the protocol with %.2000s%v", line, err)
	}
	c.Received = append(c.Received, m)
	return m
}

// HangUp closes stdin. acpd must then answer what is open, and exit with 0.
func (c *Client) HangUp() {
	c.t.Helper()
	check(c.t, c.stdin.Close())
	if err := c.drain(false); err != nil {
		c.t.Errorf("at the end of its input, acpd ended with: %v", err)
	}
	for id, request := range c.referee.open {
		c.t.Errorf("acpd never answered request %s, %s", id, request.method)
	}
}

// Kill is kill -9. It does nothing if acpd has exited.
func (c *Client) Kill() {
	c.t.Helper()
	if !c.exited {
		c.kill()
		_ = c.drain(true)
		clear(c.referee.open)
	}
}

// Stderr returns what acpd logged. It may be called once acpd has exited.
func (c *Client) Stderr() string { return c.stderr.String() }

func (c *Client) drain(killed bool) error {
	c.t.Helper()
	defer time.AfterFunc(patience, c.kill).Stop()
	for line := range c.lines {
		if bytes.HasSuffix(line, []byte("\n")) {
			c.take(line)
		} else if !killed {
			c.t.Errorf("acpd left a line unfinished: %.2000s", line)
		}
	}
	c.exited = true
	return c.wait()
}
