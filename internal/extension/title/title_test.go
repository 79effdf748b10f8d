package title

import (
	"strings"
	"testing"

	"acpd/event"
)

func TestOf(t *testing.T) {
	for prompt, want := range map[string]string{
		"\n  Fix   the\tbug\r\nin a.go": "Fix the bug",
		"ring \a the bell":              "ring the bell",
		strings.Repeat("é", maxRunes):   strings.Repeat("é", maxRunes),
		strings.Repeat("é", maxRunes+1): strings.Repeat("é", maxRunes-1) + "…",
		"":                              "",
	} {
		if got := of([]event.Content{event.Text(prompt)}); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}
