package transcript

import (
	"bytes"
	"io"
	"iter"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"acpd/event"
	"acpd/persist"
)

func line(seq, kind, data string) string {
	return `{"v":1,"seq":` + seq + `,"time":"2026-12-25T12:00:00Z","type":"` + kind + `","data":` + data + "}\n"
}

var (
	start   = line("1", "session_started", `{"id":"abc","dir":"/w","real_dir":"/w","later":[1.0,"<é>"]}`)
	picture = `{"v":1,"artifact":"` + persist.Hash([]byte("\x89PNG")) + `","base64":"iVBORw=="}` + "\n"
	chart   = `{"v":1,"artifact":"` + persist.Hash([]byte("abc")) + `","base64":"YWJj"}` + "\n"
	prompt  = `{"prompt":"p","content":[{"kind":"image","data":{"artifact":"` + persist.Hash([]byte("\x89PNG")) + `"}}]}`
	sample  = start + picture + line("2", "turn_started", prompt) + line("3", "steered", prompt) +
		chart + line("4", "unknown", `{"of":{"artifact":"`+persist.Hash([]byte("abc"))+`"}}`) + line("5", "delta", `{"stream":"text","id":"m","text":"ab"}`)
)

func TestAFileAsPeopleSaveItGivesTheSameBytes(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean":       sample,
		"BOM, CRLF":   "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"blank lines": "\n" + strings.TrimSpace(strings.ReplaceAll(sample, "\n", " \n\t\n")),
		"spaced":      strings.ReplaceAll(sample, `":`, `": `),
		"UTF-16":      wide,
		"in pieces":   strings.Replace(sample, `"text":"ab"`, `"text":"a"`, 1) + line("5", "delta", `{"stream":"text","id":"m","text":"b"}`),
	} {
		var out bytes.Buffer
		if err := Write(&out, Read(strings.NewReader(text), nil)); err != nil || out.String() != sample {
			t.Errorf("%s: %v\n%s", name, err, out.String())
		}
	}
}

// writeEvents is [Write] for events that have no stored form.
func writeEvents(w io.Writer, events iter.Seq2[event.Event, error]) error {
	return Write(w, func(yield func(persist.Record, error) bool) {
		for e, err := range events {
			var r persist.Record
			if err == nil {
				r, err = persist.NewRecord(e)
			}
			if !yield(r, err) {
				return
			}
		}
	})
}

func TestEventsComeWithTheirArtifacts(t *testing.T) {
	var out bytes.Buffer
	if err := writeEvents(&out, Events(strings.NewReader(sample))); err != nil {
		t.Fatal(err)
	}
	var image string
	for e, err := range Events(&out) {
		if err != nil {
			t.Fatal(err)
		} else if steered, ok := e.Body.(event.Steered); ok {
			image = steered.Content[0].Data.Value
		}
	}
	if image != "\x89PNG" {
		t.Errorf("got %q", image)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                                      "it holds no events",
		"# A session\n":                           "line 1: it is not a JSON object",
		start + "\n" + `{"v":1,"se`:               "line 3: it is cut short",
		start + `{"v":2,"type":{}}`:               "line 2: format 2: it was written by a newer acpd",
		start + `{"role":"user"}`:                 `line 2: an event needs "v"`,
		start + start:                             "line 2: event 1 follows event 1",
		start + line("3", "notice", "{}"):         "line 2: event 3 follows event 1",
		start + line("2", "notice", "7"):          `line 2: "data" cannot be a JSON number`,
		strings.Replace(start, "T12", " 12", 1):   `line 1: the time "2026-12-25 12:00:00Z" is not`,
		start + line("2", "notice", "\"\xe9\""):   "line 2: it is not UTF-8",
		strings.Replace(chart, "YWJj", "YQ==", 1): "line 1: the artifact does not match",
		line("3", "notice", "{}"):                 "line 1: a transcript begins with event 1",
		line("3", "notice", "{}") + `{"type":"result","session_id":"abc"}`: "line 1: this is what acpd -p printed, which lacks the session's start and its artifacts; acpd sessions export abc ",
	} {
		if err := Write(new(bytes.Buffer), Read(strings.NewReader(text), nil)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
