package sampler

import (
	"slices"
	"sync/atomic"

	"acpd/event"
)

// BytesPerToken is a little low for prose and about right for code.
const BytesPerToken = 3.5

// Charge is what attempts that gave no reply have cost.
type Charge struct {
	// Usage is what the provider reported before the attempts ended.
	Usage event.Usage
	// Cost is in US dollars. It includes an estimate for what Usage lacks.
	Cost float64
}

// attemptMeter records what one attempt has used so far. Its fields are atomic
// because a cancelled [Handle.Sample] reads them without waiting for the actor.
type attemptMeter struct {
	price *Price

	reported    atomic.Pointer[bill]
	outputBytes atomic.Int64
	// isRejected says that the attempt failed before the model began to work on it.
	isRejected, hasFailed atomic.Bool
}

func (m *attemptMeter) report(b bill) { m.reported.Store(&b) }

func (m *attemptMeter) loadBill() bill {
	if b := m.reported.Load(); b != nil {
		return *b
	}
	return bill{}
}

// recordFailure ends the attempt. A provider does not bill for an error that it
// reports before any output or usage, or for a request that opened no stream.
func (m *attemptMeter) recordFailure(failure *Error, hasStream bool) {
	hasWorked := m.outputBytes.Load() > 0 || m.loadBill().usage != event.Usage{}
	m.isRejected.Store(!hasWorked && (failure.Status != 0 || !hasStream))
	m.hasFailed.Store(true)
}

// computeCharge prices an unfinished attempt. estimate replaces an input count that was not reported.
func (m *attemptMeter) computeCharge(estimate event.Usage) Charge {
	if m.isRejected.Load() {
		return Charge{}
	}
	b := m.loadBill()
	reported := b.usage
	if b.usage.Input == 0 {
		b.usage.Input, b.usage.Cached = estimate.Input, estimate.Cached
	}
	b.usage.Output = max(b.usage.Output, int(float64(m.outputBytes.Load())/BytesPerToken))
	if b.dollars != nil && *b.dollars == 0 { // a running total that has yet to be filled in
		b.dollars = nil
	}
	return Charge{Usage: reported, Cost: b.cost(m.price)}
}

// ledger lists the attempts of one request. The actor appends, and the caller of [Handle.Sample] collects.
type ledger struct {
	meters atomic.Pointer[[]*attemptMeter]
	// collectedCount belongs to the caller's goroutine.
	collectedCount int
}

func (l *ledger) listMeters() []*attemptMeter {
	if meters := l.meters.Load(); meters != nil {
		return *meters
	}
	return nil
}

func (l *ledger) startAttempt(price *Price) *attemptMeter {
	meter := &attemptMeter{price: price}
	l.meters.Store(new(append(slices.Clip(l.listMeters()), meter)))
	return meter
}

// collect sums the charges of the failed attempts that no earlier call has
// collected. With includesRunning, it adds the attempt that is still running.
func (l *ledger) collect(estimate event.Usage, includesRunning bool) (sum Charge) {
	for _, meter := range l.listMeters()[l.collectedCount:] {
		if !includesRunning && !meter.hasFailed.Load() {
			break
		}
		charge := meter.computeCharge(estimate)
		sum = Charge{Usage: sum.Usage.Plus(charge.Usage), Cost: sum.Cost + charge.Cost}
		l.collectedCount++
	}
	return sum
}
