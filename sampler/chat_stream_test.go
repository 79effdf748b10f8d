package sampler

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"acpd/event"
)

func TestChatStream(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	tests := []struct {
		name, stream, text, thought string
		finish                      event.Finish
		usage                       event.Usage
	}{
		{name: "blank", stream: done},
		{name: "only white space", stream: says("\n", " ") + done, text: "\n "},
		{name: "escapes", stream: says("a", `"`, "b", "\n", "é", `\`) + done, text: "a\"b\né\\"},
		{name: "CRLF", stream: strings.ReplaceAll(says("a", "b")+done, "\n", "\r\n"), text: "ab"},
		{name: "no last newline", stream: says("a") + "data:[DONE]", text: "a"},
		{name: "noise", stream: ": hi\n\nevent: ping\ndata: {\"usage\":1}\n\ndata:\n\n" + data("ping") + data(`{"choices":null,"error":null}`) + says("error: a") + done, text: "error: a"},
		{name: "large event", stream: says(large) + done, text: large},
		{name: "refusal", stream: delta(`{"refusal":"No."}`) + finish("stop") + done, text: "No.", finish: event.FinishRefusal},
		{name: "filtered", stream: says("Well") + finish("content_filter") + done, text: "Well", finish: event.FinishRefusal},
		{name: "length", stream: says("Well") + finish("length") + done, text: "Well", finish: event.FinishLength},
		{name: "calls promised, none made", stream: finish("tool_calls") + done},
		{
			name:   "last usage counts",
			stream: data(`{"usage":{"prompt_tokens":9,"completion_tokens":1}}`) + finish("stop") + data(`{"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`) + data(`{"usage":null}`) + done,
			usage:  event.Usage{Input: 9, Cached: 4, Output: 2},
		},
		{name: "Groq's usage", stream: data(`{"x_groq":{"usage":{"prompt_tokens":9}}}`) + done, usage: event.Usage{Input: 9}},
		{name: "think tags in pieces", stream: says(strings.Split("\n<think>a<b</thin</think>c</think>", "")...) + done, thought: "a<b</thin", text: "c</think>"},
		{name: "think tag left open", stream: says("<think>a</") + finish("length"), thought: "a</", finish: event.FinishLength},
		{name: "think tag in the answer", stream: says("Use ", "<think>a</think>") + done, text: "Use <think>a</think>"},
		{name: "think tag after a thought", stream: delta(`{"reasoning":"a"}`) + says("<think>") + done, thought: "a", text: "<think>"},
		{name: "nearly a think tag", stream: says("<th", "ing>") + done, text: "<thing>"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			for _, size := range []int{1, 1 << 20} {
				got := ask(t, start(t, canned(http.StatusOK, eventStreamType, test.stream, size)), hello())
				if got.err != nil || got.text != test.text || got.thought != test.thought || got.Usage != test.usage || got.Finish != cmp.Or(test.finish, event.FinishStop) {
					t.Errorf("in reads of %d: got %.80q, thought %q, %+v, %v", size, got.text, got.thought, got.Reply, got.err)
				}
			}
		})
	}
}

func TestChatCalls(t *testing.T) {
	// part writes a fragment of a call; an index below 0 is left out.
	part := func(index int, id, name, arguments string) string {
		fragment := fmt.Sprintf(`"id":%q,"function":{"name":%q,"arguments":%q}`, id, name, arguments)
		if index >= 0 {
			fragment += fmt.Sprintf(`,"index":%d`, index)
		}
		return calls("{" + fragment + "}")
	}
	const one, two = `{"n":1}`, `{"n":2}`
	tests := []struct{ name, stream, want string }{
		{"interleaved", part(0, "a", "f", `{"n"`) + part(1, "b", "g", `{"n"`) + part(0, "", "", `:1}`) + part(1, "", "", `:2}`), `a:f{"n":1} b:g{"n":2}`},
		{"no index", part(-1, "a", "f", `{"n"`) + part(-1, "", "", `:1}`) + part(-1, "b", "f", two), `a:f{"n":1} b:f{"n":2}`},
		{"always index 0", part(0, "a", "f", one) + part(0, "b", "f", `{"n"`) + part(0, "", "", `:2}`), `a:f{"n":1} b:f{"n":2}`},
		{"always id 0", part(0, "0", "f", "") + part(1, "0", "f", two) + part(0, "0", "", one), `0:f{"n":1} 0:f{"n":2}`},
		{"neither id nor index differs", part(0, "", "f", one) + part(0, "", "f", two) + part(0, "", "g", ""), `:f{"n":1} :f{"n":2} :g{}`},
		{"id and name repeated", part(0, "a", "f", `{"n":`) + part(0, "a", "f", `{}}`) + part(0, "a", "f", ""), `a:f{"n":{}}`},
		{"whole call repeated", part(0, "a", "f", one) + part(0, "a", "f", one), `a:f{"n":1}`},
		{"late id", part(0, "", "f", "") + part(0, "a", "", one), `a:f{"n":1}`},
		{"index drifts", part(0, "a", "f", `{"n"`) + part(1, "", "", `:1}`) + part(2, "", "", ""), `a:f{"n":1}`},
		{"other types", calls(`{"id":7,"function":{"name":"f","arguments":{"n":1}}},{"id":"b","function":{"name":"g","arguments":null}}`), `7:f{"n":1} b:g{}`},
		{"broken but not cut", part(0, "a", "f", `{"n"`) + finish("stop"), `a:f{"n"`},
		{"cut", part(0, "a", "f", one) + part(1, "b", "g", `{"n"`) + finish("length"), `a:f{"n":1} b:g{"n"(cut)`},
		{"cut to nothing", part(0, "a", "f", "") + finish("length"), `a:f(cut)`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := ask(t, start(t, streaming(test.stream+done)), hello())
			var list []string
			for _, call := range got.Calls {
				list = append(list, call.WireID+":"+call.Name+call.Arguments)
				if call.Cut {
					list[len(list)-1] += "(cut)"
				}
			}
			finish := event.FinishCalls
			if strings.Contains(test.want, "(cut)") {
				finish = event.FinishLength
			}
			if strings.Join(list, " ") != test.want || got.Finish != finish {
				t.Errorf("got %v, %s, %v; want %s", list, got.Finish, got.err, test.want)
			}
		})
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	detail := func(fields string) string { return delta(`{"reasoning_details":[{` + fields + `}]}`) }
	const call = `{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
	const signature = `"extra_content":{"google":{"thought_signature":"SECRET"}}`
	tests := []struct{ name, stream, thought, want string }{
		{"none", says("Hi"), "", `"content":"Hi"`},
		{"reasoning_content", delta(`{"reasoning_content":"Hmm"}`) + says("Hi"), "Hmm", `"content":"Hi","reasoning_content":"Hmm"`},
		{"empty reasoning_content", delta(`{"reasoning_content":""}`) + says("Hi"), "", `"content":"Hi","reasoning_content":""`},
		{"reasoning", delta(`{"reasoning":"Hmm","reasoning_content":""}`), "Hmm", `"content":"","reasoning":"Hmm"`},
		{"both", delta(`{"reasoning":"Hmm","reasoning_content":"Hmm"}`), "Hmm", `"content":"","reasoning_content":"Hmm"`},
		{"tags", says("<think>Hmm</think>Hi"), "Hmm", `"content":"<think>Hmm</think>Hi"`},
		{
			"parts", delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hmm"}]},{"type":"text","text":"Hi"}]}`), "Hmm",
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hmm"}]},{"type":"text","text":"Hi"}]`,
		},
		{
			"signed blocks",
			detail(`"type":"reasoning.text","text":"H"`) + detail(`"type":"reasoning.text","text":"mm"`) + detail(`"type":"reasoning.text","signature":"SECRET"`) +
				detail(`"type":"reasoning.text","text":", no","signature":"SECRET2"`),
			"Hmm, no",
			`"content":"","reasoning_details":[{"type":"reasoning.text","text":"Hmm","signature":"SECRET"},{"type":"reasoning.text","text":", no","signature":"SECRET2"}]`,
		},
		{
			"summary and encrypted blocks",
			delta(`{"reasoning":"Hmm","reasoning_details":[{"type":"reasoning.summary","summary":"Hmm","index":0}]}`) +
				detail(`"type":"reasoning.encrypted","data":"SECRET"`) + detail(`"type":"reasoning.encrypted","data":"SECRET2"`),
			"Hmm",
			`"content":"","reasoning_details":[{"type":"reasoning.summary","index":0,"summary":"Hmm"},{"type":"reasoning.encrypted","data":"SECRET"},{"type":"reasoning.encrypted","data":"SECRET2"}]`,
		},
		{
			"details in other words", delta(`{"reasoning":"Hmm"}`) + detail(`"type":"reasoning.text","text":"SECRET"`), "Hmm",
			`"content":"","reasoning_details":[{"type":"reasoning.text","text":"SECRET"}]`,
		},
		{"signature after its call", calls(call+`}`) + calls(`{`+signature+`}`), "", `"content":"","tool_calls":[` + call + `,` + signature + `}]`},
		{"signature before its call", calls(`{"index":0,`+signature+`}`) + calls(call+`,"index":0}`), "", `"content":"","tool_calls":[` + call + `,` + signature + `}]`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := ask(t, start(t, streaming(test.stream+done)), hello())
			if got.thought != test.thought || strings.Contains(string(got.Echo), "Hmm") {
				t.Errorf("got thought %q and echo %s, want %q in the thought alone", got.thought, got.Echo, test.thought)
			}
			if sent, want := string(got.followUp(t, "m")), `{"role":"assistant",`+test.want+`}`; sent != want {
				t.Errorf("got  %s\nwant %s", sent, want)
			}
			sent := string(got.followUp(t, "other"))
			if strings.Contains(sent, "Hmm") || strings.Contains(sent, "SECRET") || strings.Contains(sent, "reasoning") {
				t.Errorf("another model got %s", sent)
			}
		})
	}
}

