package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acpd/event"
	"acpd/internal/frame"
	"acpd/internal/shape"
	"acpd/persist"
)

// The most bytes that are read of a file, and of one line in it.
const (
	MaxFile = 1 << 30
	MaxLine = 128 << 20
)

// ErrTooLarge refuses a file of over [MaxFile] bytes.
var ErrTooLarge = fmt.Errorf("a transcript may hold at most %d MiB", MaxFile>>20)

// Error is a fault in a transcript.
type Error struct {
	// Line counts from 1. It is 0 for a fault of the file as a whole.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Events yields the events of a JSONL transcript, with their artifacts filled in.
func Events(r io.Reader) iter.Seq2[event.Event, error] { return persist.Events(Read(r, nil)) }

// Read yields the records of a JSONL transcript, and ends at the first error. The
// first is an [event.SessionStarted], and they are numbered without gaps. If
// accept is not nil, it may change each record, or refuse it; the [Error] then names its line.
func Read(r io.Reader, accept func(*persist.Record) error) iter.Seq2[persist.Record, error] {
	return func(yield func(persist.Record, error) bool) {
		// Some shells save what is redirected as UTF-16.
		d := &decoder{lines: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), artifacts: map[string]string{}}
		d.lines.Buffer(nil, MaxLine)
		d.lines.Split(frame.Lines())
		for next, err := d.next(); !errors.Is(err, io.EOF); {
			if err != nil {
				yield(persist.Record{}, err)
				return
			}
			line := d.line
			var pieces persist.Joiner
			for first := next; err == nil; {
				pieces.Add(next)
				if next, err = d.next(); err == nil && next.Event.Seq != first.Event.Seq {
					break
				}
			}
			record := pieces.Take()[0]
			record.Fill(d.artifact)
			if accept != nil {
				if err := accept(&record); err != nil {
					yield(persist.Record{}, &Error{line, err})
					return
				}
			}
			if !yield(record, nil) {
				return
			}
		}
	}
}

// decoder reads a transcript line by line.
type decoder struct {
	lines      *bufio.Scanner
	line, size int
	last       event.Event
	artifacts  map[string]string // any later event may refer to one again
}

func (d *decoder) artifact(hash string) (string, bool) {
	value, ok := d.artifacts[hash]
	return value, ok
}

// next returns the next event, or piece of a delta, and then [io.EOF].
func (d *decoder) next() (persist.Record, error) {
	for d.scan() {
		if d.size > MaxFile {
			return persist.Record{}, &Error{d.line, ErrTooLarge}
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(d.lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		number := d.line
		if r, isEvent, err := d.decode(line); err != nil {
			return r, &Error{number, inJSONTerms(err)}
		} else if isEvent {
			d.last = r.Event
			return r, nil
		}
	}
	switch err := d.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return persist.Record{}, &Error{d.line + 1, fmt.Errorf("a line may hold at most %d MiB", MaxLine>>20)}
	case err != nil:
		return persist.Record{}, err
	case d.last.Seq == 0:
		return persist.Record{}, &Error{Err: errors.New("it holds no events")}
	}
	return persist.Record{}, io.EOF
}

func (d *decoder) scan() bool {
	if !d.lines.Scan() {
		return false
	}
	d.line, d.size = d.line+1, d.size+len(d.lines.Bytes())+1
	return true
}

// heading is enough of any line to tell what it is.
type heading struct {
	artifactLine
	Type      string `json:"type"`
	SessionID string `json:"session_id"` // of the result that acpd -p prints
}

func (d *decoder) decode(line []byte) (r persist.Record, isEvent bool, err error) {
	if err := shape.Event(line); err != nil {
		return r, false, err
	}
	var head heading
	err = json.Unmarshal(line, &head)
	_, unparsed := errors.AsType[*json.SyntaxError](err)
	switch {
	case head.Version > event.Version:
		return r, false, fmt.Errorf("format %d: %w", head.Version, event.ErrNewerFormat)
	case !utf8.Valid(line):
		return r, false, errors.New("it is not UTF-8 text")
	case line[0] != '{' || len(line) == 1:
		return r, false, errors.New("it is not a JSON object; a transcript has one on each line, as acpd sessions export writes it")
	case unparsed:
		return r, false, fmt.Errorf("it is cut short, or is not JSON: %w", err)
	case err != nil:
		return r, false, err
	case head.Type == "result" && head.Version == 0:
		return r, false, printed(head)
	case head.Type == "" && head.Hash != "":
		if persist.Hash(head.Value) != head.Hash {
			return r, false, errors.New("the artifact does not match its hash")
		}
		d.artifacts[head.Hash] = string(head.Value)
		return r, false, nil
	}
	var compact bytes.Buffer
	if err := errors.Join(r.Event.UnmarshalJSON(line), json.Compact(&compact, line)); err != nil {
		return r, false, err
	}
	r.Line = append(compact.Bytes(), '\n')
	return r, true, d.checkOrder(r.Event)
}

func (d *decoder) checkOrder(e event.Event) error {
	_, starts := e.Body.(event.SessionStarted)
	switch {
	case d.last.Seq == 0 && (!starts || e.Seq != 1):
		return d.explainStart(e)
	case e.Seq == d.last.Seq+1, e.Seq == d.last.Seq && event.Continues(d.last.Body, e.Body):
		return nil
	}
	return fmt.Errorf("event %d follows event %d; a line is missing, repeated or out of order", e.Seq, d.last.Seq)
}

// explainStart looks ahead, as what acpd -p streams is easily taken for a transcript.
func (d *decoder) explainStart(first event.Event) error {
	for d.scan() && d.size <= MaxFile {
		var head heading
		if line := d.lines.Bytes(); bytes.HasPrefix(line, []byte(`{"type":"result"`)) && json.Unmarshal(line, &head) == nil {
			return printed(head)
		}
	}
	return fmt.Errorf("a transcript begins with event 1, session_started, and not with event %d, %.40q", first.Seq, first.Body.Type())
}

func printed(result heading) error {
	return fmt.Errorf("this is what acpd -p printed, which lacks the session's start and its artifacts; acpd sessions export %.64s writes the whole transcript", result.SessionID)
}

func inJSONTerms(err error) error {
	if reason, ok := shape.DescribeTypeError(err, "data"); ok {
		return errors.New(reason)
	}
	if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("the time %.40q is not written like 2026-12-25T12:00:00Z", bad.Value)
	}
	if mismatch, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		kinds := map[jsontext.Kind]string{'"': "string", '0': "number", '{': "object", '[': "array", 't': "bool", 'f': "bool"}
		return fmt.Errorf("%.80q cannot be a JSON %s", cmp.Or(mismatch.JSONPointer.LastToken(), "data"), cmp.Or(kinds[mismatch.JSONKind], "value of that kind"))
	}
	return err
}
