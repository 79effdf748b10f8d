package sampler

import (
	"cmp"
	"encoding/json"
	"strings"

	"acpd/event"
)

// responsesDecoder folds the events of one stream into a reply. An item comes
// up to three times: in pieces, whole when it is done, and in the last event.
// Servers leave out any of these, so each fills in what the others lacked.
type responsesDecoder struct {
	draft
	named   map[itemName]*draftBlock
	refused bool
}

func decodeResponses(events *eventStream, tell func(Progress)) (Reply, *Error) {
	d := &responsesDecoder{tell: tell, watch: events.watch, meter: events.meter, named: map[itemName]*draftBlock{}}
	for sent, failure := range events.objects() {
		if failure != nil {
			return Reply{}, failure
		}
		var e responsesEvent
		err := json.Unmarshal([]byte(sent.Data), &e)
		e.Type = cmp.Or(e.Type, sent.Type)
		switch {
		case e.Type == "error", e.Type == "response.error", e.Error != "" && !strings.HasPrefix(e.Type, "response."):
			failure = readFault([]byte(sent.Data)).inReply()
		case err != nil && (strings.HasPrefix(e.Type, "response.") || !json.Valid([]byte(sent.Data))):
			failure = unreadable(Responses, err)
		case e.Type == "response.completed", e.Type == "response.incomplete", e.Type == "response.failed", e.Type == "response.done":
			d.meter.report(e.Response.Usage.bill())
			return d.end(e)
		default:
			failure = d.add(e)
		}
		if failure == nil && d.size > maxReply {
			failure = tooLarge()
		}
		if failure != nil {
			return Reply{}, failure
		}
	}
	return Reply{}, brokenOff()
}

func (d *responsesDecoder) add(e responsesEvent) *Error {
	switch delta := string(e.Delta); strings.TrimPrefix(e.Type, "response.") {
	case "output_text.delta":
		d.say(d.item(textBlock, e), delta)
	case "refusal.delta":
		d.refused = true
		d.say(d.item(textBlock, e), delta)
	case "reasoning_text.delta", "reasoning.delta":
		d.say(d.item(thoughtBlock, e), delta)
	case "reasoning_summary_text.delta":
		d.summarise(d.item(thoughtBlock, e), e.SummaryIndex, delta)
	case "function_call_arguments.delta":
		d.addArguments(d.item(callBlock, e), delta)
	case "function_call_arguments.done":
		d.replaceArguments(d.item(callBlock, e), string(e.Arguments))
	case "custom_tool_call_input.delta":
		d.addFreeformInput(d.item(callBlock, e), delta)
	case "custom_tool_call_input.done":
		d.replaceFreeformInput(d.item(callBlock, e), string(e.Input))
	case "output_item.added":
		item, kind, failure := parseItem(e.Item)
		if kind != "" {
			e.ItemID = item.ID
			d.label(d.openItem(kind, e), item) // its encrypted_content is not yet the real one
		}
		return failure
	case "output_item.done":
		item, kind, failure := parseItem(e.Item)
		if kind != "" {
			e.ItemID = item.ID
			d.complete(d.finished(kind, e, string(item.CallID)), item)
		}
		return failure
	}
	return nil
}

func (d *responsesDecoder) label(b *draftBlock, item outputItem) {
	d.set(&b.Phase, item.Phase)
	d.set(&b.name, item.Name)
	d.set(&b.id, string(item.CallID))
	if b.id != "" {
		d.named[callNamed(b.id)] = b
	}
	d.reportCall(b)
}

func (d *responsesDecoder) complete(b *draftBlock, item outputItem) {
	d.label(b, item)
	d.set(&b.Seal, item.EncryptedContent)
	if item.Type == "custom_tool_call" {
		d.replaceFreeformInput(b, string(item.Input))
	} else {
		d.replaceArguments(b, string(item.Arguments))
	}
	if b.Bytes > 0 || b.Kind == callBlock {
		return
	}
	for _, part := range item.Content {
		d.refused = d.refused || part.Refusal != ""
		d.say(b, part.Text+part.Refusal)
	}
	if b.Bytes == 0 {
		for i, part := range item.Summary {
			d.summarise(b, i, part.Text)
		}
	}
}

func (d *responsesDecoder) summarise(b *draftBlock, index int, words string) {
	if words == "" {
		return
	}
	if b.Summaries == nil || index != b.summaryIndex {
		b.Summaries, b.summaryIndex = append(b.Summaries, 0), index
	}
	b.Summaries[len(b.Summaries)-1] += len(words)
	d.say(b, words)
}

func (d *responsesDecoder) end(e responsesEvent) (Reply, *Error) {
	outcome := e.Response
	switch {
	case outcome.Error != "":
		return Reply{}, readFault([]byte(outcome.Error)).inReply()
	case e.Type == "response.failed", outcome.Status == "failed", outcome.Status == "cancelled":
		return Reply{}, fault{message: "it stopped without finishing the reply"}.inReply()
	}
	if failure := d.addUnstreamed(outcome.Output); failure != nil {
		return Reply{}, failure
	}
	stopped := event.FinishStop
	switch incomplete := e.Type == "response.incomplete" || outcome.Status == "incomplete"; {
	case incomplete && outcome.Incomplete.Reason != "content_filter":
		stopped = event.FinishLength
	case incomplete, d.refused:
		stopped = event.FinishRefusal
	}
	return d.reply(Responses, stopped), nil
}

// addUnstreamed takes from the last event the kinds of item that came in no
// other, and what the calls still lack.
func (d *responsesDecoder) addUnstreamed(output []json.RawMessage) *Error {
	streamed := map[blockKind]bool{}
	for _, b := range d.blocks {
		streamed[b.Kind] = streamed[b.Kind] || b.Kind != textBlock || b.Bytes > 0
	}
	for _, data := range output {
		item, kind, failure := parseItem(data)
		switch call := d.named[callNamed(string(item.CallID))]; {
		case failure != nil:
			return failure
		case kind != "" && !streamed[kind]:
			d.complete(d.open(kind), item)
		case call != nil && len(call.arguments) == 0:
			d.complete(call, item)
		}
		if d.size > maxReply {
			return tooLarge()
		}
	}
	return nil
}
