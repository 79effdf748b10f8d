package sampler

import (
	"cmp"
	"encoding/json"
	"strings"
)

// chatReasoning collects a reply's reasoning, in whichever form it comes.
type chatReasoning struct {
	field   thoughtField
	thought strings.Builder
	details []*draftDetail
	// announced says that reasoning_content came, if only empty.
	announced bool
	// partsSignature is that of Mistral's thinking parts.
	partsSignature string
	size           int
}

// reasoningDetail is an entry of OpenRouter's reasoning_details: a block of
// the upstream model's reasoning, which may be signed or encrypted.
type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// readable returns the field in which this type of detail has its words.
func (d *reasoningDetail) readable() *string {
	if d.Type == "reasoning.summary" {
		return &d.Summary
	}
	return &d.Text
}

// draftDetail is a detail whose words are still arriving.
type draftDetail struct {
	reasoningDetail
	words []byte
}

// addDelta returns the thought in a delta's reasoning fields. Providers that
// fill several of them put the same words in each, so only one is taken.
func (r *chatReasoning) addDelta(delta chatDelta) string {
	var detailed strings.Builder
	for _, fragment := range delta.ReasoningDetails {
		detailed.WriteString(*fragment.readable())
		r.addDetail(fragment)
	}
	r.announced = r.announced || delta.ReasoningContent != nil
	switch {
	case delta.ReasoningContent != nil && *delta.ReasoningContent != "":
		return r.add(inReasoningContent, *delta.ReasoningContent)
	case delta.Reasoning != "":
		return r.add(inReasoning, delta.Reasoning)
	case detailed.Len() > 0 && (r.field == "" || r.field == inDetails):
		return r.add(inDetails, detailed.String())
	}
	return ""
}

// add records a piece of thought, and returns it.
func (r *chatReasoning) add(field thoughtField, text string) string {
	r.field = cmp.Or(r.field, field)
	r.thought.WriteString(text)
	r.size += len(text)
	return text
}

func (r *chatReasoning) signParts(signature string) {
	r.size += len(signature) - len(r.partsSignature)
	r.field, r.partsSignature = cmp.Or(r.field, inParts), signature
}

func (r *chatReasoning) addDetail(fragment reasoningDetail) {
	words := *fragment.readable()
	*fragment.readable() = ""
	r.size += len(words) + len(fragment.Data) + len(fragment.Signature)
	if n := len(r.details); n > 0 && r.details[n-1].continuesWith(fragment, words) {
		last := r.details[n-1]
		last.words = append(last.words, words...)
		last.ID, last.Format = cmp.Or(last.ID, fragment.ID), cmp.Or(last.Format, fragment.Format)
		last.Signature = cmp.Or(fragment.Signature, last.Signature)
		return
	}
	r.details = append(r.details, &draftDetail{fragment, []byte(words)})
	r.size += itemSize + len(fragment.Type) + len(fragment.ID) + len(fragment.Format)
}

// continuesWith says whether a fragment belongs to this block. Encrypted
// blocks come whole, and a signature seals the words before it.
func (d *draftDetail) continuesWith(fragment reasoningDetail, words string) bool {
	sameIndex := d.Index == nil || fragment.Index == nil || *d.Index == *fragment.Index
	sameID := d.ID == "" || fragment.ID == "" || d.ID == fragment.ID
	sealed := d.Signature != "" && fragment.Signature != d.Signature && (words != "" || fragment.Signature != "")
	return d.Type == fragment.Type && sameIndex && sameID && !sealed && d.Data == "" && fragment.Data == ""
}

// echo returns what must be kept to send the reasoning back, or nil.
func (r *chatReasoning) echo(signatures []string) json.RawMessage {
	e := chatEcho{Field: r.field, Signatures: signatures, PartsSignature: r.partsSignature}
	if e.Field == "" && r.announced {
		e.Field = inReasoningContent
	}
	var allWords []byte
	for _, d := range r.details {
		allWords = append(allWords, d.words...)
	}
	if len(allWords) > 0 {
		e.Field = inDetails
	}
	sameAsThought := string(allWords) == r.thought.String()
	for _, d := range r.details {
		kept := echoedDetail{reasoningDetail: d.reasoningDetail}
		if sameAsThought {
			kept.ThoughtBytes = len(d.words)
		} else {
			*kept.readable() = string(d.words)
		}
		e.Details = append(e.Details, kept)
	}
	if e.Field == "" && e.Details == nil && e.Signatures == nil {
		return nil
	}
	return raw(e)
}
