package sampler

import "encoding/json"

// responsesEvent is one event of a Responses stream. Its type says which fields it has.
type responsesEvent struct {
	Type string `json:"type"`
	// Servers name the item that an event is about by either of these, or by neither.
	OutputIndex *int   `json:"output_index"`
	ItemID      string `json:"item_id"`

	SummaryIndex int         `json:"summary_index"`
	Delta        looseString `json:"delta"`
	Arguments    looseString `json:"arguments"`
	Input        looseString `json:"input"`
	// Item is decoded once its type is known to be one of ours.
	Item     json.RawMessage `json:"item"`
	Response responseOutcome `json:"response"`
	Error    looseString     `json:"error"`
}

type responseOutcome struct {
	Status     string      `json:"status"`
	Error      looseString `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Output []json.RawMessage `json:"output"`
	Usage  openAIUsage       `json:"usage"`
}

type outputItem struct {
	Type             string      `json:"type"`
	ID               string      `json:"id"`
	Phase            string      `json:"phase"`
	Content          []itemPart  `json:"content"`
	Summary          []itemPart  `json:"summary"`
	EncryptedContent string      `json:"encrypted_content"`
	CallID           looseString `json:"call_id"`
	Name             string      `json:"name"`
	Arguments        looseString `json:"arguments"`
	Input            looseString `json:"input"`
}

// parseItem returns no kind for an item that is not ours, such as the work of a provider's own tool.
func parseItem(data json.RawMessage) (outputItem, blockKind, *Error) {
	var item outputItem
	err := json.Unmarshal(data, &item) // sets Type, even if other fields have other shapes
	var kind blockKind
	switch item.Type {
	case "message":
		kind = textBlock
	case "reasoning":
		kind = thoughtBlock
	case "function_call", "custom_tool_call":
		kind = callBlock
	default:
		return item, "", nil
	}
	if err != nil {
		return item, "", unreadable(Responses, err)
	}
	return item, kind, nil
}