func TestSignatureIsNotSentWithOtherWords(t *testing.T) {
	got := ask(t, start(t, streaming(delta(`{"reasoning_details":[{"type":"reasoning.text","text":"Hmm","signature":"SECRET"}]}`)+done)), hello())
	for _, got.thought = range []string{"", "Hm", "Hmmm"} {
		if sent := string(got.followUp(t, "m")); strings.Contains(sent, "SECRET") {
			t.Errorf("with the thought %q, got %s", got.thought, sent)
		}
	}
}

func TestReplySizeIsBounded(t *testing.T) {
	piece := strings.Repeat("x", maxReply/4)
	var manyCalls strings.Builder
	for i := range maxReply / itemSize {
		manyCalls.WriteString(calls(fmt.Sprintf(`{"id":"%d"}`, i)))
	}
	for name, stream := range map[string]string{
		"text":      strings.Repeat(says(piece), 5),
		"arguments": strings.Repeat(calls(`{"function":{"arguments":"`+piece+`"}}`), 5),
		"calls":     manyCalls.String(),
		"one line":  "data: " + strings.Repeat(piece, 9),
	} {
		if got := ask(t, start(t, streaming(stream+done)), hello()).failure(t); got.Class != ClassFatal || !strings.Contains(got.Error(), "larger than 8 MiB") {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// FuzzEnvelope checks that the shortcut reads a chunk as the parser would.
func FuzzEnvelope(f *testing.F) {
	for _, text := range []string{"b", "", "é", "\xff", `\n`, `b","refusal":"c`, `b\`} {
		f.Add(`{"id":"a","choices":[{"delta":{"content": "a"}}]}`, text)
	}
	f.Add(`{"content":"a","choices":[{"delta":{"content":"a"}}]}`, "b")
	f.Add(`{"choices":[{"delta":{"content":"a","reasoning":"a"}}]}`, "b")
	f.Fuzz(func(t *testing.T, first, text string) {
		var chunk, parsed chatChunk
		if json.Unmarshal([]byte(first), &chunk) != nil {
			return
		}
		e := envelopeOf(first, chunk)
		next := e.before + text + e.after
		got, ok := e.open(next)
		if !ok {
			return
		}
		chunk.Choices[0].Delta.Content[0].Text = got
		if err := json.Unmarshal([]byte(next), &parsed); err != nil || !reflect.DeepEqual(parsed, chunk) {
			t.Errorf("%s opened as %q, but parses as %+v, %v", next, got, parsed, err)
		}
	})
}

func BenchmarkStream(b *testing.B) {
	const tokens = 10_000
	// Some providers pad each chunk differently, so that no envelope fits twice.
	for name, padding := range map[string]int{"same envelope": 1, "changing envelope": 7} {
		var stream strings.Builder
		for i := range tokens {
			stream.WriteString(data(fmt.Sprintf(`{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":"word%d "},"finish_reason":null}],"p":"%d"}`, i, i%padding)))
		}
		b.Run(name, func(b *testing.B) {
			handle := start(b, streaming(stream.String()+done))
			b.SetBytes(int64(stream.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := handle.Sample(b.Context(), hello(), func(Progress) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
