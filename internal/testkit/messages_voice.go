package testkit

import (
	"cmp"
	"net/http"
)

// messagesVoice speaks Anthropic's dialect.
type messagesVoice struct{ model string }

func (v messagesVoice) begin() []object {
	message := object{"id": "msg_1", "type": "message", "role": "assistant", "model": v.model, "content": []object{}, "stop_reason": nil}
	return []object{{"type": "message_start", "message": message}, {"type": "ping"}}
}

func (messagesVoice) open(s speech) []object {
	blocks := [...]object{
		spoken:  {"type": "text", "text": ""},
		thought: {"type": "thinking", "thinking": "", "signature": ""},
		called:  {"type": "tool_use", "id": s.id, "name": s.tool, "input": object{}},
	}
	return []object{{"type": "content_block_start", "index": s.index, "content_block": blocks[s.kind]}}
}

func (messagesVoice) more(s speech, piece string) []object {
	deltas := [...]object{
		spoken:  {"type": "text_delta", "text": piece},
		thought: {"type": "thinking_delta", "thinking": piece},
		called:  {"type": "input_json_delta", "partial_json": piece},
	}
	return []object{{"type": "content_block_delta", "index": s.index, "delta": deltas[s.kind]}}
}

func (messagesVoice) close(s speech) (events []object) {
	if s.proof != "" {
		events = []object{{"type": "content_block_delta", "index": s.index, "delta": object{"type": "signature_delta", "signature": s.proof}}}
	}
	return append(events, object{"type": "content_block_stop", "index": s.index})
}

func (messagesVoice) end(reason string, u *usage) []object {
	reasons := map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
	last := object{"type": "message_delta", "delta": object{"stop_reason": cmp.Or(reasons[reason], reason)}}
	if u != nil {
		last["usage"] = object{"input_tokens": u.input - u.cached, "cache_read_input_tokens": u.cached, "output_tokens": u.output}
	}
	return []object{last, {"type": "message_stop"}}
}

func messagesError(status int, message string) object {
	types := map[int]string{
		http.StatusBadRequest: "invalid_request_error", http.StatusUnauthorized: "authentication_error",
		http.StatusForbidden: "permission_error", http.StatusNotFound: "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	}
	return object{"type": "error", "error": object{"type": cmp.Or(types[status], "api_error"), "message": message}}
}
