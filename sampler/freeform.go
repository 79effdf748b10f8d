package sampler

import "encoding/json/jsontext"

// OpenAI's models are trained to write apply_patch as a custom tool, whose
// input is plain text. Outside this package it remains a call with the
// arguments {"input": TEXT}, so a history suits every model.

const freeformPrefix, freeformSuffix = `{"input":"`, `"}`

// usesFreeformPatch reports whether apply_patch is sent as a custom tool.
func (r Request) usesFreeformPatch(p profile) bool {
	return p.gptOptions && IsGPT5OrLater(r.Route.Model) && !r.omits(toFreeformTools)
}

// addFreeformInput appends text to the JSON string in the call's arguments, which stays unterminated.
func (d *draft) addFreeformInput(b *draftBlock, text string) {
	if b.isFreeform = true; len(b.arguments) == 0 {
		d.addArguments(b, freeformPrefix)
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // it replaces invalid UTF-8
	d.addArguments(b, string(quoted[1:len(quoted)-1]))
}

// replaceFreeformInput replaces the streamed fragments by completeInput, unless it is empty.
func (d *draft) replaceFreeformInput(b *draftBlock, completeInput string) {
	if completeInput != "" {
		d.clearArguments(b)
	}
	d.addFreeformInput(b, completeInput)
}

// extractFreeformInput returns the "input" member of a call's arguments, or "".
func extractFreeformInput(arguments string) string {
	members, _ := parseObject([]byte(arguments))
	return field[string](members, "input")
}
