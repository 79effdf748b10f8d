package escape

import "testing"

func TestControlsLeavesNothingThatATerminalObeys(t *testing.T) {
	if got, want := Controls("a\r\n\tb\x1b[2J\u009b\u202ec\u2066 שלום\u200f"), "a\n\tb�[2J��c� שלום\u200f"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMarkdownEscapesOnlyPossibleMarkup(t *testing.T) {
	for text, expected := range map[string]string{
		"pkg/__init__.py":   `pkg/\_\_init__.py`,
		"read_file in ~/a":  "read_file in ~/a",
		"mcp__git__log":     "mcp__git__log",
		"~~a~~ &amp; b & c": `~\~a\~\~ \&amp; b & c`,
		"a\\.b*\n[c]":       `a\\.b\* \[c]`,
	} {
		if actual := Markdown(text); actual != expected {
			t.Errorf("Markdown(%q) = %q, expected %q", text, actual, expected)
		}
	}
}
