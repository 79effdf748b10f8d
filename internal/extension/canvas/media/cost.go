package media

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"acpd/event"
	"acpd/sampler"
)

const (
	// assumedImageTokens is the output of an image whose usage is not reported.
	assumedImageTokens = 10_000
	// defaultVideoSeconds is the length that OpenAI's Videos API picks.
	defaultVideoSeconds = 4
)

// EstimateCost returns the order's cost in US dollars, for as long as the provider has
// reported none. A video has no tokens, so its model's output price is for one second.
func (o Order) EstimateCost() float64 {
	if o.Video && o.Route.Price != nil {
		return o.Route.Price.Output * float64(cmp.Or(o.Seconds, defaultVideoSeconds))
	}
	return o.Route.Price.Of(event.Usage{Output: assumedImageTokens})
}

// reportUsage passes the cost in a response's usage object to Billed, if the object gives one.
func (o Order) reportUsage(usage json.RawMessage) {
	price := o.Route.Price
	if o.Video { // its price is not for tokens
		price = nil
	}
	if cost, isKnown := sampler.PriceUsage(usage, price); isKnown {
		o.Billed(cost)
	}
}

// reportRejection passes a cost of 0 to Billed if err is a 4xx response to the order.
// After any other error the provider may have done the work.
func (o Order) reportRejection(err error) {
	if failure, ok := errors.AsType[*sampler.Error](err); ok && failure.Status >= http.StatusBadRequest && failure.Status < http.StatusInternalServerError {
		o.Billed(0)
	}
}
