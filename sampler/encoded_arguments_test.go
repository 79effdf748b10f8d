package sampler

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"acpd/event"
)

func TestFreeFormObjectsRoundTripAsStrings(t *testing.T) {
	deepSchema, deepValue := `{"properties":{"n":{"type":"integer"}}}`, `{"n":1}`
	deepWire := string(raw(deepValue))
	for range maxSchemaDepth {
		deepSchema, deepValue, deepWire = `{"properties":{"p":`+deepSchema+`}}`, `{"p":`+deepValue+`}`, `{"p":`+deepWire+`}`
	}
	for _, test := range []struct{ schema, wire, arguments string }{
		{`{"properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}}}`, `{"name":"{}","arguments":"{\"a\":[1]}"}`, `{"name":"{}","arguments":{"a":[1]}}`},
		{`{"properties":{"rows":{"items":{"properties":{"env":{"$ref":"#/$defs/m"}}}}},"$defs":{"m":{"additionalProperties":{"type":"string"}}}}`, `{"rows":[{"env":"{\"A\":\"<\"}"},{}]}`, `{"rows":[{"env":{"A":"<"}},{}]}`},
		{`{"properties":{"p":{"anyOf":[{"type":"null"},{"type":"object","properties":{}}]}}}`, `{"p":"not JSON"}`, `{"p":"not JSON"}`},
		{`{"type":"object","additionalProperties":true}`, `{"arguments":"{\"a\":1}"}`, `{"a":1}`},
		{`{"type":"object","properties":{},"additionalProperties":false}`, `{}`, `{}`},
		{deepSchema, deepWire, deepValue},
	} {
		request := helloTo("gemini", Chat)
		request.Tools = []event.ToolSpec{{Name: "f", Schema: json.RawMessage(test.schema)}}
		h := ask(t, start(t, streaming(calls(fmt.Sprintf(`{"id":"a","function":{"name":"f","arguments":%s}}`, raw(test.wire)))+done)), request)
		if h.err != nil || h.Calls[0].Arguments != test.arguments {
			t.Fatalf("%s: got %+v (%v), expected %s", test.schema, h.Calls, h.err, test.arguments)
		}
		body := encoded(t, h.continuing(request))
		if strings.Contains(body, `"properties":{}`) || strings.Count(body, `"type":"object"`) != strings.Count(body, `"properties"`) {
			t.Errorf("an object has no properties in %s", body)
		}
		if !strings.Contains(body, `"arguments":`+string(raw(test.wire))) {
			t.Errorf("the call is not replayed as %s in %s", test.wire, body)
		}
	}
}
