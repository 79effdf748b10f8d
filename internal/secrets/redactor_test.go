package secrets

import (
	"slices"
	"strings"
	"testing"
)

func TestWriterRedactsAcrossEveryChunkSize(t *testing.T) {
	redactor := NewNamedRedactor([]Value{{"SHORT", "hunter2"}, {"INNER", "invented-1"}, {"OUTER", "invented-1-longer"}})
	const (
		input    = "hunter2 xhunter2 hunter22 aainvented-1bb invented-1-longer invented-1-long inventeinvented-1 hunter2"
		expected = "[redacted:SHORT] xhunter2 hunter22 aa[redacted:INNER]bb [redacted:OUTER] [redacted:INNER]-long invente[redacted:INNER] [redacted:SHORT]"
	)
	if actual := redactor.Redact(input); actual != expected {
		t.Errorf("Redact = %q, expected %q", actual, expected)
	}
	for size := 1; size <= len(input); size++ {
		var output strings.Builder
		writer := redactor.NewWriter(&output)
		for chunk := range slices.Chunk([]byte(input), size) {
			if _, err := writer.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if err := writer.Flush(); err != nil || output.String() != expected {
			t.Errorf("chunk size %d: got %q, %v, expected %q", size, output.String(), err, expected)
		}
	}
}

func TestInteractiveWriterDoesNotDelayAPrompt(t *testing.T) {
	var output strings.Builder
	writer := NewRedactor("your-invented-key").NewInteractiveWriter(&output)
	for _, step := range []struct{ input, expected string }{
		{"ready", "ready"}, {"ou", "readyou"}, {"? y", "readyou? y"}, {"our-inv", "readyou? y"}, {"ented-key y", "readyou? y[redacted] y"},
	} {
		if _, err := writer.Write([]byte(step.input)); err != nil || output.String() != step.expected {
			t.Errorf("after %q the output is %q, %v, expected %q", step.input, output.String(), err, step.expected)
		}
	}
}
