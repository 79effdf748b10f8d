package shell

import (
	"fmt"
	"strings"
)

// liveLimit caps what the user watches, all of which stays in the session's
// log. With the tail that follows, it makes 128 KiB.
const liveLimit = 128<<10 - tailLimit

// live passes output to the user as it comes, colours included.
type live struct {
	show    func(string)
	pending []byte // the start of a character whose rest is still to come
	passed  int64  // bytes of output that have been shown
	shown   int    // their size once made valid
	paused  bool
}

func (l *live) write(p []byte) {
	if l.paused {
		return
	}
	l.pending = append(l.pending, p...)
	room := max(0, liveLimit-l.shown)
	piece := wholeRunes(l.pending[:min(len(l.pending), room)])
	if isBinary(piece) {
		l.pause("Binary output is not shown.")
		return
	}
	full := len(l.pending) > room
	l.emit(piece)
	l.pending = keepLast(l.pending, len(l.pending)-len(piece))
	if full {
		l.pause("Long output: its end follows when the command finishes.")
	}
}

func (l *live) emit(p []byte) {
	if len(p) > 0 {
		text := strings.ToValidUTF8(string(p), "\uFFFD")
		l.passed, l.shown = l.passed+int64(len(p)), l.shown+len(text)
		l.show(text)
	}
}

func (l *live) pause(why string) {
	l.paused = true
	l.note(why)
}

func (l *live) note(text string) { l.show("\n[" + text + "]\n") }

// finish shows the end of size bytes of output, if the user has yet to see it.
func (l *live) finish(tail []byte, size int64, saved string) {
	if !l.paused {
		l.emit(l.pending)
		return
	}
	unseen := size - l.passed
	if unseen <= int64(len(tail)) {
		tail = tail[len(tail)-int(unseen):]
	} else {
		tail = trimStart(tail)
	}
	if isBinary(tail) {
		tail = nil
	}
	if skipped := unseen - int64(len(tail)); skipped > 0 {
		l.note(strings.TrimSpace(fmt.Sprintf("%d bytes left out. %s", skipped, saved)))
	}
	l.emit(tail)
}
