package actor

import (
	"cmp"
	"context"

	"acpd/event"
	"acpd/sampler"
)

// sampleAndCharge is [sampler.Handle.Sample], and records in log what each attempt without a reply has cost.
// If permitRetry is not nil, it runs after a billed attempt, and its error prevents the next one.
func sampleAndCharge(ctx context.Context, model *sampler.Handle, log Log, request sampler.Request,
	permitRetry func(context.Context, sampler.Route) error, report func(sampler.Progress) error,
) (sampler.Reply, error) {
	record := func(charge sampler.Charge) error {
		if charge == (sampler.Charge{}) {
			return nil
		}
		spent := event.Spent{For: event.PurposeInterrupted, Model: request.Route.Name(), Usage: charge.Usage, Cost: charge.Cost}
		return log.Record(context.WithoutCancel(ctx), spent)
	}
	reply, err := model.Sample(ctx, request, func(p sampler.Progress) error {
		if p.Retry == nil {
			return report(p)
		}
		if err := cmp.Or(record(p.Retry.Charge), report(p)); err != nil || permitRetry == nil || p.Retry.Charge.Cost == 0 {
			return err
		}
		return permitRetry(ctx, request.Route)
	})
	return reply, cmp.Or(err, record(reply.Interrupted))
}
