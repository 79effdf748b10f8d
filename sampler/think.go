package sampler

import (
	"strings"

	"acpd/event"
)

const (
	openThink  = "<think>"
	closeThink = "</think>"
	// maxIndent is how much white space may come before the opening tag.
	maxIndent = 16
)

// thinkTags separates a thought in <think> tags from the text after it. Only a
// tag that opens the reply counts; a later one is the model talking about tags.
// Tags arrive in pieces, so what may be the start of one is held until the next piece.
type thinkTags struct {
	emit func(stream event.Stream, text string)
	// stream is "" until the reply's opening has shown which it is.
	stream event.Stream
	held   string
}

func (t *thinkTags) write(text string) {
	text, t.held = t.held+text, ""
	if t.stream == "" {
		opening := strings.TrimLeft(text, " \t\r\n")
		switch {
		case strings.HasPrefix(opening, openThink):
			t.stream, text = event.StreamThought, opening[len(openThink):]
		case strings.HasPrefix(openThink, opening) && len(text)-len(opening) <= maxIndent:
			t.held = text
			return
		default:
			t.stream = event.StreamText
		}
	}
	if t.stream == event.StreamThought {
		thought, answer, closed := strings.Cut(text, closeThink)
		if !closed {
			if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(closeThink, text[i:]) {
				thought, t.held = text[:i], text[i:]
			}
			t.emit(event.StreamThought, thought)
			return
		}
		t.emit(event.StreamThought, thought)
		t.stream, text = event.StreamText, answer
	}
	t.emit(event.StreamText, text)
}

// flush emits what was held for a tag that never came.
func (t *thinkTags) flush() {
	if t.stream == event.StreamThought {
		t.emit(event.StreamThought, t.held)
	} else {
		t.emit(event.StreamText, t.held)
	}
}
