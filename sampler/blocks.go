package sampler

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"acpd/event"
)

// block is a part of a reply in Responses or Messages, whose providers want
// the parts back in their order. A list of blocks is those dialects' echo, so
// it is stored in transcripts. The words are stored apart, and only measured here.
type block struct {
	Kind blockKind `json:"kind"`
	// Bytes is how much of the message's text, or of its thought, is this block's.
	Bytes int `json:"bytes,omitempty"`
	// Summaries divides a thought that is only a summary into its parts, by their bytes.
	Summaries []int `json:"summaries,omitempty"`
	// Seal is a thought's signature, or its encrypted form.
	Seal string `json:"seal,omitempty"`
	// Phase tells commentary from a final answer.
	Phase string `json:"phase,omitempty"`

	words string
	call  event.Call
}

type blockKind string

const (
	textBlock     blockKind = "text"
	callBlock     blockKind = "call"
	thoughtBlock  blockKind = "thought"
	redactedBlock blockKind = "redacted" // a thought that is nothing but its seal
)

func (b block) isThought() bool { return b.Kind == thoughtBlock || b.Kind == redactedBlock }

type blocksEcho struct {
	Dialect string  `json:"dialect"`
	Blocks  []block `json:"blocks"`
}

// echoOf returns nil where [blocksOf] would arrive at the same blocks without one.
func echoOf(dialect string, blocks []block) json.RawMessage {
	for i, b := range blocks {
		if b.isThought() || b.Phase != "" || b.Kind == textBlock && i > 0 {
			return raw(blocksEcho{dialect, blocks})
		}
	}
	return nil
}

// blocksOf returns an assistant's message as blocks with their words and calls.
// The message has the last word: its text may have been mended or shortened
// since. Blank text is left out, and so is a thought that nothing follows.
func blocksOf(m Message, dialect string) []block {
	var echo blocksEcho
	if json.Unmarshal(m.Echo, &echo) != nil || echo.Dialect != dialect {
		echo.Blocks = nil
	}
	blocks, text, calls := echo.Blocks, event.PlainText(m.Content), m.Calls
	if !deal(blocks, thoughtBlock, m.Thought) { // a seal over other words is refused
		blocks = slices.DeleteFunc(blocks, block.isThought)
	}
	if !deal(blocks, textBlock, text) {
		whole := block{Kind: textBlock, words: text}
		for _, b := range blocks {
			whole.Phase = cmp.Or(b.Phase, whole.Phase)
		}
		blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.Kind == textBlock })
		at := 0
		for at < len(blocks) && blocks[at].isThought() {
			at++
		}
		blocks = slices.Insert(blocks, at, whole)
	}
	var kept []block
	for _, b := range blocks {
		switch {
		case b.Kind == callBlock && len(calls) > 0:
			b.call, calls = calls[0], calls[1:]
			kept = append(kept, b)
		case b.isThought(), b.Kind == textBlock && !isBlank(b.words):
			kept = append(kept, b)
		}
	}
	for _, call := range calls {
		kept = append(kept, block{Kind: callBlock, call: call})
	}
	for len(kept) > 0 && kept[len(kept)-1].isThought() {
		kept = kept[:len(kept)-1]
	}
	return kept
}

// deal shares words out among the blocks of a kind, and says whether they fitted.
func deal(blocks []block, kind blockKind, words string) (fitted bool) {
	for i := range blocks {
		if b := &blocks[i]; b.Kind == kind {
			if b.words, words, fitted = take(words, b.Bytes); !fitted {
				return false
			}
		}
	}
	return words == ""
}

// take cuts text after n bytes, if that is between its characters.
func take(text string, n int) (head, rest string, ok bool) {
	if n < 0 || n > len(text) || n < len(text) && !utf8.RuneStart(text[n]) {
		return "", text, false
	}
	return text[:n], text[n:], true
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
