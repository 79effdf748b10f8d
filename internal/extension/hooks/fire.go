package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/guard"
)

// slowAfter is when the user is shown what a turn is waiting for.
const slowAfter = 5 * time.Second

// errand is one hook's part in an event: mostly one run, but one for each file of a patch.
type errand struct {
	hook hook
	runs []run
}

type run struct {
	payload payload
	about   *view
}

// errands returns those of an event that is not about a call. Its matchers are tried on names.
func (s *session) errands(name string, p payload, names ...string) (errands []errand) {
	for _, h := range s.due(name) {
		if _, ok := h.matching(names...); ok && h.If == "" {
			errands = enlist(errands, h, run{payload: p})
		}
	}
	return errands
}

// enlist adds a run, unless the same hook from another file or matcher has it already.
func enlist(errands []errand, h hook, r run) []errand {
	i := slices.IndexFunc(errands, func(e errand) bool { return e.hook.key() == h.key() })
	if i < 0 {
		return append(errands, errand{h, []run{r}})
	}
	if !slices.ContainsFunc(errands[i].runs, func(other run) bool { return other.about == r.about }) {
		errands[i].runs = append(errands[i].runs, r)
	}
	return errands
}

// fire runs hooks for a turn, and tells the user their messages and failures.
func (s *session) fire(ctx context.Context, errands []errand) (all answers, err error) {
	if len(errands) == 0 {
		return nil, nil
	}
	shown := showIfSlow(ctx, s.Log, "Waiting for "+errands[0].hook.Event+" hooks")
	all, err = s.gather(ctx, errands)
	if err = cmp.Or(shown(), err, ctx.Err()); err != nil {
		return nil, err
	}
	return all, s.Log.Record(ctx, s.notices(all)...)
}

// gather runs the hooks side by side, and waits for those that are not async.
func (s *session) gather(ctx context.Context, errands []errand) (answers, error) {
	if len(errands) == 0 {
		return nil, nil
	}
	sc, err := s.scene(ctx)
	if err != nil {
		return nil, err
	}
	each := make([]answers, len(errands))
	var running sync.WaitGroup
	for i, e := range errands {
		if !e.hook.Async || e.hook.Event == "SessionEnd" {
			running.Go(func() { each[i] = s.perform(ctx, sc, e) })
		} else if !s.background.start(func() { s.performAsync(sc, e) }) {
			each[i] = answers{{hook: e.hook, failure: fmt.Sprintf("was left out, as %d hooks are running in the background", maxBackground)}}
		}
	}
	running.Wait()
	return slices.Concat(each...), nil
}

// performAsync passes on what a hook has to say, which comes too late to decide anything.
func (s *session) performAsync(sc scene, e errand) {
	all := s.perform(s.background.life, sc, e)
	user := s
	if s.Agent != "" { // which may have ended
		user = s.Family.top
	}
	user.later(s.notices(all)...)
	s.later(slices.Concat(all.contexts(), contextOf(all.blocks("reports")))...)
}

// perform makes a hook's runs one after another, as it may not expect to run beside itself.
func (s *session) perform(ctx context.Context, sc scene, e errand) (all answers) {
	h, transport := e.hook, s.runCommand
	if h.Unavailable != "" {
		transport = func(context.Context, scene, hook, []byte) (answer, error) { return answer{}, errors.New(h.Unavailable) }
	} else if h.Command == "" {
		transport = s.post
	}
	for _, r := range e.runs {
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, h.timeout())
		a, err := guard.Get(limited, "a hook", func() (answer, error) { return transport(limited, sc, h, sc.encode(h, r.payload)) })
		timedOut := err != nil && limited.Err() != nil
		cancel()
		switch {
		case ctx.Err() != nil:
			sc.ran(h, began, Cancelled, a)
			return all
		case timedOut:
			sc.ran(h, began, TimedOut, a)
			failure := fmt.Sprintf("was stopped after %g s; if it needs longer, raise its timeout", h.timeout().Seconds())
			return append(all, answer{hook: h, about: r.about, failure: failure, isIncomplete: true}.applyFailurePolicy())
		case err != nil:
			a = answer{hook: h, failure: "could not run: " + err.Error(), isIncomplete: true}
		}
		sc.ran(h, began, "", a)
		for _, text := range []*string{&a.context, &a.reason, &a.message, &a.failure} {
			if *text != "" && s.Redact != nil {
				*text = s.Redact(ctx, *text)
			}
		}
		a.about, a.context, a.reason, a.message = r.about, s.fit(a.context), s.fit(a.reason), s.fit(a.message)
		all = append(all, a.applyFailurePolicy())
	}
	return all
}

// showIfSlow shows a wait as a call, if it lasts. Call done when it is over.
func showIfSlow(ctx context.Context, log actor.Log, title string) (done func() error) {
	id, shown := event.AsidePrefix+event.NewID(), make(chan error, 1)
	timer := time.AfterFunc(slowAfter, func() {
		shown <- log.Record(ctx, event.CallProposed{Call: id, Title: title, Kind: event.KindOther}, event.CallStarted{Call: id})
	})
	return func() error {
		if timer.Stop() {
			return nil
		}
		return cmp.Or(<-shown, log.Record(ctx, event.CallEnded{Call: id, Failed: ctx.Err() != nil}))
	}
}
