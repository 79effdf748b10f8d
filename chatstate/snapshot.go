package chatstate

import (
	"slices"

	"acpd/event"
	"acpd/sampler"
)

// View is a session as one model sees it.
type View struct {
	event.Instructed
	Messages []sampler.Message
	// Used is how many tokens it holds, and MaxOutput is [sampler.Request.MaxOutput].
	Used, MaxOutput int
	// NewImages says that the history holds images which this model has not met.
	// MostlyNewImages says that they are most of its bytes.
	NewImages, MostlyNewImages bool

	shortened    []string // call ids
	cachedTokens int
}

// EstimateUsage returns the input counts that a request with this view is expected to have.
func (v View) EstimateUsage() event.Usage {
	return event.Usage{Input: v.Used, Cached: min(v.cachedTokens, v.Used)}
}

// Shows reports whether the view holds the whole result of a call.
func (v View) Shows(call string) bool {
	return !slices.Contains(v.shortened, call) && slices.ContainsFunc(v.Messages, func(m sampler.Message) bool {
		return slices.ContainsFunc(m.Calls, func(c event.Call) bool { return c.ID == call })
	})
}

func (v *view) snapshot(route sampler.Route) View {
	out := View{Instructed: v.Instructed, Messages: make([]sampler.Message, 0, len(v.entries)+1)}
	if v.recap != nil && (len(v.entries) == 0 || v.entries[0].Role != sampler.User) {
		out.Messages = append(out.Messages, sampler.Message{Role: sampler.User})
	}
	origin, bytes, newImageBytes := route.Origin(), 0, 0
	for i := range v.entries {
		e := &v.entries[i]
		out.Messages = append(out.Messages, e.shownTo(route))
		for _, c := range e.Content {
			if bytes += len(c.Data.Value); isImage(c) && v.isNewTo(origin, e) {
				newImageBytes += len(c.Data.Value)
			}
		}
		if e.wholeSize > 0 {
			out.shortened = append(out.shortened, e.call)
		}
	}
	if v.recap != nil {
		out.Messages[0].Content = slices.Concat(v.recap, out.Messages[0].Content)
	}
	out.NewImages, out.MostlyNewImages = newImageBytes > 0, newImageBytes > bytes/2
	count := v.count(origin)
	out.Used, out.MaxOutput = count.used(), count.maxOutput(route)
	out.cachedTokens = v.estimateCachedTokens(route)
	return out
}

func (v *view) isNewTo(model event.Origin, e *entry) bool {
	return e.number > v.answered[model] && !slices.Contains(e.rejectedBy, model)
}

func (v *view) lastStep() (step []sampler.Message) {
	for i, e := range slices.Backward(v.entries) {
		if e.prompt {
			break
		}
		if e.Role == sampler.Assistant {
			for _, e := range v.entries[i:] {
				step = append(step, e.Message)
			}
			if event.PlainText(e.Content) == noReply { // which the model did not write
				step[0].Content = nil
			}
			break
		}
	}
	return step
}
