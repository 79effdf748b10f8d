package testkit

import (
	"cmp"
	"fmt"
	"maps"
)

// responsesVoice speaks OpenAI's newer dialect.
type responsesVoice struct {
	model  string
	output []object
}

func (v *responsesVoice) response(status string) object {
	return object{"id": "resp_1", "object": "response", "model": v.model, "status": status, "output": append([]object{}, v.output...)}
}

func (v *responsesVoice) begin() []object {
	return []object{{"type": "response.created", "response": v.response("in_progress")}}
}

func (*responsesVoice) open(s speech) []object {
	items := [...]object{
		spoken: {"type": "message", "role": "assistant", "content": []object{}},
		// OpenAI too sends content here that it would not take back.
		thought: {"type": "reasoning", "summary": []object{}, "encrypted_content": "unfinished"},
		called:  {"type": "function_call", "call_id": s.id, "name": s.tool, "arguments": ""},
	}
	if s.isCustom {
		items[called] = object{"type": "custom_tool_call", "call_id": s.id, "name": s.tool, "input": ""}
	}
	events := []object{itemEvent("added", s, items[s.kind])}
	switch s.kind {
	case spoken:
		events = append(events, partEvent("response.content_part.added", s, object{"part": object{"type": "output_text", "text": ""}}))
	case thought:
		events = append(events, partEvent("response.reasoning_summary_part.added", s, object{"part": object{"type": "summary_text", "text": ""}}))
	}
	return events
}

func (*responsesVoice) more(s speech, piece string) []object {
	streams := [...]string{spoken: "output_text", thought: "reasoning_summary_text", called: "function_call_arguments"}
	if s.isCustom {
		streams[called] = "custom_tool_call_input"
	}
	return []object{partEvent("response."+streams[s.kind]+".delta", s, object{"delta": piece})}
}

func (v *responsesVoice) close(s speech) []object {
	items := [...]object{
		spoken:  {"type": "message", "status": "completed", "role": "assistant", "content": []object{{"type": "output_text", "text": s.text}}},
		thought: {"type": "reasoning", "summary": []object{{"type": "summary_text", "text": s.text}}},
		called:  {"type": "function_call", "status": "completed", "call_id": s.id, "name": s.tool, "arguments": s.text},
	}
	if s.isCustom {
		items[called] = object{"type": "custom_tool_call", "call_id": s.id, "name": s.tool, "input": s.text}
	}
	if s.proof != "" {
		items[s.kind]["encrypted_content"] = s.proof
	}
	if s.cut {
		items[s.kind]["status"] = "incomplete"
	}
	v.output = append(v.output, items[s.kind])
	return []object{itemEvent("done", s, items[s.kind])}
}

func (v *responsesVoice) end(reason string, u *usage) []object {
	response := v.response("completed")
	if reason != "stop" && reason != "tool_calls" {
		response = v.response("incomplete")
		response["incomplete_details"] = object{"reason": cmp.Or(map[string]string{"length": "max_output_tokens"}[reason], reason)}
	}
	if u != nil {
		response["usage"] = object{"input_tokens": u.input, "output_tokens": u.output, "input_tokens_details": object{"cached_tokens": u.cached}}
	}
	return []object{{"type": fmt.Sprint("response.", response["status"]), "response": response}}
}

func itemID(s speech) string { return fmt.Sprint("item_", s.index) }

func itemEvent(stage string, s speech, item object) object {
	item["id"] = itemID(s)
	return object{"type": "response.output_item." + stage, "output_index": s.index, "item": item}
}

func partEvent(name string, s speech, fields object) object {
	event := object{"type": name, "item_id": itemID(s), "output_index": s.index}
	if key := [...]string{spoken: "content_index", thought: "summary_index", called: ""}[s.kind]; key != "" {
		event[key] = 0
	}
	maps.Copy(event, fields)
	return event
}
