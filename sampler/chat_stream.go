package sampler

import (
	"cmp"
	"encoding/json"
	"strings"

	"acpd/event"
)

// chatDecoder folds the chunks of one stream into a reply.
type chatDecoder struct {
	tell      func(Progress)
	envelope  envelope
	tags      thinkTags
	reasoning chatReasoning
	calls     chatCalls
	meter     *attemptMeter
	// finishReason is the provider's word; "" until it has given one.
	finishReason, nativeFinishReason string
	inGeminiThought                  bool
	refused                          bool
	textBytes                        int
}

func decodeChat(events *eventStream, tell func(Progress)) (Reply, *Error) {
	d := &chatDecoder{tell: tell, meter: events.meter}
	d.tags.emit = d.sayTagged
	failure := d.read(events)
	d.tags.flush()
	if failure != nil {
		return Reply{}, failure
	}
	return d.reply()
}

// read returns nil if the stream proves whole, by a finish reason or by [DONE].
// It reads on after a finish reason, because usage or an error may follow.
func (d *chatDecoder) read(events *eventStream) *Error {
	ending := brokenOff()
	for e, failure := range events.all() {
		if failure != nil {
			ending = failure
			break
		}
		data := strings.TrimSpace(e.Data)
		switch {
		case e.Type == "error", strings.HasPrefix(data, "[{"): // Gemini wraps errors in an array
			return readFault([]byte(data)).inReply()
		case data == "[DONE]":
			return nil
		case !isChunk(e.Type, data):
			continue
		}
		if failure := d.addChunk(data); failure != nil {
			return failure
		}
		size := d.textBytes + len(d.tags.held) + d.reasoning.size + d.calls.size
		d.meter.outputBytes.Store(int64(size - itemSize*(len(d.calls.drafts)+len(d.reasoning.details))))
		if size > maxReply {
			return tooLarge()
		}
		if size > 0 {
			events.watch.sawToken()
		}
		if d.finishReason != "" {
			events.watch.expectEnd()
		}
	}
	if d.finishReason != "" && ending.Class == ClassRetry {
		return nil // at worst, the usage is lost
	}
	return ending
}

// isChunk tells chunks from pings, and from the events that gateways add.
func isChunk(eventType, data string) bool {
	return strings.HasPrefix(data, "{") && (eventType == "" || eventType == "message" || strings.Contains(data, `"choices"`))
}

func (d *chatDecoder) addChunk(data string) *Error {
	if text, ok := d.envelope.open(data); ok {
		d.addText(text)
		return nil
	}
	var chunk chatChunk
	if err := json.Unmarshal([]byte(data), &chunk); err != nil {
		return unreadable(Chat, err)
	}
	if usage := cmp.Or(chunk.Usage, chunk.Groq.Usage); usage != nil {
		d.meter.report(usage.bill()) // running totals, so the last one counts
		d.envelope = envelope{}      // which may hold others
	}
	if chunk.Error != "" || chunk.Object == "error" {
		return readFault([]byte(data)).inReply()
	}
	for _, choice := range chunk.Choices {
		if choice.Error != "" {
			return readFault([]byte(choice.Error)).inReply()
		}
		d.addDelta(choice.Delta)
		if choice.FinishReason != "" {
			d.finishReason, d.nativeFinishReason, d.envelope = choice.FinishReason, string(choice.NativeFinishReason), envelope{}
		}
	}
	d.envelope = cmp.Or(envelopeOf(data, chunk), d.envelope)
	return nil
}

func (d *chatDecoder) addDelta(delta chatDelta) {
	d.say(event.StreamThought, d.reasoning.addDelta(delta))
	for _, part := range delta.Content {
		for _, inner := range part.Thinking {
			d.say(event.StreamThought, d.reasoning.add(inParts, inner.Text))
		}
		if part.Signature != "" {
			d.reasoning.signParts(part.Signature)
		}
		if delta.isGeminiThought() {
			d.addGeminiThought(part.Text)
		} else {
			d.addText(part.Text)
		}
	}
	if delta.Refusal != "" {
		d.refused = true
		d.addText(delta.Refusal)
	}
	for _, fragment := range delta.ToolCalls {
		d.calls.add(fragment, d.tell)
	}
}

func (d *chatDecoder) addText(text string) {
	if d.inGeminiThought && text != "" {
		text, d.inGeminiThought = strings.TrimPrefix(text, closeGeminiThought), false
	}
	if d.reasoning.field != "" && d.tags.stream == "" {
		d.tags.stream = event.StreamText // the server has taken the thought out already
	}
	d.tags.write(text)
}

func (d *chatDecoder) sayTagged(stream event.Stream, text string) {
	if stream == event.StreamThought {
		d.reasoning.add(inTags, text)
	} else {
		d.textBytes += len(text)
	}
	d.say(stream, text)
}

func (d *chatDecoder) say(stream event.Stream, text string) {
	if text != "" {
		d.tell(Progress{Stream: stream, Text: text})
	}
}

func (d *chatDecoder) reply() (Reply, *Error) {
	reason := strings.ToLower(d.finishReason)
	reasons := strings.TrimSpace(reason + " " + strings.ToLower(d.nativeFinishReason))
	isBlocked := containsAny(reasons, "refusal", "content_filter", "safety", "prohibited_content", "blocklist", "spii", "recitation")
	switch {
	case isBlocked:
	case containsAny(reasons, "malformed_function_call", "malformed_response") && len(d.calls.drafts) == 0:
		return Reply{}, fault{message: "it stopped with the finish reason " + reasons, labels: "tool_use_failed"}.inReply()
	case reason == "error", reason == "abort", reason == "insufficient_system_resource":
		return Reply{}, fault{message: "it stopped with the finish reason " + reason}.inReply()
	}
	limited := reason == "length" || reason == "max_tokens" || reason == "model_length" || reason == "model_context_window_exceeded"
	calls, signatures := d.calls.finish(limited)
	reply := Reply{Calls: calls, Finish: event.FinishStop, Echo: d.reasoning.echo(signatures)}
	switch {
	case limited:
		reply.Finish = event.FinishLength
	case d.refused, isBlocked:
		reply.Finish = event.FinishRefusal
	case len(calls) > 0: // whatever the reason says: some providers say "stop", and some nothing
		reply.Finish = event.FinishCalls
	}
	reply.Doubtful = reason == "" && !d.refused && d.meter.loadBill().usage == event.Usage{}
	return reply, nil
}
