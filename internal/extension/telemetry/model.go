package telemetry

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"acpd/event"
	"acpd/internal/extension/subagents"
	"acpd/internal/extension/telemetry/otlp"
	"acpd/sampler"
)

// request is one to a model, for a step or a summary, with its retries.
type request struct {
	*otlp.Span
	began, heard time.Time
	text         strings.Builder // empty without content
}

func (f *fold) beginRequest(route sampler.Route, at time.Time) {
	f.endRejected(at)
	purpose := "step"
	if f.compaction != nil {
		purpose = "summary"
	} else if f.turn != nil {
		f.turn.model = route.Model
	}
	f.route, f.request = route, &request{Span: f.beginChat(f.innermost(), route, purpose, at), began: at}
}

func (f *fold) beginChat(parent otlp.Context, route sampler.Route, purpose string, at time.Time) *otlp.Span {
	span := f.begin(parent, "chat "+route.Model, at)
	span.Kind = otlp.Client
	span.Set(otlp.String("gen_ai.operation.name", "chat"), otlp.String("gen_ai.provider.name", provider(route)),
		otlp.String("gen_ai.request.model", route.Model), otlp.Bool("gen_ai.request.stream", true),
		otlp.String("acpd.connection", route.Connection), otlp.String("acpd.purpose", purpose))
	span.Set(server(route.BaseURL)...)
	return span
}

func (f *fold) applyToRequests(e event.Event) {
	if spent, ok := e.Body.(event.Spent); ok && spent.For != "summary" {
		f.aside(spent, e.Time)
	} else if f.request != nil {
		f.applyToRequest(f.request, e)
	}
}

func (f *fold) applyToRequest(r *request, e event.Event) {
	switch b := e.Body.(type) {
	case event.Delta:
		if b.Stream != event.StreamOutput {
			r.heard = cmp.Or(r.heard, e.Time)
		}
		if f.tracer.content && b.Stream == event.StreamText {
			r.text.WriteString(b.Text)
		}
	case event.ReplyDropped:
		r.text.Reset()
	case event.Replied:
		answer := f.tracer.content.answer(r.text.String(), b.Finish)
		if t := f.turn; t != nil {
			t.usage, t.answer = t.usage.Plus(b.Usage), answer
		}
		r.Set(otlp.Strings("gen_ai.response.finish_reasons", string(b.Finish)), answer)
		f.endRequest(e.Time, spending(b.Usage, b.Cost)...)
	case event.Spent:
		f.endRequest(e.Time, spending(b.Usage, b.Cost)...)
	}
}

func (f *fold) endRequest(at time.Time, attributes ...otlp.Attribute) {
	r := f.request
	if f.request = nil; !r.heard.IsZero() {
		r.Set(otlp.Float("gen_ai.response.time_to_first_chunk", max(r.heard.Sub(r.began), 0).Seconds()))
	}
	r.Set(attributes...)
	f.end(r.Span, at)
}

// endRejected ends a request after which the session has gone on without a reply, as when it did not fit.
func (f *fold) endRejected(at time.Time) {
	if f.request != nil {
		f.request.Fail("rejected", "")
		f.endRequest(at)
	}
}

// breakOff ends a request along with its turn or compaction. Without a failure, that was cancelled.
func (f *fold) breakOff(failure string, at time.Time) {
	switch {
	case f.request == nil:
	case failure == "":
		f.endRequest(at, otlp.Bool(cancelledKey, true))
	default:
		f.request.Fail(otherError, f.tracer.content.text(failure))
		f.endRequest(at)
	}
}

// aside gives a request beside the turns, such as for a title, a span of no length: the log holds only its end.
func (f *fold) aside(spent event.Spent, at time.Time) {
	if spent.For == subagents.Purpose { // whose own spans have it
		return
	}
	var route sampler.Route
	if route.Connection, route.Model, _ = strings.Cut(spent.Model, "/"); route.Connection == f.route.Connection {
		route.Provider, route.BaseURL = f.route.Provider, f.route.BaseURL
	}
	span := f.beginChat(cmp.Or(f.latest, f.parent), route, spent.For, at)
	span.Set(spending(spent.Usage, spent.Cost)...)
	f.end(span, at)
}

// spending leaves out what is unknown, which is not the same as 0.
func spending(u event.Usage, cost float64) (attributes []otlp.Attribute) {
	if u.Input > 0 {
		attributes = append(attributes, otlp.Int("gen_ai.usage.input_tokens", u.Input), otlp.Int("gen_ai.usage.output_tokens", u.Output),
			otlp.Int("gen_ai.usage.cache_read.input_tokens", u.Cached), otlp.Int("gen_ai.usage.cache_write.input_tokens", u.CacheWritten))
	}
	if cost > 0 {
		attributes = append(attributes, otlp.Float("acpd.cost", cost))
	}
	return attributes
}

// provider uses the conventions' name where they have one.
func provider(route sampler.Route) string {
	switch route.Provider {
	case "azure":
		return "azure.ai.openai"
	case "gemini":
		return "gcp.gemini"
	case "mistral":
		return "mistral_ai"
	case "xai":
		return "x_ai"
	}
	return cmp.Or(route.Provider, route.Connection)
}

func server(baseURL string) []otlp.Attribute {
	address, err := url.Parse(baseURL)
	if err != nil || address.Host == "" {
		return nil
	}
	port, _ := strconv.Atoi(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	return []otlp.Attribute{otlp.String("server.address", address.Hostname()), otlp.Int("server.port", port)}
}
