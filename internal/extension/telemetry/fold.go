package telemetry

import (
	"time"

	"acpd/event"
	"acpd/internal/extension/telemetry/otlp"
	"acpd/sampler"
)

// fold turns one session's events into spans. It holds those that are open.
type fold struct {
	tracer    *Tracer
	id, agent string
	// parent is what its turns hang under, if anything.
	parent otlp.Context
	mode   event.Mode

	turn       *turn
	request    *request
	compaction *otlp.Span
	question   *otlp.Span
	calls      map[string]*call
	// latest is the last turn to begin, and route that of the last request.
	latest otlp.Context
	route  sampler.Route
}

type turn struct {
	*otlp.Span
	model  string
	usage  event.Usage // of its own steps
	answer otlp.Attribute
}

func (f *fold) apply(e event.Event) {
	switch b := e.Body.(type) {
	case event.Configured:
		f.mode = b.Mode
	case event.TurnStarted:
		f.beginTurn(b, e)
	case event.TurnEnded:
		f.endTurn(b, e.Time)
	case event.CompactionStarted:
		f.endRejected(e.Time)
		f.compaction = f.begin(f.innermost(), "compact", e.Time)
		f.compaction.Set(otlp.String("acpd.compaction.cause", b.Cause))
	case event.Compacted:
		f.endCompaction(e.Time, "", otlp.Bool("acpd.compaction.summarised", b.Summary != ""),
			otlp.Int("acpd.compaction.tokens_before", b.Was), otlp.Int("acpd.compaction.tokens_after", b.Meter.Used))
	case event.CompactionFailed:
		f.breakOff(b.Error, e.Time)
		f.endCompaction(e.Time, b.Error, otlp.Bool(cancelledKey, b.Error == ""))
	default:
		f.applyToRequests(e)
		f.applyToCalls(e)
	}
}

const (
	// cancelledKey marks work that was stopped, which is no error.
	cancelledKey = "acpd.cancelled"
	// otherError is the conventions' class for an error that has no other.
	otherError = "_OTHER"
)

func (f *fold) begin(parent otlp.Context, name string, at time.Time) *otlp.Span {
	span := otlp.Begin(parent, name, at)
	span.Set(otlp.String("gen_ai.conversation.id", f.id))
	return span
}

func (f *fold) end(span *otlp.Span, at time.Time) {
	if span != nil {
		f.tracer.exporter.End(span, at)
	}
}

// outermost is the running turn. Between turns, a span takes a turn's place.
func (f *fold) outermost() otlp.Context {
	if f.turn != nil {
		return f.turn.Context
	}
	return f.parent
}

// innermost is what the session itself is busy with.
func (f *fold) innermost() otlp.Context {
	if f.compaction != nil {
		return f.compaction.Context
	}
	return f.outermost()
}

func (f *fold) beginTurn(started event.TurnStarted, e event.Event) {
	f.turn = &turn{Span: f.begin(f.parent, "invoke_agent "+f.agent, e.Time)}
	f.turn.Set(otlp.String("gen_ai.operation.name", "invoke_agent"), otlp.String("gen_ai.agent.name", f.agent),
		otlp.Int("acpd.turn", e.Turn), otlp.String("acpd.mode", f.mode))
	f.turn.Set(f.tracer.content.prompt(started.Content))
	f.latest = f.turn.Context
}

func (f *fold) endTurn(ended event.TurnEnded, at time.Time) {
	f.breakOff(ended.Error, at)
	f.endCompaction(at, "", otlp.Bool(cancelledKey, true))
	f.endQuestion(at)
	for id := range f.calls {
		f.endCall(event.CallEnded{Call: id, Failed: true}, at)
	}
	t := f.turn
	if f.turn = nil; t == nil {
		return
	}
	t.Set(otlp.String("acpd.stop_reason", ended.Reason), otlp.String("gen_ai.request.model", t.model))
	t.Set(spending(t.usage, 0)...)
	switch ended.Reason {
	case event.StopError, event.StopInterrupted:
		t.Fail(otherError, f.tracer.content.text(ended.Error))
	case event.StopCancelled:
		t.Set(otlp.Bool(cancelledKey, true))
	default:
		t.Set(t.answer)
	}
	f.end(t.Span, at)
}

func (f *fold) endCompaction(at time.Time, failure string, attributes ...otlp.Attribute) {
	span := f.compaction
	if f.compaction = nil; span == nil {
		return
	}
	if span.Set(attributes...); failure != "" {
		span.Fail(otherError, f.tracer.content.text(failure))
	}
	f.end(span, at)
}
