package headless

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acpd/event"
)

func TestAPipeThatHasBegunIsReadToItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, out := io.Pipe()
		go func() {
			_, _ = out.Write([]byte("\xff\xfeh\x00")) // as Windows PowerShell pipes text
			<-time.After(10 * firstByteTimeout)
			_, _ = out.Write([]byte("i\x00"))
			_ = out.Close()
		}()
		if got, err := readPipe(t.Context(), in, func() bool { return false }, func(s string) { t.Error(s) }); got != "hi" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestTooMuchInputIsRefused(t *testing.T) {
	_, err := readPipe(t.Context(), strings.NewReader(strings.Repeat("x", maxInput+1)), nil, nil)
	if err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestTextCannotControlATerminal(t *testing.T) {
	const sly = "a\x1b]0;title\a\r\u009b"
	var screen strings.Builder
	p := newPrinter(Text, Streams{Out: &screen, Err: &screen})
	p.terminal = true
	for _, body := range []event.Body{
		event.Delta{Stream: event.StreamText, Text: sly},
		event.Replied{},
		event.CallProposed{Title: sly},
		event.Notice{Text: sly},
	} {
		p.print(event.Event{Body: body})
	}
	if want := "a�]0;title��\n· a�]0;title��\nacpd: a�]0;title��\n"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}
