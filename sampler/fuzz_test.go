package sampler

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"acpd/event"
)

// FuzzMender checks that it makes its two repairs and no other change, wherever a buffer ends.
func FuzzMender(f *testing.F) {
	f.Add("data: a\r\n\r\nerror: {}\n\n: ping\ndata: 0123456789error: no field\ndata: last", uint8(0))
	f.Add("data: 0123456789\n\nerror:", uint8(0))
	f.Fuzz(func(t *testing.T, stream string, buffer uint8) {
		source := bufio.NewReaderSize(iotest.HalfReader(strings.NewReader(stream)), int(buffer))
		got, err := io.ReadAll(iotest.OneByteReader(&mender{source: source}))
		if want := strings.ReplaceAll("\n"+stream, "\nerror:", "\nevent: error\ndata:")[1:] + "\n\n"; string(got) != want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	})
}

// FuzzSameReply checks that a reply comes through each dialect unchanged, wherever its pieces are cut.
func FuzzSameReply(f *testing.F) {
	f.Add("Hmm </think>", "Say \"é\"\n\ndata: [DONE]\r", "a\\b", []byte{1, 0, 3})
	f.Add("", "a <think>b</think>", "{", []byte{0})
	f.Fuzz(func(t *testing.T, thought, text, argument string, cuts []byte) {
		if !utf8.ValidString(thought+" "+text+" "+argument) || strings.HasPrefix(strings.TrimSpace(text), openThink) {
			return
		}
		arguments := `{"a":` + string(raw(argument)) + `}`
		each := func(whole string, event func(piece string) string) (events string) {
			for i, rest := 0, []rune(whole); len(rest) > 0; i++ {
				n := len(rest)
				if len(cuts) > 0 {
					n = min(n, int(cuts[i%len(cuts)])%8+1)
				}
				events, rest = events+event(string(rest[:n])), rest[n:]
			}
			return events
		}
		streams := map[string]string{
			Chat: each(thought, func(p string) string { return delta(`{"reasoning":` + string(raw(p)) + `}`) }) +
				each(text, func(p string) string { return says(p) }) + calls(`{"index":0,"id":"c","function":{"name":"f"}}`) +
				each(arguments, func(p string) string { return calls(`{"index":0,"function":{"arguments":` + string(raw(p)) + `}}`) }) + done,
			Messages: opens(0, `"type":"thinking"`) + each(thought, func(p string) string { return extends(0, "thinking", p) }) +
				opens(1, `"type":"text"`) + each(text, func(p string) string { return extends(1, "text", p) }) +
				uses(2, "c", "") + each(arguments, func(p string) string { return extends(2, "partial_json", p) }) + stops("tool_use"),
			Responses: added(0, `"type":"reasoning"`) + each(thought, func(p string) string { return piece(0, "reasoning_text", p) }) +
				added(1, `"type":"message"`) + each(text, func(p string) string { return piece(1, "output_text", p) }) +
				added(2, callItem("c", "")) + each(arguments, func(p string) string { return piece(2, "function_call_arguments", p) }) + ended("completed", ""),
		}
		for dialect, stream := range streams {
			h := firstAttempt(t, streaming(stream), helloTo("", dialect))
			if h.thought != thought || h.text != text || !slices.Equal(h.Calls, []event.Call{{WireID: "c", Name: "f", Arguments: arguments}}) {
				t.Errorf("%s gave %q", dialect, h.outline())
			}
		}
	})
}

// FuzzShortcut is [FuzzEnvelope] for a whole stream, whose chunks come in any order and number.
func FuzzShortcut(f *testing.F) {
	chunk := func(text, rest string) string {
		return `{"choices":[{"delta":{"content":"` + text + `"}` + rest + `}]}`
	}
	f.Add(chunk("a", ""), chunk("<think>", ""), chunk(`\n`, `,"finish_reason":"stop"`), []byte{1, 0, 2, 0, 1})
	f.Add(chunk("a", `,"finish_reason":"length"`), chunk("", `,"finish_reason":"stop"`), "{}", []byte{0, 1, 0})
	f.Add(`{"usage":{"prompt_tokens":1},`+chunk("a", "")[1:], `{"usage":{"prompt_tokens":2}}`, "{}", []byte{0, 1, 0})
	f.Fuzz(func(t *testing.T, a, b, c string, order []byte) {
		decode := func(shortcut bool) string {
			var h heard
			d := &chatDecoder{tell: func(p Progress) { _ = h.report(p) }, meter: &attemptMeter{}}
			d.tags.emit = d.sayTagged
			for _, i := range order[:min(len(order), 16)] {
				if !shortcut {
					d.envelope = envelope{}
				}
				if failure := d.addChunk([]string{a, b, c}[i%3]); failure != nil {
					return failure.Error()
				}
			}
			d.tags.flush()
			h.Reply, _ = d.reply()
			return fmt.Sprint(h.outline(), string(h.Echo), d.meter.loadBill().usage)
		}
		if quick, general := decode(true), decode(false); quick != general {
			t.Errorf("with the shortcut: %s\nwithout:           %s", quick, general)
		}
	})
}

// FuzzObject holds parsing, writing and merging to what encoding/json makes of the same text.
func FuzzObject(f *testing.F) {
	f.Add(` {"b": [1, {}], "\u00e9\"":{"c":null,"d":1.0}} `, `{"é\"":{"d":null,"e":{"f":null}},"a":2}`)
	f.Add(`{"a":1,"a":2}`, `{"a":null}`)
	f.Add(`[{}]`, `{"a":`)
	f.Fuzz(func(t *testing.T, target, patch string) {
		parsed, ok := parseObject([]byte(target))
		want, isObject := generic(target).(map[string]any)
		switch {
		case !json.Valid([]byte(target)):
			return // every caller's has been through a decoder
		case ok != isObject:
			t.Fatalf("it is an object: %v; parsed: %v", isObject, ok)
		case ok && !reflect.DeepEqual(generic(string(parsed.json())), any(want)):
			t.Fatalf("it is written as %s", parsed.json())
		}
		changes, ok := parseObject([]byte(patch))
		if !ok || !json.Valid([]byte(patch)) {
			return
		}
		got := mergePatch([]byte(target), changes)
		if !json.Valid(got) || !repeatsNames(target) && !repeatsNames(patch) && !reflect.DeepEqual(generic(string(got)), merged(generic(target), generic(patch))) {
			t.Errorf("merged, they are %s", got)
		}
	})
}

func generic(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// repeatsNames finds JSON whose meaning differs from one decoder to the next.
func repeatsNames(text string) bool {
	o, _ := parseObject([]byte(text))
	distinct, _ := generic(text).(map[string]any)
	return len(o) != len(distinct) || slices.ContainsFunc(o, func(m member) bool { return repeatsNames(string(m.value)) })
}

func merged(target, patch any) any {
	changes, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	result, ok := target.(map[string]any)
	if !ok {
		result = map[string]any{}
	}
	for name, value := range changes {
		if result[name] = merged(result[name], value); value == nil {
			delete(result, name)
		}
	}
	return result
}
