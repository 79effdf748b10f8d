package repeats

import (
	"strings"
	"testing"

	"acpd/event"
	"acpd/sampler"
)

func TestOnlyStepsWithoutProgressAddUp(t *testing.T) {
	for steps, want := range map[string]int{ // each word is a call and, after =, its result
		"a a a a":                                 4,
		"a b a b a b":                             3,
		"a b c a b c a b c":                       3,
		"poll=1 poll=2 poll=3":                    1,
		"build edit1 build edit2 build":           1,
		"test=FAIL_(0.01s) test=FAIL_(0.23s)":     2,
		"test=ok_1m2.5s test=ok_12.1ms":           2,
		"cat=in_/shell-1.log cat=in_/shell-2.log": 2,
		"poll=12s poll=13s":                       1,
	} {
		var w watch
		got := 0
		for step := range strings.FieldsSeq(steps) {
			call, result, _ := strings.Cut(step, "=")
			got = w.add(fingerprintOf([]sampler.Message{
				{Role: sampler.Assistant, Calls: []event.Call{{ID: event.NewID(), Name: "shell", Arguments: call}}},
				{Role: sampler.Tool, Content: []event.Content{event.Text(strings.ReplaceAll(result, "_", " "))}},
			}))
		}
		if got != want {
			t.Errorf("%s: the last step counts %d times, want %d", steps, got, want)
		}
	}
}
