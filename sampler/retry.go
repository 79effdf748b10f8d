package sampler

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/rs/zerolog"
)

const (
	// manyAttempts span about a minute, the window of most rate limits.
	manyAttempts = 8
	// fewAttempts are for failures that waiting seldom cures.
	fewAttempts = 3

	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// maxRetryAfter is the longest wait that a provider may ask for. Beyond it,
	// the user is better off knowing, and picking another model.
	maxRetryAfter = 2 * time.Minute
)

// sample makes attempts until one succeeds or no more are worth making.
func (a *actor) sample(ctx context.Context, request Request, attempts *ledger, tell func(Progress)) (Reply, error) {
	request = a.concessions.apply(request)
	x, failure := newExchange(request)
	if failure != nil {
		return Reply{}, failure.on(request.Route)
	}
	log := zerolog.Ctx(ctx)
	for attempt := 1; ; {
		log.Debug().Str("model", x.route.Name()).Int("attempt", attempt).Int("bytes", len(x.body)).Msg("asking the model")
		begun := false
		reply, failure := a.attempt(ctx, x, attempts.startAttempt(x.price), func(p Progress) { begun = true; tell(p) })
		if ctx.Err() != nil {
			return Reply{}, ctx.Err()
		}
		if failure == nil {
			log.Debug().Str("finish", string(reply.Finish)).Int("calls", len(reply.Calls)).
				Int("input", reply.Usage.Input).Int("cached", reply.Usage.Cached).Int("output", reply.Usage.Output).
				Msg("the model replied")
			reply.DroppedReasoning = request.omits(toSeals)
			return reply, nil
		}
		failure = failure.on(x.route)
		// The provider's message stays out of the log: it may quote the conversation.
		log.Debug().Int("status", failure.Status).Str("class", string(failure.Class)).Msg(failure.what)

		if a.mend(ctx, &x, &request, failure) {
			if begun {
				failure.remedy = ""
				tell(Progress{Retry: &Retry{Cause: failure, Attempt: attempt + 1, Attempts: attempt + 1}})
			}
			continue
		}
		retry, final := planRetry(failure, attempt)
		if final != nil {
			return Reply{}, final
		}
		tell(Progress{Retry: retry})
		select {
		case <-time.After(retry.Wait):
			attempt++
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

// mend changes an exchange so that it may not fail in the same way again, and
// says whether it did. Each change can be made only once.
func (a *actor) mend(ctx context.Context, x *exchange, request *Request, failure *Error) (mended bool) {
	if x.route, mended = renewKey(ctx, x.route, failure); mended {
		return true
	}
	if failure.Class != ClassFatal {
		return false
	}
	request.Route = x.route
	*request = a.concessions.concede(*request, failure)
	without, failure := newExchange(*request)
	if failure != nil || bytes.Equal(without.body, x.body) {
		return false
	}
	*x = without
	return true
}

// planRetry decides what follows a failed attempt: another, or the final error.
func planRetry(failure *Error, attempt int) (*Retry, *Error) {
	switch {
	case failure.Class != ClassRetry:
		return nil, failure
	case failure.retryAfter > maxRetryAfter:
		failure.remedy = fmt.Sprintf("it asks for a wait of %v, so try again then or pick another model", failure.retryAfter.Round(time.Second))
		return nil, failure
	case attempt >= failure.attempts:
		failure.remedy = fmt.Sprintf("gave up after %d attempts; %s", attempt, failure.remedy)
		return nil, failure
	}
	// Jitter keeps sessions that failed together from returning together.
	backoff := min(firstBackoff<<(attempt-1), maxBackoff)
	wait := backoff - rand.N(backoff/4)
	if failure.retryAfter > 0 {
		wait = failure.retryAfter + rand.N(failure.retryAfter/10+1)
	}
	failure.remedy = "" // the user has nothing to do yet
	return &Retry{Cause: failure, Wait: wait, Attempt: attempt + 1, Attempts: failure.attempts}, nil
}

// applyHeader lets the response's header overrule the wait and the class that its body gave.
func (e *Error) applyHeader(header http.Header) {
	e.retryAfter = cmp.Or(retryAfter(header), e.retryAfter)
	if e.Class == ClassRetry && header.Get("X-Should-Retry") == "false" {
		e.Class, e.isInputUnrelated = ClassFatal, true
	}
}

// retryAfter returns the wait that a response asks for, or 0.
func retryAfter(header http.Header) time.Duration {
	// Azure sends 0 milliseconds beside 1 second, so only a positive figure counts.
	if wait := parseWait(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return parseWait(value, time.Second)
}

func parseWait(number string, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour // a ceiling, against overflow
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(year)))
	}
	return 0
}
