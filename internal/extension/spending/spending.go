// Package spending caps what a session or a canvas costs.
//
// A request's cost is known only once it is over, so the cap is checked before
// each one, and a session can pass it by the last.
package spending

import (
	"cmp"
	"context"
	"fmt"

	"acpd/actor"
	"acpd/event"
	"acpd/sampler"
)

// Limit is what a session may spend, in US dollars, or 0 for any amount. Setting names where the user has set it.
type Limit struct {
	Dollars float64
	Setting string
}

// Interceptor stops a session that has spent its limit, which is asked for before each request.
// What has been spent is read from account, which for a subagent is not its own log.
func Interceptor(account actor.Log, current func() (Limit, error)) actor.Interceptor {
	check := func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		limit, limitErr := current()
		if limit.Dollars == 0 && limitErr == nil {
			return actor.Verdict{}, nil
		}
		state, stateErr := account.State(ctx)
		if err := cmp.Or(limitErr, stateErr); err != nil { // as an error it would let the request through
			return actor.Verdict{Refuse: fmt.Sprintf("The spending limit cannot be checked: %v", err), Reason: event.StopMaxCost}, nil
		}
		if reason := limit.Check("session", state.Cost, m.Route); reason != "" {
			return actor.Verdict{Refuse: reason, Reason: event.StopMaxCost}, nil
		}
		return actor.Verdict{}, nil
	}
	return actor.Interceptor{Name: "spending", At: actor.BeforeRequest, Run: check}
}

// Check returns why an account that has spent cost may not send a request on route, or "" if it may.
// accountKind is the account's name in that message, such as "session".
func (l Limit) Check(accountKind string, cost float64, route sampler.Route) string {
	switch {
	case l.Dollars == 0:
	case route.Price == nil:
		return fmt.Sprintf("The price of %s is unknown, so the spending limit cannot be kept. Set price for its connection in config.toml, or drop %s.", route.Name(), l.Setting)
	case cost >= l.Dollars && *route.Price != (sampler.Price{}):
		return fmt.Sprintf("This %s has cost %s, and its limit is %s. Raise %s to go on.", accountKind, dollars(cost), dollars(l.Dollars), l.Setting)
	}
	return ""
}

func dollars(amount float64) string {
	if amount < 0.1 {
		return fmt.Sprintf("$%.2g", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}
