package sampler

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"time"
)

// fault is an error as a provider reported it.
type fault struct {
	message string
	// labels are its codes and types, joined by spaces.
	labels string
	// status is the HTTP status that the body claims, or 0.
	status int
	// window is the context size that the body gives as a field, or 0.
	window int
	// parameter is the request field that the body blames, if any.
	parameter string
	// retryDelay is the wait that the body gives as a field, or 0.
	retryDelay time.Duration
}

// faultDetail is Anthropic's "details" object, or an element of Google's "details" array.
type faultDetail struct {
	ErrorCode  string `json:"error_code"`
	RetryDelay string `json:"retryDelay"`
	Violations []struct {
		QuotaID string `json:"quotaId"`
	} `json:"violations"`
}

// faultBody is the union of the shapes that providers give their errors.
// Error, Message and Detail each may be a string, or a further body.
type faultBody struct {
	Error     json.RawMessage `json:"error"`
	Message   json.RawMessage `json:"message"`
	Detail    json.RawMessage `json:"detail"`
	Details   json.RawMessage `json:"details"`
	Parameter looseString     `json:"param"`
	// Location is the path of the field that a validation error is about.
	Location   json.RawMessage `json:"loc"`
	Msg        looseString     `json:"msg"`
	Type       looseString     `json:"type"`
	Code       looseString     `json:"code"`
	StatusCode looseString     `json:"status_code"`
	Window     looseString     `json:"n_ctx"`
	// Metadata.Raw is the upstream's error, where a router's own says little.
	Metadata struct {
		Raw looseString `json:"raw"`
	} `json:"metadata"`
}

// parseFault reads an error in JSON, and says whether it held a message.
func parseFault(data []byte) (fault, bool) {
	const maxDepth = 6
	var f fault
	f.read(data, maxDepth)
	return f, f.message != ""
}

// readFault is [parseFault] for data that is known to be an error, in whatever form.
func readFault(data []byte) fault {
	f, ok := parseFault(data)
	if ok {
		return f
	}
	data = bytes.TrimSpace(data)
	if !bytes.HasPrefix(data, []byte("<")) {
		f.message = string(data)
	} else if title := regexp.MustCompile(`(?is)<title>(.*?)</title>`).FindSubmatch(data); title != nil {
		f.message = string(title[1]) // all that a gateway's page has to say
	}
	return f
}

// read keeps the first message that it finds, and all the labels.
func (f *fault) read(data json.RawMessage, depth int) {
	var (
		text string
		list []json.RawMessage
		body faultBody
	)
	switch {
	case depth == 0:
	case json.Unmarshal(data, &text) == nil:
		f.message = cmp.Or(f.message, text)
	case json.Unmarshal(data, &list) == nil && len(list) > 0:
		f.read(list[0], depth-1)
	case json.Unmarshal(data, &body) == nil:
		// Message goes first: beside it, a string in Error is only the status's name.
		for _, inner := range []json.RawMessage{body.Message, body.Error, body.Detail} {
			f.read(inner, depth-1)
		}
		f.message = cmp.Or(f.message, string(body.Msg))
		if body.Location != nil {
			f.parameter = cmp.Or(f.parameter, string(body.Location))
		}
		if body.Metadata.Raw != "" {
			f.message += ": " + string(body.Metadata.Raw)
		}
		f.labels += " " + string(body.Type) + " " + string(body.Code)
		f.parameter = cmp.Or(f.parameter, string(body.Parameter))
		f.readDetails(body.Details)
		if window, err := strconv.Atoi(string(body.Window)); err == nil {
			f.window = window
		}
		if status, _ := strconv.Atoi(string(cmp.Or(body.StatusCode, body.Code))); status >= 400 && status < 600 {
			f.status = cmp.Or(f.status, status)
		}
	}
}

func (f *fault) readDetails(data json.RawMessage) {
	details := make([]faultDetail, 1)
	if data.Kind() == '[' {
		_ = json.Unmarshal(data, &details) // details of other shapes stay empty
	} else {
		_ = json.Unmarshal(data, &details[0])
	}
	for _, detail := range details {
		f.labels += " " + detail.ErrorCode
		for _, violation := range detail.Violations {
			f.labels += " " + violation.QuotaID
		}
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			f.retryDelay = max(f.retryDelay, delay)
		}
	}
}

// looseString is a string that some providers send as a number or an object,
// in which case it holds that JSON.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = looseString(data)
	return nil
}
