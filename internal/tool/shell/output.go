package shell

import (
	"bytes"
	"fmt"
)

// The model gets output whole if it fits in these two, and otherwise its two
// ends. The tail is longer because that is where builds and tests conclude.
const (
	headLimit  = 8 << 10
	tailLimit  = 16 << 10
	wholeLimit = headLimit + tailLimit
)

// output receives all that a command writes, in constant memory. It keeps the
// two ends for the model, and passes the stream to the user and to a file.
type output struct {
	head     []byte // the first wholeLimit bytes
	tail     []byte // the last tailLimit bytes
	size     int64
	newlines int64
	live     live
	spill    spill
}

func newOutput(dir string, show func(string)) *output {
	return &output{live: live{show: show}, spill: spill{dir: dir, limit: spillLimit}}
}

// Write never fails: losing the copy on disk is no reason to stop a command.
func (o *output) Write(p []byte) (int, error) {
	if o.size+int64(len(p)) > wholeLimit {
		if o.size <= wholeLimit {
			o.spill.write(o.head)
		}
		o.spill.write(p)
	}
	o.head = append(o.head, p[:min(len(p), wholeLimit-len(o.head))]...)
	o.tail = keepLast(append(o.tail, p...), tailLimit)
	o.size += int64(len(p))
	o.newlines += countLines(p)
	o.live.write(p)
	return len(p), nil
}

// finish completes what the user sees, and returns what the model is told.
func (o *output) finish() string {
	if o.size <= wholeLimit {
		if !isBinary(o.head) {
			o.live.finish(o.tail, o.size, "")
			return plainText(o.head)
		}
		o.spill.write(o.head)
	}
	saved := o.spill.close()
	o.live.finish(o.tail, o.size, saved)
	if o.size <= wholeLimit || isBinary(o.head[:headLimit]) && isBinary(o.tail) {
		return fmt.Sprintf("[%d bytes of binary output. %s]", o.size, saved)
	}

	head, tail := trimEnd(o.head[:headLimit]), trimStart(o.tail)
	note := fmt.Sprintf("%d bytes left out, starting in line %d of %d. %s",
		o.size-int64(len(head)+len(tail)), countLines(head)+1, o.lines(), saved)
	return withNote(textUnlessBinary(head), note) + "\n" + textUnlessBinary(tail)
}

func (o *output) lines() int64 {
	if bytes.HasSuffix(o.tail, []byte("\n")) {
		return o.newlines
	}
	return o.newlines + 1
}

func textUnlessBinary(p []byte) string {
	if isBinary(p) {
		return "[Binary output.]"
	}
	return plainText(p)
}

func countLines(p []byte) int64 { return int64(bytes.Count(p, []byte("\n"))) }

// keepLast moves the last n bytes of p to its start, so that its array can be used again.
func keepLast(p []byte, n int) []byte {
	return p[:copy(p, p[max(0, len(p)-n):])]
}
