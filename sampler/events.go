package sampler

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/tmaxmax/go-sse"

	"acpd/internal/shape"
)

const (
	eventStreamType = "text/event-stream"

	// maxReply bounds the text, reasoning and calls of one reply. It is about
	// two million tokens, so only a server gone wrong reaches it.
	maxReply = 8 << 20
	// maxEvent lets a whole reply come as one event, escapes and all.
	maxEvent = 2 * maxReply
	// maxErrorBody is how much is read of a body that is not a stream.
	maxErrorBody = 64 << 10
)

// eventStream is a response's body as server-sent events.
type eventStream struct {
	body  *bufio.Reader
	watch *stallWatch
	meter *attemptMeter
}

// openEventStream returns the stream in a response, or the error that came in its place.
func openEventStream(response *http.Response, watch *stallWatch, meter *attemptMeter) (*eventStream, *Error) {
	s := &eventStream{bufio.NewReaderSize(watchedReader{response.Body, watch}, 8<<10), watch, meter}
	if response.StatusCode != http.StatusOK {
		failure := rejection(response.StatusCode, s.readErrorBody())
		failure.applyHeader(response.Header)
		return nil, failure
	}
	opening, err := s.peekOpening()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, s.failure(err)
	}
	if isStream(response.Header.Get("Content-Type"), opening) {
		return s, nil
	}
	if f, ok := parseFault(s.readErrorBody()); ok {
		return nil, f.inReply()
	}
	failure := fatal("the answer is not an event stream", checkBaseURL).saying(response.Header.Get("Content-Type"))
	failure.Status = http.StatusOK
	return nil, failure
}

// peekOpening returns the first few bytes after any blank lines.
func (s *eventStream) peekOpening() (string, error) {
	for {
		opening, err := s.body.Peek(len("event:"))
		if len(opening) == 0 || opening[0] != '\n' && opening[0] != '\r' {
			return string(opening), err
		}
		_, _ = s.body.Discard(1) // cannot fail after Peek
	}
}

// isStream trusts a body's opening above its label, which proxies get wrong both ways.
func isStream(contentType, opening string) bool {
	opensWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(opening, p) })
	}
	return opensWith("data:", "event:", "id:", ":") ||
		strings.HasPrefix(contentType, eventStreamType) && !opensWith("{", "[", "<")
}

func (s *eventStream) readErrorBody() []byte {
	s.watch.expectEnd()
	body, _ := io.ReadAll(io.LimitReader(s.body, maxErrorBody)) // half a message is better than none
	return body
}

// all yields the events. A failure to read them, if there is one, comes last.
func (s *eventStream) all() iter.Seq2[sse.Event, *Error] {
	return func(yield func(sse.Event, *Error) bool) {
		for e, err := range sse.Read(&mender{source: s.body}, &sse.ReadConfig{MaxEventSize: maxEvent}) {
			if err != nil {
				yield(e, s.failure(err))
				return
			}
			if err := shape.Message(e.Data); err != nil {
				yield(e, fatal("part of the reply is over a limit", "check the server").saying(err.Error()))
				return
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

// objects is [eventStream.all] without the events that hold no JSON object,
// such as pings. An error event comes as the failure.
func (s *eventStream) objects() iter.Seq2[sse.Event, *Error] {
	return func(yield func(sse.Event, *Error) bool) {
		for e, failure := range s.all() {
			if failure == nil && e.Type == "error" {
				failure = readFault([]byte(e.Data)).inReply()
			}
			if e.Data = strings.TrimSpace(e.Data); (failure != nil || strings.HasPrefix(e.Data, "{")) && !yield(e, failure) {
				return
			}
		}
	}
}

func (s *eventStream) failure(err error) *Error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return tooLarge()
	case s.watch.expired:
		return s.watch.failure()
	}
	return brokenOff().saying(err.Error())
}

func tooLarge() *Error {
	return fatal(fmt.Sprintf("the reply is larger than %d MiB", maxReply>>20), "check the server, or ask for less at once")
}

// mender repairs two departures from the standard, which a correct parser
// drops in silence: a field named "error", and a last event that no blank line
// follows. It passes on whole events, which also saves the parser from
// scanning a large one again after every read.
type mender struct {
	source *bufio.Reader
	event  bytes.Buffer
	err    error
}

func (m *mender) Read(p []byte) (int, error) {
	if m.event.Len() == 0 && m.err == nil {
		m.err = m.readEvent()
	}
	if m.event.Len() == 0 {
		return 0, m.err
	}
	return m.event.Read(p)
}

func (m *mender) readEvent() error {
	for lineStart := true; m.event.Len() <= maxEvent; {
		line, err := m.source.ReadSlice('\n')
		blank := lineStart && (string(line) == "\n" || string(line) == "\r\n")
		if rest, ok := bytes.CutPrefix(line, []byte("error:")); ok && lineStart {
			m.event.WriteString("event: error\ndata:")
			line = rest
		}
		m.event.Write(line)
		lineStart = err == nil
		switch {
		case blank:
			return nil
		case errors.Is(err, io.EOF):
			m.event.WriteString("\n\n")
			return io.EOF
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return bufio.ErrTooLong
}
