package sampler

import (
	"cmp"
	"encoding/json"
	"strings"

	"acpd/event"
)

// messagesEvent is one event of a Messages stream. Its type says which fields it has.
type messagesEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		ID          string          `json:"id"`
		Content     []streamedBlock `json:"content"`
		StopReason  string          `json:"stop_reason"`
		StopDetails stopDetails     `json:"stop_details"`
		Usage       json.RawMessage `json:"usage"`
	} `json:"message"`
	Block streamedBlock   `json:"content_block"`
	Delta streamedBlock   `json:"delta"`
	Usage json.RawMessage `json:"usage"`
	Error looseString     `json:"error"`
}

// streamedBlock is the start of a block, or a piece of a block or of the message.
type streamedBlock struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        looseString     `json:"data"`
	ID          looseString     `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
	StopDetails stopDetails     `json:"stop_details"`
}

// stopDetails explains a refusal. Either field may be null.
type stopDetails struct {
	Category    string `json:"category"`
	Explanation string `json:"explanation"`
}

func (s stopDetails) formatReason() string {
	if s.Category == "" {
		return s.Explanation
	}
	return strings.TrimSpace(s.Explanation + " (category: " + s.Category + ")")
}

// messagesDecoder folds the events of one stream into a reply.
type messagesDecoder struct {
	draft
	// byIndex holds nil for a block that is not ours, such as the work of a provider's own tool.
	byIndex map[int]*draftBlock
	// inputs are the arguments that calls began with, which count if no others follow.
	inputs      map[*draftBlock]string
	id          string
	usage       messagesUsage
	stopReason  string
	stopDetails stopDetails
}

func decodeMessages(events *eventStream, tell func(Progress)) (Reply, *Error) {
	d := &messagesDecoder{tell: tell, watch: events.watch, meter: events.meter, byIndex: map[int]*draftBlock{}, inputs: map[*draftBlock]string{}}
	if failure := d.read(events); failure != nil {
		return Reply{}, failure
	}
	stopped := event.FinishStop
	switch d.stopReason {
	case "max_tokens", "model_context_window_exceeded":
		stopped = event.FinishLength
	case "refusal":
		stopped = event.FinishRefusal
	}
	for b, input := range d.inputs {
		if len(b.arguments) == 0 {
			b.arguments = []byte(input)
		}
	}
	reply := d.reply(Messages, stopped)
	if stopped == event.FinishRefusal {
		reply.RefusalReason = d.stopDetails.formatReason()
	}
	reply.Doubtful = d.stopReason == ""
	return reply, nil
}

// read returns nil if the stream proves whole, by a stop reason or by its last event.
func (d *messagesDecoder) read(events *eventStream) *Error {
	ending := brokenOff()
	for sent, failure := range events.objects() {
		if failure != nil {
			ending = failure
			break
		}
		var e messagesEvent
		err := json.Unmarshal([]byte(sent.Data), &e)
		e.Type = cmp.Or(e.Type, sent.Type)
		ours := strings.HasPrefix(e.Type, "message_") || strings.HasPrefix(e.Type, "content_block_")
		switch {
		case e.Type == "error", e.Error != "":
			return readFault([]byte(sent.Data)).inReply()
		case err != nil && (ours || !json.Valid([]byte(sent.Data))):
			return unreadable(Messages, err)
		case e.Type == "message_stop":
			return nil
		}
		if failure := d.add(e); failure != nil {
			return failure
		}
		if d.size > maxReply {
			return tooLarge()
		}
	}
	if d.stopReason != "" && ending.Class == ClassRetry && ending.Status == 0 {
		return nil // only the last event is lost
	}
	return ending
}

func (d *messagesDecoder) add(e messagesEvent) *Error {
	switch e.Type {
	case "message_start":
		if len(d.blocks) > 0 && e.Message.ID != d.id {
			return brokenOff().saying("a second reply began inside the first") // a gateway's own retry
		}
		d.id, d.stopReason, d.stopDetails = e.Message.ID, e.Message.StopReason, e.Message.StopDetails
		d.addUsage(e.Message.Usage)
		for i, whole := range e.Message.Content {
			d.start(i, whole)
		}
	case "content_block_start":
		d.start(e.Index, e.Block)
	case "content_block_delta":
		d.extend(e.Index, e.Delta)
	case "message_delta":
		d.addUsage(e.Usage)
		d.stopDetails = cmp.Or(e.Delta.StopDetails, d.stopDetails)
		if d.stopReason = cmp.Or(e.Delta.StopReason, d.stopReason); d.stopReason != "" {
			d.watch.expectEnd()
		}
	}
	return nil
}

func (d *messagesDecoder) start(index int, start streamedBlock) {
	var b *draftBlock
	switch start.Type {
	case "text":
		b = d.open(textBlock)
		d.say(b, start.Text)
	case "thinking":
		b = d.open(thoughtBlock)
		d.say(b, start.Thinking)
		d.set(&b.Seal, start.Signature)
	case "redacted_thinking":
		b = d.open(redactedBlock)
		d.set(&b.Seal, string(start.Data))
	case "tool_use":
		b = d.open(callBlock)
		d.set(&b.id, string(start.ID))
		d.set(&b.name, start.Name)
		if input, _ := parseObject(start.Input); len(input) > 0 {
			d.inputs[b] = string(start.Input)
			d.grow(len(start.Input))
		}
		d.reportCall(b)
	default:
		d.size += itemSize
	}
	d.byIndex[index] = b
}

func (d *messagesDecoder) extend(index int, delta streamedBlock) {
	b, started := d.byIndex[index]
	// Words are never dropped for want of a start, which some gateways leave out.
	switch {
	case delta.Text != "" && (!started || b != nil && b.Kind != textBlock):
		delta.Type = "text"
		d.start(index, delta)
	case delta.Thinking != "" && (!started || b != nil && b.Kind != thoughtBlock):
		delta.Type = "thinking"
		d.start(index, delta)
	case b == nil:
	case b.Kind == textBlock:
		d.say(b, delta.Text)
	case b.Kind == thoughtBlock:
		d.say(b, delta.Thinking)
		d.set(&b.Seal, delta.Signature)
	case b.Kind == callBlock:
		d.addArguments(b, delta.PartialJSON)
	}
}

func (d *messagesDecoder) addUsage(data json.RawMessage) {
	before := d.usage
	_ = json.Unmarshal(data, &d.usage) // figures that are absent or unreadable stay as they were
	if d.usage.prompt() == 0 {         // some gateways write 0 for absent
		d.usage.Input, d.usage.Cached, d.usage.CacheWritten = before.Input, before.Cached, before.CacheWritten
	}
	d.meter.report(d.usage.bill())
}
