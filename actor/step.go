package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
)

// maxMends is how often one step may change a request that was rejected, and send it again.
const maxMends = 4

// askModel gets the model's next reply, whatever it takes to make the request fit.
func (t *turn) askModel(ctx context.Context) (event.Replied, error) {
	compacted, err := t.makeRoom(ctx)
	if err != nil {
		return event.Replied{}, err
	}
	t.outputCap = 0
	for mends := 0; ; mends++ {
		reply, err := t.request(ctx)
		rejection, rejected := errors.AsType[*sampler.Error](err)
		if !rejected || mends == maxMends {
			if used := cmp.Or(reply.Usage.Input, t.sent.Used); compacted && isFull(event.Meter{Used: used, Window: reply.Meter.Window}) {
				t.crowdedAt = used
			}
			return reply, err
		}
		if mended, mendErr := t.mend(ctx, rejection); !mended {
			return reply, cmp.Or(mendErr, err)
		}
	}
}

// request makes one model request, and records the reply as it streams in.
func (t *turn) request(ctx context.Context) (event.Replied, error) {
	request, err := t.nextRequest(ctx)
	if err != nil {
		return event.Replied{}, err
	}
	draft := t.newDraft()
	reply, err := sampleAndCharge(ctx, t.sampler, t.History, request, t.permit, func(p sampler.Progress) error {
		if p.Call != nil {
			return t.History.Record(ctx, t.announceCall(draft, *p.Call))
		}
		if p.Retry == nil {
			return t.History.Record(ctx, draft.extend(p))
		}
		news := draft.abandon(*p.Retry)
		draft = t.newDraft()
		return t.History.Record(ctx, news)
	})
	if rejection, ok := errors.AsType[*sampler.Error](err); ok && rejection.BlamesInput() && draft.isVisible() {
		err = cmp.Or(t.History.Record(ctx, event.ReplyDropped{Message: draft.id, Reason: err.Error()}), err)
	}
	if err != nil {
		return event.Replied{}, err
	}
	return t.recordReply(ctx, draft, reply)
}

func (t *turn) nextRequest(ctx context.Context) (request sampler.Request, err error) {
	if err := cmp.Or(ctx.Err(), t.permit(ctx, t.route)); err != nil {
		return request, err
	}
	if err := t.enter(ctx, event.PhaseModel); err != nil {
		return request, err
	}
	if t.sent, err = t.History.View(ctx, t.route); err != nil {
		return request, err
	}
	if t.outputCap > 0 {
		t.sent.MaxOutput = min(t.sent.MaxOutput, t.outputCap)
	}
	request = newViewRequest(t.route, t.sent, t.sessionID, t.settings.ThoughtLevel)
	return request, t.History.Record(ctx, t.warnings()...)
}

// newViewRequest returns the request that sends view. All such requests of a session share a cached prefix.
func newViewRequest(route sampler.Route, view chatstate.View, sessionID, thoughtLevel string) sampler.Request {
	return sampler.Request{
		Route:          route,
		System:         view.System,
		Tools:          view.Tools,
		Messages:       view.Messages,
		ThoughtLevel:   thoughtLevel,
		MaxOutput:      view.MaxOutput,
		CacheKey:       sessionID,
		EstimatedUsage: view.EstimateUsage(),
	}
}

// warnings tell the user what the model will miss of the request that is about to be sent.
func (t *turn) warnings() (notices []event.Body) {
	if t.sent.NewImages && t.route.TextOnly {
		notices = append(notices, event.Notice{Text: t.route.Name() + " takes no images, so it gets a placeholder for each. A model that does will see them."})
	}
	if window := chatstate.Window(t.route); window > 0 && t.sent.Used > window && !t.warnedOfSize { // Ollama would say nothing
		t.warnedOfSize = true
		notices = append(notices, event.Notice{Text: fmt.Sprintf(
			"This request may not fit the window of %d tokens. The provider may refuse it, or drop a part without saying so.", window)})
	}
	return notices
}

func (t *turn) recordReply(ctx context.Context, draft *draft, reply sampler.Reply) (event.Replied, error) {
	replied := event.Replied{Message: draft.id, Origin: t.route.Origin(), Finish: reply.Finish, Unconfirmed: reply.Doubtful, Usage: reply.Usage, Echo: reply.Echo, DroppedReasoning: reply.DroppedReasoning}
	for i, call := range reply.Calls {
		call.ID = t.reserveCallID(draft, i)
		replied.Calls = append(replied.Calls, call)
		draft.bytes += len(call.Arguments)
	}
	state, err := t.History.State(ctx)
	if err != nil {
		return replied, err
	}
	usage, cost := reckon(t.route, reply, event.Usage{Input: t.sent.Used, Output: chatstate.Estimate(draft.bytes)})
	replied.Cost = cost
	replied.Meter = event.Meter{Used: usage.Input + usage.Output, Window: chatstate.Window(t.route), Cost: state.Cost + cost}

	bodies := []event.Body{replied}
	switch {
	case reply.RefusalReason != "":
		bodies = append(bodies, event.Notice{Text: "The provider refused the request: " + reply.RefusalReason})
	case reply.Finish == event.FinishStop && !draft.answered:
		bodies = append(bodies, event.Notice{Text: "The model sent an empty reply."})
	case reply.Doubtful && len(reply.Calls) == 0:
		bodies = append(bodies, event.Notice{Text: "The provider did not say that the model had finished, so the reply may be cut short."})
	}
	return replied, t.History.Record(ctx, bodies...)
}

// reckon falls back on an estimate where a provider reports no usage, so that a spending limit still holds.
func reckon(route sampler.Route, reply sampler.Reply, estimate event.Usage) (usage event.Usage, cost float64) {
	if reply.Usage.Input > 0 {
		return reply.Usage, reply.Cost
	}
	return estimate, cmp.Or(reply.Cost, route.Price.Of(estimate))
}

func (t *turn) enter(ctx context.Context, phase event.Phase) error {
	return t.History.Record(ctx, event.PhaseChanged{Phase: phase})
}
