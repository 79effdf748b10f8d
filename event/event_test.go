package event_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"acpd/event"
)

func Example() {
	e := event.Event{
		Seq:  7,
		Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Turn: 1,
		Body: event.Delta{Stream: event.StreamText, ID: "msg_1_1", Text: "a < b"},
	}
	line, _ := e.MarshalJSON()
	fmt.Println(string(line))
	// Output: {"v":1,"seq":7,"time":"2026-01-02T03:04:05Z","turn":1,"type":"delta","data":{"stream":"text","id":"msg_1_1","text":"a < b"}}
}

func TestEveryBodySurvivesItsLine(t *testing.T) {
	diff := event.Diff{Path: "/a", Old: event.NewBlob("x"), New: event.NewBlob("y")}
	for _, body := range []event.Body{
		event.SessionStarted{ID: "s", Dir: "/d"},
		event.Configured{Mode: event.ModeBypass, Model: "a/b", ExtraDirs: []string{"/e"}},
		event.Configured{Tools: []string{}}, // no tools, which is not all tools
		event.Instructed{System: "s", Tools: []event.ToolSpec{{Name: "t", Schema: json.RawMessage(`{"z":"<","a":"\u003c"}`)}}},
		event.Titled{Title: "t"},
		event.Context{Topic: "date", Text: "today"},
		event.Notice{Text: "n"},
		event.CommandRan{Prompt: "p", Line: "/status", Output: "o"},
		event.TurnStarted{Prompt: "p", Content: []event.Content{event.Text("bad \xff byte"), {Kind: event.ContentLink, URI: "file:///a", Name: "a"}}},
		event.PhaseChanged{Phase: event.PhaseUser},
		event.Delta{Stream: event.StreamThought, ID: "m", Text: "\u2028"},
		event.Replied{Message: "m", Calls: []event.Call{{ID: "c", Arguments: `{"cut`, Cut: true}}, Usage: event.Usage{Input: 1}, Echo: json.RawMessage(`{"k":1}`)},
		event.Screening{Passed: true},
		event.ReplyDropped{Message: "m", Reason: "r"},
		event.CallProposed{Call: "c", Title: "t", Kind: event.KindEdit, Diffs: []event.Diff{diff}},
		event.InputRejected{Model: "a/b", Revision: "1", Reason: "r"},
		event.Overflowed{Model: "a/b", Window: 8, Assumed: 9},
		event.Spent{For: "title", Model: "a/b", Usage: event.Usage{CacheWritten: 1}, Cost: 0.1},
		event.CompactionStarted{ID: "k", Cause: event.CauseOverflow},
		event.Compacted{Shortened: []event.Shortened{{Call: "c", Keep: 1}}, Summary: "s", Before: 4, Kept: []string{"k"}, Meter: event.Meter{Used: 1}},
		event.CompactionFailed{ID: "k", Error: "e"},
		event.Queued{Prompt: "p", Content: []event.Content{event.Text("later")}},
		event.Dequeued{Prompt: "p"},
		event.Steered{Content: []event.Content{event.Text("left")}},
		event.Rewound{To: 2},
		event.Forked{From: "s"},
		event.CallStreaming{Message: "m", Call: "c", Name: "write_file", Path: "a"},
		event.CallStarted{Call: "c"},
		event.CallEnded{Call: "c", Failed: true, Exit: &event.Exit{Code: 2}},
		event.TurnEnded{Prompt: "p", Reason: event.StopError, Error: "e"},
		event.Custom{Kind: "from_the_future", Data: json.RawMessage(`{"x":[1,2]}`)},
	} {
		want := event.Event{Seq: 3, Time: time.Unix(1, 0).UTC(), Turn: 2, Body: body}
		line, err := want.MarshalJSON()
		var got event.Event
		if err := errors.Join(err, json.Unmarshal(line, &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s came back as %+v (%v)", line, got, err)
		}
	}
}

func TestBadLinesAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		`{"v":2,"seq":"reshaped"}`:                          "newer acpd",
		`{"v":1,"type":"notice"}`:                           `needs "v", "seq" and "type"`,
		`{"v":1,"seq":4,"type":"notice","data":{"text":1}}`: "event 4 (notice)",
	} {
		if err := json.Unmarshal([]byte(line), new(event.Event)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestLargeAndBinaryValuesLeaveTheLine(t *testing.T) {
	body := event.TurnStarted{Content: []event.Content{
		event.Text("small"), event.Text(strings.Repeat("x", 1<<20)), event.Image("image/png", []byte("\x89PNG")),
	}}
	line, err := event.Event{Seq: 1, Body: body}.MarshalJSON()
	if n := len(event.Artifacts(body)); err != nil || n != 2 || len(line) > 500 {
		t.Errorf("%d artifacts in a line of %d bytes (%v)", n, len(line), err)
	}
}

func TestMergerJoinsOnlyPiecesOfOneEvent(t *testing.T) {
	piece := func(seq uint64, text string) event.Event {
		return event.Event{Seq: seq, Body: event.Delta{Stream: event.StreamText, ID: "m", Text: text}}
	}
	var m event.Merger
	for _, e := range []event.Event{piece(1, "a"), piece(1, "b"), piece(1, "c"), piece(2, "d"), piece(2, "e"), piece(3, "f")} {
		m.Add(e)
	}
	if want := []event.Event{piece(1, "abc"), piece(2, "de"), piece(3, "f")}; !reflect.DeepEqual(m.Events(), want) {
		t.Errorf("got %v", m.Events())
	}
}

func TestLineageFollowsRewindsAndTheirUndoing(t *testing.T) {
	var lineage event.Lineage
	for _, test := range []struct {
		seq, to uint64
		want    string
	}{{5, 2, "12..56789"}, {7, 4, "1234..789"}, {8, 6, "12..56.89"}, {9, 1, "1.......9"}} {
		lineage.Add(event.Event{Seq: test.seq, Body: event.Rewound{To: test.to}})
		got := []byte("123456789")
		for i := range got {
			if !lineage.Holds(uint64(i + 1)) {
				got[i] = '.'
			}
		}
		if string(got) != test.want {
			t.Errorf("after event %d goes back to %d: %s, want %s", test.seq, test.to, got, test.want)
		}
	}
}

func TestABodyThatWouldNotReadBackHasNoLine(t *testing.T) {
	type wrapped struct{ event.Queued }
	for _, body := range []event.Body{
		event.Custom{Data: json.RawMessage("{}")}, event.Custom{Kind: "notice", Data: json.RawMessage("[]")}, wrapped{}, &event.Notice{},
	} {
		if line, err := (event.Event{Seq: 1, Body: body}).MarshalJSON(); err == nil {
			t.Errorf("%#v gave %s", body, line)
		}
	}
}
