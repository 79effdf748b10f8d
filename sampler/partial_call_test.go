package sampler

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// callStream writes tool calls in one dialect. Index 0 is a text block, so a call's stream index is not its Index.
type callStream struct {
	dialect, prefix, suffix string
	open, extend            func(index int, text string) string
}

func listCallStreams() []callStream {
	return []callStream{{
		Chat, says("Hi"), finish("tool_calls") + done,
		func(index int, name string) string {
			return calls(fmt.Sprintf(`{"index":%d,"id":"c%d","function":{"name":%q}}`, index, index, name))
		},
		func(index int, text string) string {
			return calls(fmt.Sprintf(`{"index":%d,"function":{"arguments":%s}}`, index, raw(text)))
		},
	}, {
		Responses, piece(0, "output_text", "Hi"), ended("completed", ""),
		func(index int, name string) string {
			return added(index, fmt.Sprintf(`"type":"function_call","call_id":"c%d","name":%q`, index, name))
		},
		func(index int, text string) string { return piece(index, "function_call_arguments", text) },
	}, {
		Messages, writes(0, "Hi"), stops("tool_use"),
		func(index int, name string) string {
			return opens(index, fmt.Sprintf(`"type":"tool_use","id":"c%d","name":%q`, index, name))
		},
		func(index int, text string) string { return extends(index, "partial_json", text) },
	}}
}

func TestPartialCallAnnouncements(t *testing.T) {
	for _, s := range listCallStreams() {
		quick := s.open(1, "read_file") + s.extend(1, `{"file_path":"a"}`)
		for name, test := range map[string]struct {
			parts    []string // sent one second apart
			expected []PartialCall
		}{
			"quick":    {[]string{quick}, nil},
			"complete": {[]string{quick, ""}, nil},
			"silent after the name": {
				[]string{s.open(1, "write_file"), s.extend(1, `{"file_path":"a`), s.extend(1, `.go","content":"`), s.extend(1, `x"}`)},
				[]PartialCall{{Name: "write_file"}, {Name: "write_file", Path: "a.go"}},
			},
			"large after a quick one": {
				[]string{quick + s.open(2, "write_file") + s.extend(2, `{"file_path":"b","content":"`) + strings.Repeat(s.extend(2, "0123456789"), 500) + s.extend(2, `"}`)},
				[]PartialCall{{Name: "read_file", Path: "a"}, {Index: 1, Name: "write_file", Path: "b"}},
			},
		} {
			t.Run(s.dialect+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p := serve(t, func(w http.ResponseWriter, _ *http.Request) {
						send(w, s.prefix+test.parts[0])
						for _, part := range test.parts[1:] {
							<-time.After(time.Second)
							send(w, part)
						}
						send(w, s.suffix)
					})
					h := ask(t, p.wired, helloTo("", s.dialect))
					if h.err != nil || !slices.Equal(h.announced, test.expected) {
						t.Fatalf("announced %+v (%v), expected %+v", h.announced, h.err, test.expected)
					}
					for _, call := range h.announced {
						if h.Calls[call.Index].Name != call.Name {
							t.Errorf("announced %+v, but the reply has %+v", call, h.Calls)
						}
					}
				})
			})
		}
	}
}

func TestArgumentScannerFindsPath(t *testing.T) {
	for arguments, expected := range map[string]string{
		`{"file_path" : "a\u00e9\\b\".go"}`:                                     `aé\b".go`,
		`{"content":"\"file_path\":\"no\"","file_path":"yes"}`:                  "yes",
		`{"edits":[{"file_path":"no"}],"name":"file_path","other":"no"}`:        "",
		`{"file_path":["no"]}`:                                                  "",
		`{"file_path":"incomplete`:                                              "",
		`{"input":"*** Begin Patch\n*** Update File: a\/b\n*** Add File: c\n`:   "a/b",
		`{"input":"*** Begin Patch\r\n*** Add File: new.go\r\n+x`:               "new.go",
		`{"input":"*** Begin Patch\\n*** Add File: no\n*** Delete File: incomp`: "",
	} {
		var scanner argumentScanner
		for end := range len(arguments) + 1 {
			scanner.scan([]byte(arguments[:end]), true)
		}
		if scanner.path != expected {
			t.Errorf("%s: path is %q, expected %q", arguments, scanner.path, expected)
		}
	}
}
