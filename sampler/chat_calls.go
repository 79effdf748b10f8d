package sampler

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"acpd/event"
)

// itemSize is what a call or a reasoning detail counts towards [maxReply] for
// existing, so that their number is bounded too.
const itemSize = 1 << 10

// chatCalls assembles tool calls from their fragments. Neither ids nor indexes
// can be relied on alone: each may be absent, or the same for every call.
type chatCalls struct {
	drafts []*draftCall
	size   int
}

type draftCall struct {
	index               int
	id, name, signature string
	arguments           []byte
	scanner             argumentScanner
	reported            PartialCall
}

func (c *chatCalls) add(fragment chatCall, report func(Progress)) {
	id, name, arguments := string(fragment.ID), fragment.Function.Name, string(fragment.Function.Arguments)
	signature := fragment.ExtraContent.Google.ThoughtSignature

	call := c.addressee(fragment)
	if call != nil && call.isOverBy(name, arguments) {
		if id != "" && name == call.name && arguments == string(call.arguments) {
			return // the same call once more, which must not run twice
		}
		call = nil
	}
	if call == nil {
		call = &draftCall{index: len(c.drafts)}
		if fragment.Index != nil {
			call.index = *fragment.Index
		}
		c.drafts = append(c.drafts, call)
		c.size += itemSize
	}
	c.size -= call.size()
	// Only arguments come in pieces; the rest is at most repeated.
	call.id, call.name, call.signature = cmp.Or(call.id, id), cmp.Or(call.name, name), cmp.Or(signature, call.signature)
	call.arguments = append(call.arguments, arguments...)
	c.size += call.size()
	// An empty draft is dropped by finish, so the index of a call after one is not final.
	if i := slices.IndexFunc(c.drafts, func(d *draftCall) bool { return d == call || d.isEmpty() }); c.drafts[i] == call {
		call.reportProgress(i, report)
	}
}

func (d *draftCall) isEmpty() bool { return d.id == "" && d.name == "" && len(d.arguments) == 0 }

// addressee returns the latest call that a fragment's id and index allow, or nil.
func (c *chatCalls) addressee(fragment chatCall) *draftCall {
	id, name := string(fragment.ID), fragment.Function.Name
	for _, call := range slices.Backward(c.drafts) {
		indexFits := fragment.Index == nil || *fragment.Index == call.index
		lateID := call.id == "" && (call.name == "" || name == "")
		if indexFits && (id == "" || id == call.id || lateID) {
			return call
		}
	}
	// Bare arguments cannot open a call, whatever their index.
	if n := len(c.drafts); n > 0 && name == "" && fragment.Function.Arguments != "" && (id == "" || id == c.drafts[n-1].id) {
		return c.drafts[n-1]
	}
	return nil
}

// isOverBy says whether a fragment begins another call, though it is addressed to this one.
func (d *draftCall) isOverBy(name, arguments string) bool {
	if name == "" || d.name == "" {
		return false
	}
	return name != d.name || strings.HasPrefix(arguments, "{") && json.Valid(d.arguments)
}

func (d *draftCall) size() int { return len(d.id) + len(d.name) + len(d.signature) + len(d.arguments) }

// finish returns the call. If the reply hit its limit, empty arguments were cut, not left out.
func (d *draftCall) finish(limited bool) event.Call {
	call := event.Call{WireID: d.id, Name: d.name, Arguments: string(d.arguments), Cut: limited && !json.Valid(d.arguments)}
	if !limited && isBlank(call.Arguments) {
		call.Arguments = "{}"
	}
	return call
}

// finish returns the calls, and a signature for each if any has one.
func (c *chatCalls) finish(limited bool) (calls []event.Call, signatures []string) {
	signed := false
	for _, d := range c.drafts {
		if d.isEmpty() {
			continue
		}
		calls, signatures = append(calls, d.finish(limited)), append(signatures, d.signature)
		signed = signed || d.signature != ""
	}
	if !signed {
		return calls, nil
	}
	return calls, signatures
}
