package sampler

import (
	"slices"

	"acpd/event"
)

// responsesRequest asks the provider to store nothing: the transcript is the
// only copy, so reasoning comes back encrypted and no item is named by its id.
type responsesRequest struct {
	Model           string          `json:"model"`
	Stream          bool            `json:"stream"`
	Store           bool            `json:"store"`
	Include         []string        `json:"include,omitempty"`
	MaxOutputTokens int             `json:"max_output_tokens,omitempty"`
	Reasoning       reasoningOption `json:"reasoning,omitzero"`
	Text            struct {
		Verbosity string `json:"verbosity"`
	} `json:"text,omitzero"`
	PromptCacheKey string          `json:"prompt_cache_key,omitempty"`
	Instructions   string          `json:"instructions,omitempty"`
	Tools          []responsesTool `json:"tools,omitempty"`
	Input          []inputItem     `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is on unless it is sent, and would make every parameter required.
	// A custom tool has no such field.
	Strict *bool `json:"strict,omitempty"`
}

// inputItem is a message, a thought, a call or a result.
type inputItem struct {
	Type  string `json:"type"`
	Role  Role   `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Content and Output are each a string or an []itemPart; see [chatMessage].
	Content          any        `json:"content,omitempty"`
	Summary          []itemPart `json:"summary,omitzero"`
	EncryptedContent string     `json:"encrypted_content,omitempty"`
	CallID           string     `json:"call_id,omitempty"`
	Name             string     `json:"name,omitempty"`
	Arguments        string     `json:"arguments,omitempty"`
	Input            *string    `json:"input,omitempty"`
	Output           any        `json:"output,omitempty"`
}

// itemPart is one part of an item's content, in either direction.
type itemPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func encodeResponses(request Request, p profile) ([]byte, error) {
	const leastLimit = 16
	route := request.Route
	body := responsesRequest{
		Model:        route.Model,
		Stream:       true,
		Reasoning:    reasoningOption{Effort: request.effort(p.levels)},
		Instructions: request.System,
		Input:        inputItems(request, p),
	}
	if p.gptOptions && IsGPT5OrLater(route.Model) {
		body.setGPTDefaults(request, p)
	}
	if limit := request.outputLimit(); limit > 0 {
		body.MaxOutputTokens = max(limit, leastLimit)
	}
	if route.mayReason() {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if p.effort == effortWithSwitch && request.ThoughtLevel == noThought && route.mayReason() {
		body.Reasoning.Effort = noThought
	}
	reasons := body.Reasoning.Effort != "" || len(route.ThoughtLevels) > 0
	if p.summaries && reasons && body.Reasoning.Effort != noThought && !request.omits(toSummaries) {
		body.Reasoning.Summary = "auto"
	}
	body.PromptCacheKey = request.formatCacheKey(p)
	for _, spec := range request.Tools {
		tool := responsesTool{Type: "function", function: functionOf(spec, p), Strict: new(false)}
		if spec.Name == patchTool && request.usesFreeformPatch(p) {
			tool = responsesTool{Type: "custom", Name: spec.Name, Description: spec.Description}
		}
		body.Tools = append(body.Tools, tool)
	}
	return marshal(body)
}

// setGPTDefaults asks for concise text, and sets an effort: some models do not reason without one.
func (r *responsesRequest) setGPTDefaults(request Request, p profile) {
	if !request.omits(toVerbosity) {
		r.Text.Verbosity = "low"
	}
	if request.ThoughtLevel == "" && !request.omits(toDefaultThinking) {
		request.ThoughtLevel = "medium"
		r.Reasoning.Effort = request.effort(p.levels)
	}
}

// convertPatchItems turns the calls of apply_patch in items, and their results, into those of a custom tool.
func convertPatchItems(items []inputItem) {
	patchCalls := map[string]bool{}
	for i, item := range items {
		if item.Type == "function_call" && item.Name == patchTool {
			patchCalls[item.CallID] = true
			items[i] = inputItem{Type: "custom_tool_call", CallID: item.CallID, Name: item.Name, Input: new(extractFreeformInput(item.Arguments))}
		} else if item.Type == "function_call_output" && patchCalls[item.CallID] {
			items[i].Type = "custom_tool_call_output"
		}
	}
}

func inputItems(request Request, p profile) []inputItem {
	history := portableHistory(request, p.callIDs)
	if !p.resultImages {
		history = imagesAfterResults(history)
	}
	items := make([]inputItem, 0, len(history))
	for _, m := range history {
		switch m.Role {
		case User:
			items = append(items, inputItem{Type: "message", Role: User, Content: inputContent(m.Content)})
		case Assistant:
			items = append(items, assistantItems(m, p)...)
		case Tool:
			items = append(items, inputItem{Type: "function_call_output", CallID: m.Answers, Output: inputContent(m.Content)})
		}
	}
	if request.usesFreeformPatch(p) {
		convertPatchItems(items)
	}
	return items
}

func inputContent(content []event.Content) any {
	if !slices.ContainsFunc(content, isImage) {
		return event.PlainText(content)
	}
	var parts []itemPart
	for _, c := range content {
		if isImage(c) {
			parts = append(parts, itemPart{Type: "input_image", ImageURL: dataURL(c), Detail: "auto"})
		} else if c.Data.Value != "" {
			parts = append(parts, itemPart{Type: "input_text", Text: c.Data.Value})
		}
	}
	return parts
}

func assistantItems(m Message, p profile) []inputItem {
	var items []inputItem
	blocks := blocksOf(m, Responses)
	if p.needsThought && len(m.Calls) > 0 && !slices.ContainsFunc(blocks, block.isThought) {
		blocks = slices.Insert(blocks, 0, block{Kind: thoughtBlock, words: " "})
	}
	for _, b := range blocks {
		switch b.Kind {
		case textBlock:
			items = append(items, inputItem{Type: "message", Role: Assistant, Phase: b.Phase, Content: b.words})
		case callBlock:
			items = append(items, inputItem{Type: "function_call", CallID: b.call.WireID, Name: b.call.Name, Arguments: b.call.Arguments})
		case thoughtBlock, redactedBlock:
			// A summary alone is refused, since it is not the thought.
			if item := reasoningItem(b); item.EncryptedContent != "" || item.Content != nil {
				items = append(items, item)
			}
		}
	}
	return items
}

func reasoningItem(b block) inputItem {
	item := inputItem{Type: "reasoning", Summary: []itemPart{}, EncryptedContent: b.Seal}
	if b.Summaries == nil && b.words != "" { // an open model shows its whole thought
		item.Content = []itemPart{{Type: "reasoning_text", Text: b.words}}
	}
	rest := b.words
	for _, n := range b.Summaries {
		var summary string
		if summary, rest, _ = take(rest, n); summary != "" {
			item.Summary = append(item.Summary, itemPart{Type: "summary_text", Text: summary})
		}
	}
	return item
}
