package secrets

import (
	"sync"
	"time"
)

const (
	// refreshCostRatio is the ratio of the pause after a refresh to the duration of that refresh.
	refreshCostRatio = 4
	maxRefreshPause  = 100 * time.Millisecond
	// maxBatchSize is the number of buffered bytes that causes a refresh during a pause.
	maxBatchSize = 1 << 20
)

// A RefreshingWriter redacts each byte with a Redactor that was built after the
// byte arrived, so it covers a secret that a command stores and then prints.
// It batches writes that follow each other closely, which bounds the cost.
type RefreshingWriter struct {
	newRedactor func() *Redactor

	mu          sync.Mutex
	writer      *Writer
	batch       []byte
	nextRefresh time.Time
	timer       *time.Timer // nil unless batch waits for nextRefresh
	err         error
}

// NewRefreshingWriter returns a writer that replaces the Redactor of writer with
// the results of newRedactor. Call [RefreshingWriter.Flush] at the end of the stream.
func NewRefreshingWriter(writer *Writer, newRedactor func() *Redactor) *RefreshingWriter {
	return &RefreshingWriter{writer: writer, newRedactor: newRedactor}
}

// Write returns the first error of the output, which may be that of an earlier batch.
func (w *RefreshingWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.batch = append(w.batch, data...)
	if pause := time.Until(w.nextRefresh); pause <= 0 || len(w.batch) >= maxBatchSize {
		w.writeBatch()
	} else if w.timer == nil {
		w.timer = time.AfterFunc(pause, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.writeBatch()
		})
	}
	return len(data), w.err
}

// Flush writes all buffered bytes. The output gets no write after it returns.
func (w *RefreshingWriter) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.writeBatch(); w.err != nil {
		return w.err
	}
	return w.writer.Flush()
}

// writeBatch requires that w.mu is held.
func (w *RefreshingWriter) writeBatch() {
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if len(w.batch) > 0 && w.err == nil {
		start := time.Now()
		if redactor := w.newRedactor(); redactor != nil { // a Writer with pending bytes needs a Redactor
			w.writer.redactor = redactor
		}
		w.nextRefresh = time.Now().Add(min(refreshCostRatio*time.Since(start), maxRefreshPause))
		_, w.err = w.writer.Write(w.batch)
	}
	w.batch = w.batch[:0]
}
