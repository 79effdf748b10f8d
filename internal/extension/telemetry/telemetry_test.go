package telemetry

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"acpd/event"
	"acpd/internal/extension/telemetry/otlp"
)

func unset(string) string { return "" }

func TestOffASessionGetsNothing(t *testing.T) {
	tracer := Start(t.Context(), unset)
	defer tracer.Close()
	allocations := testing.AllocsPerRun(10, func() {
		s := tracer.Follow(nil).FollowSubagent(nil, "call", "kind") // so the log is not even touched
		if f := s.Feature(); f.Interceptors != nil || f.Close != nil || s.WatchHooks() != nil {
			t.Error("something is plugged in")
		}
	})
	if allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}

func TestLongContentKeepsItsEnds(t *testing.T) {
	got := capture(true).text("<" + strings.Repeat("語", maxContent) + ">")
	if len(got) > maxContent+len("[…]") || !utf8.ValidString(got) || got[0] != '<' || got[len(got)-1] != '>' {
		t.Errorf("%d bytes are left: %.20q", len(got), got)
	}
}

// BenchmarkOff is all that a process with one session does for tracing while that is off.
func BenchmarkOff(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		tracer := Start(context.Background(), unset)
		tracer.Follow(nil).Feature()
		tracer.Close()
	}
}

func TestUsageAttributesFollowTheGenAIConventions(t *testing.T) {
	expected := []otlp.Attribute{
		otlp.Int("gen_ai.usage.input_tokens", 10), otlp.Int("gen_ai.usage.output_tokens", 1),
		otlp.Int("gen_ai.usage.cache_read.input_tokens", 2), otlp.Int("gen_ai.usage.cache_write.input_tokens", 3),
	}
	if got := spending(event.Usage{Input: 10, Output: 1, Cached: 2, CacheWritten: 3}, 0); !reflect.DeepEqual(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
