package sampler

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// rejection is the error for a response whose status is not 200.
func rejection(status int, body []byte) *Error {
	f := readFault(body)
	e := f.classify(status).saying(f.message)
	e.Status = status
	e.what = strings.TrimSpace(fmt.Sprintf("the provider answered %d %s", status, http.StatusText(status)))
	return e
}

// inReply is the error for a fault inside a response whose status is 200.
func (f fault) inReply() *Error {
	e := f.classify(f.status).saying(f.message)
	e.Status = http.StatusOK
	e.what = "the provider reported an error"
	return e
}

// classify picks a class and a remedy. Words count above the status, which may
// be 0: few providers set a code, and many pick a status that misleads.
func (f fault) classify(status int) *Error {
	text := strings.ToLower(f.message + f.labels)
	says := func(signs ...string) bool { return containsAny(text, signs...) }
	hasLabel := func(signs ...string) bool { return containsAny(strings.ToLower(f.labels), signs...) }
	is := func(statuses ...int) bool { return slices.Contains(statuses, status) }

	if failure := f.classifyQuota(status, text); failure != nil {
		return failure
	}
	switch {
	// A code counts with any status, since a block may come as a 429 or a 500.
	case hasLabel("bio_policy", "cyber_policy", "policy_violation", "inference_hook_denied"),
		hasLabel("content_filter") && !hasLabel("content_filter_error"): // which says that the filter is unavailable
		return newSafetyBlock()

	// Before overflow, since a rate limit also speaks of too many tokens.
	case is(http.StatusTooManyRequests), is(0) && says("rate_limit"):
		return f.newTransientError()

	case is(http.StatusRequestEntityTooLarge), says(
		"context_length_exceeded", "exceed_context_size", "context_window_exceeded",
		"maximum context length", "maximum prompt length", "greater than the context length",
		"prompt is too long", "prompt too long", "input is too long",
		"exceeds the context window", "exceeds the maximum number of tokens", "exceeds the available context",
		"reduce the length of the messages", "context size has been exceeded", "increasing context size",
		"too_many_prompt_tokens", "request_too_large", "exceed context limit", "maximum model length", "max context length",
		"exceeded model token limit", "exceeds the context length", "context length of only", "context length exceeded",
		"tokens exceed the configured limit", "the model's context length", "longer than the context length"):
		return &Error{Class: ClassOverflow, Window: f.statedWindow(), remedy: "pick a model with a larger context window, or send less at once"}

	case status < http.StatusInternalServerError && says(
		"invalid `signature`", "invalid signature in thinking", "invalid `data` in `redacted_thinking`", "blocks in the latest assistant message cannot be modified",
		"invalid_encrypted_content", "decrypt the provided encrypted_content", "corrupted thought signature", "thought signature is not valid"):
		return &Error{Class: ClassFatal, objection: toSeals, remedy: "pick another model, or start a new session"}

	case says("tools with reasoning_effort are not supported"):
		return &Error{Class: ClassFatal, isInputUnrelated: true, remedy: `set dialect = "responses" on the connection`}

	case says("verified to generate reasoning summaries"):
		return &Error{Class: ClassFatal, objection: toSummaries, remedy: "verify the organisation, or pick another model"}

	case is(0, http.StatusBadRequest, http.StatusForbidden) && says("moderation", "flagged", "content_filter", "content_policy", "cyber_policy") && !hasLabel("content_filter_error"):
		return newSafetyBlock()

	// The key is valid, so another login would not help.
	case is(0, http.StatusForbidden) && !says("expired", "revoked") && (hasLabel("permission_error", "model_not_found", "data_residency_mismatch") ||
		is(http.StatusForbidden) && says("region", "country", "access grant", "request not allowed", "access to model")):
		return &Error{Class: ClassFatal, isInputUnrelated: true, remedy: "check the account's access to the model and its region, or pick another model"}

	case is(http.StatusUnauthorized, http.StatusForbidden), says(
		"invalid_api_key", "authentication_error", "incorrect api key", "invalid api key",
		"api key not valid", "pass a valid api key", "api key expired"):
		return &Error{Class: ClassAuth}

	// The model's own slip, which another try may not repeat.
	case says("tool_use_failed", "output_parse_failed", "error parsing tool call", "failed to parse tool call"):
		return &Error{Class: ClassRetry, attempts: fewAttempts, remedy: "ask again, or pick another model"}

	// llama.cpp reports how it was started as a 500.
	case says("--jinja", "mmproj"):
		return &Error{Class: ClassFatal, remedy: "restart the server with what it asks for"}

	// It does so too for a request that its chat template or its grammar cannot take.
	case says("jinja exception", "roles must alternate", "json_schema and grammar"):
		return &Error{Class: ClassFatal, remedy: "check the server's chat template and the connection's settings"}

	case is(http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented):
		return &Error{Class: ClassFatal, remedy: checkAddress}

	case is(0) && (says("invalid_", "not_found") || hasLabel("image_", "unsupported_")):
		return f.newInvalidRequestError()

	case is(0, http.StatusRequestTimeout, http.StatusConflict), status >= http.StatusInternalServerError:
		return f.newTransientError()
	}
	return f.newInvalidRequestError()
}

