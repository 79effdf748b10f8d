package event

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Version is the transcript format that this release writes, and the newest that it reads.
const Version = 1

// ErrNewerFormat reports a line that a later release wrote in a later format.
var ErrNewerFormat = errors.New("it was written by a newer acpd; upgrade to open it")

// line is an event as JSON. Data is a Body when writing and raw when reading.
type line[Data any] struct {
	Version int       `json:"v"`
	Seq     uint64    `json:"seq"`
	Time    time.Time `json:"time"`
	Turn    int       `json:"turn,omitempty"`
	Type    string    `json:"type"`
	Data    Data      `json:"data"`
}

// MarshalJSON returns the event's line in a transcript, without the newline.
func (e Event) MarshalJSON() ([]byte, error) {
	if err := checkBody(e.Body); err != nil {
		return nil, err
	} else if delta, ok := e.Body.(Delta); ok && !strings.ContainsAny(delta.Text, "\u2028\u2029\ufffd") { // which marshal escapes
		return e.deltaLine(delta), nil
	}
	return marshal(line[Body]{Version, e.Seq, e.Time, e.Turn, e.Body.Type(), e.Body})
}

// deltaLine spares every token the reflection that marshal does, as it waits to be shown.
func (e Event) deltaLine(d Delta) []byte {
	b := strconv.AppendInt(append(make([]byte, 0, 160+len(d.Text)), `{"v":`...), Version, 10)
	b = strconv.AppendUint(append(b, `,"seq":`...), e.Seq, 10)
	b = append(e.Time.AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano), '"')
	if e.Turn != 0 {
		b = strconv.AppendInt(append(b, `,"turn":`...), int64(e.Turn), 10)
	}
	// It could only fail on what is not UTF-8.
	b, _ = jsontext.AppendQuote(append(b, `,"type":"delta","data":{"stream":`...), d.Stream)
	b, _ = jsontext.AppendQuote(append(b, `,"id":`...), d.ID)
	b, _ = jsontext.AppendQuote(append(b, `,"text":`...), d.Text)
	return append(b, "}}"...)
}

// UnmarshalJSON reads one line of a transcript.
func (e *Event) UnmarshalJSON(data []byte) error {
	var l line[json.RawMessage]
	err := unmarshal(data, &l)
	if err != nil { // it stops at the first fault, which may lie before the version
		_ = json.Unmarshal(data, &struct{ V *int }{&l.Version})
	}
	switch {
	case l.Version > Version: // before err: a newer format may give a field another type
		return fmt.Errorf("format %d: %w", l.Version, ErrNewerFormat)
	case err != nil:
		return err
	case l.Version < 1 || l.Seq == 0 || l.Type == "":
		return errors.New(`an event needs "v", "seq" and "type"`)
	}
	body, err := decodeBody(l.Type, l.Data)
	if err != nil {
		return fmt.Errorf("event %d (%s): %w", l.Seq, l.Type, err)
	}
	*e = Event{Seq: l.Seq, Time: l.Time, Turn: l.Turn, Body: body}
	return nil
}

func decodeBody(kind string, data json.RawMessage) (Body, error) {
	if decode := decoderOf(kind); decode != nil {
		return decode(data)
	}
	return Custom{Kind: kind, Data: data}, nil
}

// checkBody refuses a body that would be read back as something else, such as a struct that embeds one.
func checkBody(body Body) error {
	if custom, ok := body.(Custom); ok && (custom.Kind == "" || decoderOf(custom.Kind) != nil) {
		return fmt.Errorf("a custom event cannot be of the kind %q", custom.Kind)
	} else if reflect.TypeOf(body).PkgPath() != reflect.TypeFor[Custom]().PkgPath() {
		return fmt.Errorf("%T is not an event; see event.NewCustom", body)
	}
	return nil
}

// decoderOf returns nil for a kind that this package does not know.
func decoderOf(kind string) func(json.RawMessage) (Body, error) {
	switch kind {
	case SessionStarted{}.Type():
		return decode[SessionStarted]
	case Configured{}.Type():
		return decode[Configured]
	case Instructed{}.Type():
		return decode[Instructed]
	case Titled{}.Type():
		return decode[Titled]
	case Context{}.Type():
		return decode[Context]
	case Notice{}.Type():
		return decode[Notice]
	case CommandRan{}.Type():
		return decode[CommandRan]
	case TurnStarted{}.Type():
		return decode[TurnStarted]
	case Screening{}.Type():
		return decode[Screening]
	case PhaseChanged{}.Type():
		return decode[PhaseChanged]
	case Delta{}.Type():
		return decode[Delta]
	case Replied{}.Type():
		return decode[Replied]
	case ReplyDropped{}.Type():
		return decode[ReplyDropped]
	case InputRejected{}.Type():
		return decode[InputRejected]
	case Overflowed{}.Type():
		return decode[Overflowed]
	case Spent{}.Type():
		return decode[Spent]
	case CompactionStarted{}.Type():
		return decode[CompactionStarted]
	case Compacted{}.Type():
		return decode[Compacted]
	case CompactionFailed{}.Type():
		return decode[CompactionFailed]
	case Queued{}.Type():
		return decode[Queued]
	case Dequeued{}.Type():
		return decode[Dequeued]
	case Steered{}.Type():
		return decode[Steered]
	case Rewound{}.Type():
		return decode[Rewound]
	case Forked{}.Type():
		return decode[Forked]
	case CallStreaming{}.Type():
		return decode[CallStreaming]
	case CallProposed{}.Type():
		return decode[CallProposed]
	case CallStarted{}.Type():
		return decode[CallStarted]
	case CallEnded{}.Type():
		return decode[CallEnded]
	case TurnEnded{}.Type():
		return decode[TurnEnded]
	case SubagentStarted{}.Type():
		return decode[SubagentStarted]
	case SubagentEnded{}.Type():
		return decode[SubagentEnded]
	case Relayed{}.Type():
		return decodeRelayed
	}
	return nil
}

func decode[B Body](data json.RawMessage) (Body, error) {
	var body B
	err := unmarshal(data, &body)
	return body, err
}

// MarshalJSON returns the data as it was given.
func (c Custom) MarshalJSON() ([]byte, error) { return c.Data.MarshalJSON() }

type artifactRef struct {
	Artifact string `json:"artifact"`
}

// MarshalJSON writes a string, or a reference to the artifact.
func (b Blob) MarshalJSON() ([]byte, error) {
	if b.Artifact != "" {
		return marshal(artifactRef{b.Artifact})
	}
	return marshal(b.Value)
}

// UnmarshalJSON leaves the Value of an artifact for storage to fill in.
func (b *Blob) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return unmarshal(data, &b.Value)
	}
	var ref artifactRef
	err := unmarshal(data, &ref)
	b.Artifact = ref.Artifact
	return err
}

// unmarshal takes what encoding/json does, in a third of its time, which is most of that of loading a session.
func unmarshal[T any](data []byte, into *T) error {
	return jsonv2.Unmarshal(data, into, jsonv2.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// marshal leaves <, > and & alone: code stays readable, and raw JSON stays byte for byte.
func marshal[T any](v T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}
