package actor

import (
	"fmt"
	"strings"
	"testing"

	"acpd/event"
	"acpd/persist"
)

func TestCallStreamingIDIsNotReusedAfterRetry(t *testing.T) {
	inSession(t, plain, func(r *rig) {
		arguments := `{"file_path":"a.go","content":"` + strings.Repeat("x", 3000) + `"}`
		delta := fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"w","function":{"name":"write_file","arguments":%q}}]}`, arguments)
		r.replies <- delta + "}]}\n\n" + `data: {"error":{"code":503,"message":"Overloaded"},"choices":[{"delta":{}`
		r.replies <- delta
		r.says("Done.")
		r.expect(r.submit("Write it."), event.StopEndTurn)
		r.expectIn(r.transcript(),
			`"call_streaming","data":{"message":"msg_1_1","call":"call_1_1","name":"write_file","path":"a.go"}`,
			`"reply_dropped","data":{"message":"msg_1_1"`,
			`"call_streaming","data":{"message":"msg_1_2","call":"call_1_2"`,
			`"calls":[{"id":"call_1_2"`)
		var grammar persist.Grammar
		for e, err := range must(r.history.Subscribe(t.Context())).Past() {
			if err := grammar.Add(must(e, err)); err != nil {
				t.Error(err)
			}
		}
	})
}
