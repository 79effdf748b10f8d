package sampler

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"acpd/event"
)

// drainTimeout is how long a server gets to end its body after the reply,
// before its connection is closed and not kept.
const drainTimeout = 2 * time.Second

// exchange is a request made ready for the wire, once for all its attempts.
type exchange struct {
	route   Route
	dialect dialect
	url     string
	body    []byte
	header  http.Header
	// price is the route's, at the rate of the cache lifetime that the request asks for.
	price *Price
	codec argumentCodec
	// hiddenLimit is an output limit that the provider will not say was reached, or 0.
	hiddenLimit int
}

func newExchange(request Request) (exchange, *Error) {
	route := request.Route
	d, failure := dialectNamed(route.Dialect)
	if failure != nil {
		return exchange{}, failure
	}
	base, failure := parseURL(route.BaseURL)
	if failure != nil {
		return exchange{}, failure
	}
	p := profileOf(route)
	codec := newArgumentCodec(request.Tools, p)
	request.Messages = codec.encodeHistory(request.Messages)
	body, err := d.encode(request, p)
	if err != nil {
		return exchange{}, fatal("the request cannot be encoded", "check the tools' schemas").saying(err.Error())
	}
	if body, err = withExtras(body, route.ExtraBody); err != nil {
		return exchange{}, fatal("an extra body field is not valid JSON", "mend the connection's extra_body")
	}
	x := exchange{route: route, dialect: d, url: base.JoinPath(d.path).String(), body: body, codec: codec}
	x.header = http.Header{"Content-Type": {"application/json"}, "Accept": {eventStreamType}}
	if p.cacheHeader != "" && request.CacheKey != "" {
		x.header.Set(p.cacheHeader, request.CacheKey)
	}
	x.price = route.Price
	if (route.Dialect == Messages || p.cacheMarks) && request.newCacheMark().TTL != "" {
		x.price = route.Price.withOneHourCacheWrites()
	}
	if p.hidesLimit {
		x.hiddenLimit = request.outputLimit()
	}
	return x, nil
}

// settle adds to a reply what only the request can tell.
func (x exchange) settle(reply Reply, b bill) Reply {
	reply.Usage, reply.Cost = b.usage, b.cost(x.price)
	if x.hiddenLimit > 0 && reply.Usage.Output == x.hiddenLimit {
		reply.Finish = event.FinishLength
		for i, call := range reply.Calls {
			cutToNothing := i == len(reply.Calls)-1 && call.Arguments == "{}"
			reply.Calls[i].Cut = cutToNothing || !json.Valid([]byte(call.Arguments))
		}
	}
	x.codec.decodeCalls(reply.Calls)
	reply.RefusalReason = oneLine(redact(reply.RefusalReason, x.route))
	return reply
}

// attempt sends the request once, and reads the answer.
func (a *actor) attempt(ctx context.Context, x exchange, meter *attemptMeter, tell func(Progress)) (_ Reply, failure *Error) {
	hasStream := false
	defer func() {
		if failure != nil && ctx.Err() == nil { // the provider may bill a cancelled request at any stage
			meter.recordFailure(failure, hasStream)
		}
	}()

	// The HTTP request follows ctx only until this returns, so that the caller
	// moving on does not cost the connection that is being drained.
	wire, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()

	watch := newStallWatch(x.route, hangUp)
	response, failure := x.send(wire, watch)
	if failure != nil {
		hangUp()
		return Reply{}, failure
	}
	whole := false
	defer func() { // also after a panic
		if whole {
			a.drains.Go(func() { drain(a.life, response.Body, hangUp) })
			return
		}
		hangUp()
		response.Body.Close()
	}()

	events, failure := openEventStream(response, watch, meter)
	if failure != nil {
		return Reply{}, failure
	}
	hasStream = true
	reply, failure := x.dialect.decode(events, tell)
	if failure != nil {
		return Reply{}, failure
	}
	whole = true
	return x.settle(reply, meter.loadBill()), nil
}

// send returns once the response's headers have come.
func (x exchange) send(ctx context.Context, watch *stallWatch) (*http.Response, *Error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.url, bytes.NewReader(x.body))
	if err != nil {
		return nil, fatal("the base URL is not valid", checkBaseURL)
	}
	request.Header = x.header.Clone()

	watch.start()
	response, failure := do(request, x.route)
	watch.stop()
	if failure != nil && watch.expired {
		return nil, watch.failure()
	}
	return response, failure
}

// drain reads a body to its end, if that comes soon, and closes it.
func drain(life context.Context, body io.ReadCloser, hangUp context.CancelFunc) {
	patience, cancel := context.WithTimeout(life, drainTimeout)
	defer cancel()
	defer context.AfterFunc(patience, hangUp)()
	defer hangUp()
	defer body.Close()
	_, _ = io.Copy(io.Discard, body) // a failure costs only the connection
}
