package secrets

import (
	"io"
	"strings"
)

// A Writer redacts a stream, in which a secret may be split across writes.
type Writer struct {
	redactor *Redactor
	output   io.Writer
	// pending is the end of the stream so far, if that is the start of a secret.
	pending string
	// previous is the byte before pending.
	previous byte
	// eagerLimit is the length up to which pending is written at once, and written is the part of pending that was.
	eagerLimit int
	written    string
}

// NewWriter returns a Writer to output. Call [Writer.Flush] at the end of the stream.
func (r *Redactor) NewWriter(output io.Writer) *Writer {
	return &Writer{redactor: r, output: output}
}

// NewInteractiveWriter is like [Redactor.NewWriter], for a stream that is read
// before it ends. So that the end of a prompt is not held back, it may let the
// first three bytes of a secret through if a write ends within them.
func (r *Redactor) NewInteractiveWriter(output io.Writer) *Writer {
	return &Writer{redactor: r, output: output, eagerLimit: 3}
}

// Write buffers only a suffix of data that may be the start of a secret.
func (w *Writer) Write(data []byte) (int, error) {
	if w.redactor == nil {
		return w.output.Write(data)
	}
	return len(data), w.writeChunk(w.pending+string(data), false)
}

// Flush writes the buffered end of the stream.
func (w *Writer) Flush() error { return w.writeChunk(w.pending, true) }

func (w *Writer) writeChunk(text string, isLast bool) error {
	if text == "" {
		return nil
	}
	var redacted string
	if redacted, w.pending = w.redactor.redactChunk(text, w.previous, isLast); redacted != "" {
		w.previous = text[len(text)-len(w.pending)-1]
	}
	for redacted != "" && w.written != "" && redacted[0] == w.written[0] {
		redacted, w.written = redacted[1:], w.written[1:]
	}
	if redacted != "" {
		w.written = ""
	}
	if len(w.pending) <= w.eagerLimit {
		redacted, w.written = redacted+strings.TrimPrefix(w.pending, w.written), w.pending
	}
	if redacted == "" {
		return nil
	}
	_, err := io.WriteString(w.output, redacted)
	return err
}
