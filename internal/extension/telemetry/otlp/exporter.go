package otlp

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"acpd/internal/guard"
)

const (
	queueSize = 2048
	// batchSize keeps a request at a few megabytes, even if its spans hold content.
	batchSize = 128
	// perBatch is how long a batch is tried, and atClose how long all that is left is.
	perBatch, atClose = 30 * time.Second, 2 * time.Second
	firstBackoff      = 500 * time.Millisecond
	maxBackoff        = 8 * time.Second
)

// Exporter sends spans in batches, from a goroutine of its own. It has no timer while it has no spans.
type Exporter struct {
	client
	log   *zerolog.Logger
	queue chan *Span
	// closing ends all waiting for more spans, and abort the requests.
	closing, closed chan struct{}
	abort           context.CancelFunc
	warned          atomic.Bool
}

// Start starts an exporter that logs to ctx's logger. It outlives ctx, whose end is what closes the last spans.
func Start(ctx context.Context, settings *Settings) *Exporter {
	e := &Exporter{Settings: settings, log: zerolog.Ctx(ctx), queue: make(chan *Span, queueSize), closing: make(chan struct{}), closed: make(chan struct{})}
	ctx, e.abort = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(e.closed)
		defer e.close()
		for batch := e.nextBatch(); batch != nil; batch = e.nextBatch() {
			_ = guard.Do(ctx, "tracing", func() error { e.export(ctx, batch); return nil }) // which logs it
		}
	}()
	return e
}

// End hands over a span, which the caller must no longer touch. It never waits: a full queue drops the span.
func (e *Exporter) End(span *Span, at time.Time) {
	if !e.samples(span.Trace) {
		return
	}
	span.End = max(nanoseconds(at), span.Start) // as the clock may have been set back
	select {
	case e.queue <- span:
	default:
		e.report(&Problem{e.Address(), "spans come faster than it takes them", "check the collector"})
	}
}

// samples judges by the last 56 bits of an id, which are those that W3C wants to be random.
func (e *Exporter) samples(id traceID) bool {
	const all = 1 << 56
	return binary.BigEndian.Uint64(id[8:])%all >= uint64((1-e.ratio)*all)
}

// Close sends what is queued, for a limited time.
func (e *Exporter) Close() {
	defer e.abort()
	defer time.AfterFunc(atClose, e.abort).Stop()
	close(e.closing)
	<-e.closed
}

// nextBatch returns nil once the exporter is closing and the queue is empty.
func (e *Exporter) nextBatch() (batch []*Span) {
	var due <-chan time.Time
	for len(batch) < batchSize {
		var span *Span
		select {
		case span = <-e.queue:
		case <-due:
			return batch
		case <-e.closing:
			if len(e.queue) == 0 {
				return batch
			}
			span = <-e.queue
		}
		if batch = append(batch, span); due == nil {
			due = time.After(e.delay)
		}
	}
	return batch
}

// export tries until the batch is delivered, is refused for good, or is out of time.
func (e *Exporter) export(ctx context.Context, batch []*Span) {
	ctx, cancel := context.WithTimeout(ctx, perBatch)
	defer cancel()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		failed := e.send(ctx, batch)
		if failed == nil {
			e.warned.Store(false)
			return
		} else if !failed.transient || !e.pause(ctx, failed, max(backoff-rand.N(backoff/2), failed.wait)) {
			e.report(&failed.Problem)
			return
		}
	}
}

// pause waits to try again, and reports whether that is still worthwhile.
func (e *Exporter) pause(ctx context.Context, failed *failure, wait time.Duration) bool {
	var closing <-chan struct{}
	if failed.unanswered || wait > atClose {
		closing = e.closing // an exit does not wait for a collector that is gone
	}
	select {
	case <-time.After(wait):
		return true
	case <-closing:
	case <-ctx.Done():
	}
	return false
}

// report warns only once until a batch has got through, as a collector that is down fails every batch.
func (e *Exporter) report(problem *Problem) {
	level := zerolog.WarnLevel
	if e.warned.Swap(true) {
		level = zerolog.DebugLevel
	}
	e.log.WithLevel(level).Msg("traces may be lost: " + problem.Error())
}
