package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
)

func isFull(m event.Meter) bool { return m.Window > 0 && m.Used >= chatstate.Threshold(m.Window) }

// makeRoom compacts a window that is nearly full. If that fails the request
// goes out as it is, since it may well fit.
func (t *turn) makeRoom(ctx context.Context) (compacted bool, err error) {
	if t.crowdedAt > 0 {
		if view, err := t.History.View(ctx, t.route); err != nil || isFull(t.meter(view)) && view.Used < t.crowdedAt+chatstate.Window(t.route)/20 {
			return false, err
		}
	}
	done, err := t.compact(ctx, t.route, event.CauseThreshold, "")
	_, failed := errors.AsType[compactionError](err)
	switch t.crowdedAt = 0; {
	case failed:
		t.crowdedAt = done.Was
	case !errors.Is(err, ErrNothingToCompact):
		return err == nil, err
	}
	return false, nil
}

func (t *turn) meter(view chatstate.View) event.Meter {
	return event.Meter{Used: view.Used, Window: chatstate.Window(t.route)}
}

// mend changes what a provider has rejected, and reports whether there was anything to change.
// What costs least is tried first.
func (t *turn) mend(ctx context.Context, rejection *sampler.Error) (mended bool, err error) {
	hasImages := rejection.BlamesInput() && t.sent.NewImages && !t.route.TextOnly
	imagesTooBig := hasImages && t.sent.MostlyNewImages && rejection.Status == http.StatusRequestEntityTooLarge && rejection.Window == 0
	if rejection.Class == sampler.ClassOverflow && !imagesTooBig {
		if mended, err := t.mendOverflow(ctx, rejection); mended || err != nil {
			return mended, err
		}
	}
	if !hasImages {
		return false, nil
	}
	err = t.History.Record(ctx, event.InputRejected{Origin: t.route.Origin(), Reason: cmp.Or(rejection.Message, http.StatusText(rejection.Status))})
	// A blocked request is not sent again. Its images are still withheld, or they could block every later prompt.
	return err == nil && !rejection.IsSafetyBlock, err
}

func (t *turn) mendOverflow(ctx context.Context, rejection *sampler.Error) (mended bool, err error) {
	const ampleOutput = 8192
	if rejection.Window > 0 && (t.route.Window == 0 || rejection.Window < t.route.Window) {
		if err := t.learnWindow(ctx, rejection.Window); err != nil {
			return false, err
		}
	}
	// Some providers count the output limit too, so the history may not be at fault.
	if asked := t.sent.Used + t.sent.MaxOutput; t.sent.MaxOutput > ampleOutput && t.route.Window > 0 && asked > t.route.Window*9/10 && !isFull(t.meter(t.sent)) {
		t.outputCap = ampleOutput
		return true, nil
	}
	_, err = t.compact(ctx, t.route, event.CauseOverflow, "")
	if failure, failed := errors.AsType[compactionError](err); failed {
		return false, fmt.Errorf("the context window is full, and could not be compacted: %w", failure.error)
	} else if errors.Is(err, ErrNothingToCompact) { // but a window that has shrunk may have cut the tools or the output limit
		view, err := t.History.View(ctx, t.route)
		return err == nil && (len(view.Tools) < len(t.sent.Tools) || view.MaxOutput < t.sent.MaxOutput), err
	}
	return err == nil, err
}

// learnWindow takes a provider's word for its window, which may call for fewer tools.
func (t *turn) learnWindow(ctx context.Context, window int) error {
	assumed, err := t.Route(ctx, t.route.Name())
	if err != nil {
		return err
	}
	t.route.Window = window
	var instructed event.Instructed
	t.tools, instructed = t.equip(t.settings, t.route)
	return t.History.Record(ctx, event.Overflowed{Origin: t.route.Origin(), Window: window, Assumed: assumed.Window}, instructed)
}
