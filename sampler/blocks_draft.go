package sampler

import (
	"cmp"

	"acpd/event"
)

// draft is a reply in blocks that is still arriving.
type draft struct {
	tell      func(Progress)
	watch     *stallWatch
	meter     *attemptMeter
	blocks    []*draftBlock
	size      int
	callCount int
}

type draftBlock struct {
	block
	draftCall
	// summaryIndex is that of the latest of the block's Summaries.
	summaryIndex int
	// isFreeform says that arguments lacks freeformSuffix.
	isFreeform bool
}

func (d *draft) open(kind blockKind) *draftBlock {
	b := &draftBlock{Kind: kind}
	d.blocks = append(d.blocks, b)
	d.size += itemSize
	if kind == callBlock { // the other kinds may be announced before the prompt is read
		d.watch.sawToken()
		b.index = d.callCount
		d.callCount++
	}
	return b
}

// grow counts what the model has written towards [maxReply] and the attempt's cost.
func (d *draft) grow(bytes int) {
	d.meter.outputBytes.Add(int64(bytes))
	if d.size += bytes; bytes > 0 {
		d.watch.sawToken()
	}
}

func (d *draft) say(b *draftBlock, words string) {
	if words == "" {
		return
	}
	b.Bytes += len(words)
	d.grow(len(words))
	stream := event.StreamText
	if b.Kind == thoughtBlock {
		stream = event.StreamThought
	}
	d.tell(Progress{Stream: stream, Text: words})
}

// set replaces one of a block's strings, unless the new value is empty.
func (d *draft) set(target *string, value string) {
	value = cmp.Or(value, *target)
	d.size += len(value) - len(*target)
	*target = value
}

func (d *draft) addArguments(b *draftBlock, fragment string) {
	b.arguments = append(b.arguments, fragment...)
	d.grow(len(fragment))
	d.reportCall(b)
}

func (d *draft) reportCall(b *draftBlock) {
	if b.Kind == callBlock {
		b.reportProgress(b.index, d.tell)
	}
}

// replaceArguments prefers the whole to its fragments, if it is given.
func (d *draft) replaceArguments(b *draftBlock, whole string) {
	if whole != "" {
		d.clearArguments(b)
		d.addArguments(b, whole)
	}
}

func (d *draft) clearArguments(b *draftBlock) {
	d.grow(-len(b.arguments))
	b.arguments, b.scanner = b.arguments[:0], argumentScanner{path: b.scanner.path}
}

// reply returns the finished reply. stopped is how it ended, calls aside.
func (d *draft) reply(dialect string, stopped event.Finish) Reply {
	reply := Reply{Finish: stopped}
	var blocks []block
	for i, b := range d.blocks {
		// Plain text does not show truncation, so the last block of a stopped reply stays invalid JSON.
		if b.isFreeform && (stopped == event.FinishStop || i < len(d.blocks)-1) {
			b.arguments = append(b.arguments, freeformSuffix...)
		}
		if b.Kind == callBlock {
			reply.Calls = append(reply.Calls, b.finish(stopped != event.FinishStop))
		} else if b.Bytes == 0 && b.Seal == "" {
			continue
		}
		blocks = append(blocks, b.block)
	}
	if stopped == event.FinishStop && len(reply.Calls) > 0 {
		reply.Finish = event.FinishCalls
	}
	// A thought that the limit cut off has no seal, and would be refused.
	if n := len(blocks); n > 0 && blocks[n-1].isThought() && blocks[n-1].Seal == "" {
		blocks = blocks[:n-1]
	}
	reply.Echo = echoOf(dialect, blocks)
	return reply
}
