package leaks

import "testing"

func TestACallIsToldFromTalkOfOne(t *testing.T) {
	const call = `{"name": "read_file", "arguments": {"file_path": "a"}}`
	for text, want := range map[string]bool{
		call:                   true,
		"<tool_call>\n" + call: true,
		"I will read it.\n```json\n" + call + "\n```\n":                             true,
		`<|python_tag|>{"type":"function","name":"read_file","parameters":{}}`:      true,
		"<function=read_file>\n<parameter=file_path>a":                              true,
		`<function_calls><invoke name="read_file">`:                                 true,
		"<tool_call>read_file\n<arg_key>file_path</arg_key>":                        true,
		`[TOOL_CALLS]read_file[ARGS]{}`:                                             true,
		`<|channel|>commentary to=functions.read_file <|constrain|>json`:            true,
		"<｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{}":                                true,
		`<｜DSML｜invoke name="read_file">`:                                           true,
		"<|tool_call_begin|>functions.read_file:0":                                  true,
		"I used read_file on [a](a), and it holds {}.":                              false,
		"A call looks like `" + call + "`.":                                         false,
		"For example:\n```\n" + call + "\n```\nThat is all.":                        false,
		`{"name": "read_files", "arguments": {}}`:                                   false,
		`{"name": "read_file", "description": "Read a file", "parameters": {}}`:     false,
		`<tool_call>{"name": "get_weather", "arguments": {}}</tool_call> read_file`: false,
	} {
		if got := holdsCall(text, []string{"shell", "read_file"}); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