// classifyQuota returns the error for a limit that no retry can pass, or nil. text is the fault in lower case.
func (f fault) classifyQuota(status int, text string) *Error {
	failure := &Error{Class: ClassFatal, isInputUnrelated: true}
	switch {
	case status == http.StatusPaymentRequired, containsAny(text, "insufficient_quota", "insufficient balance", "credit balance is too low",
		"billing_error", "billing_hard_limit", "specified api usage limits", "spending limit", "doesn't have any credits",
		"credit_balance_exhausted", "spend_limit_exceeded", "spend_limit_reached", "usage_not_included", "usage_limit_reached"):
		failure.remedy = "add credit to the account, or pick another model"
		failure.affordableOutput = findNumber(text, `can only afford (\d+)`)
	case regexp.MustCompile(`quota.*\blimit: 0(?:$|[^.\d]|\.\D|\.$)`).MatchString(text):
		failure.remedy = "this key has no quota for the model; enable billing, or pick a Flash model such as gemini-flash-latest"
	case strings.Contains(f.labels, "PerDay"):
		failure.remedy = "the daily quota is exhausted; try again tomorrow, or pick another model"
	case strings.Contains(text, "request too large") && strings.Contains(text, "tokens per min"):
		failure.remedy = "one request exceeds the account's tokens per minute; run /compact, raise that limit, or pick another model"
		if limit := findNumber(text, `limit:? (\d+)`); limit > 0 {
			failure.excessTokens = findNumber(text, `requested:? (\d+)`) - limit
		}
	default:
		return nil
	}
	return failure
}

func newSafetyBlock() *Error {
	return &Error{Class: ClassFatal, IsSafetyBlock: true, remedy: "reword the request, or pick another model"}
}

func (f fault) newInvalidRequestError() *Error {
	text := strings.ToLower(f.parameter + " " + f.message)
	return &Error{
		Class:           ClassFatal,
		objection:       findRejectedFields(text),
		supportedLevels: findSupportedLevels(text),
		remedy:          "check the model's name and the connection's settings",
	}
}

// newTransientError takes its wait from a field of the body, or else from the message.
func (f fault) newTransientError() *Error {
	failure := &Error{Class: ClassRetry, attempts: manyAttempts, retryAfter: f.retryDelay, remedy: tryLater}
	const pattern = `(?:try again|retry) (?:in|after) ?((?:\d+(?:\.\d+)? ?(?:ms|h|m|s))+)`
	if found := regexp.MustCompile(pattern).FindStringSubmatch(strings.ReplaceAll(strings.ToLower(f.message), "millis", "ms")); found != nil && f.retryDelay == 0 {
		failure.retryAfter, _ = time.ParseDuration(strings.ReplaceAll(found[1], " ", "")) // 0 on overflow
	}
	return failure
}

func containsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// findNumber returns the integer that the first group of pattern matches in text, or 0.
func findNumber(text, pattern string) int {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	number, err := strconv.Atoi(strings.ReplaceAll(found[1], ",", ""))
	if err != nil {
		return 0
	}
	return number
}

// statedWindow returns the limit that an overflow names, or 0. Its other
// figures are the size of the request, or by how much it was too large.
func (f fault) statedWindow() int {
	if f.window > 0 {
		return f.window
	}
	const number = `(\d+(?:,\d{3})*)`
	for _, phrase := range []string{
		`maximum (?:context|prompt|model) length (?:is|of) (?:only )?` + number,
		`context (?:length|window|size|limit) (?:is|of) (?:only )?` + number,
		`(?:context size|context length|tokens allowed) \(` + number,
		`n_ctx\W+` + number,
		`\d(?: tokens)? > ` + number,
		number + ` maximum context length`,
		`(?:configured limit of|max size:) ` + number,
	} {
		if window := findNumber(f.message, `(?i)`+phrase); window > 0 {
			return window
		}
	}
	return 0
}
