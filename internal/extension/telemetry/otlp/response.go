package otlp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"acpd/internal/secrets"
)

// failure is why a collector has not taken all of a request.
type failure struct {
	Problem
	// transient says that another try may succeed, after the wait if the collector named one.
	transient, unanswered bool
	wait                  time.Duration
}

const (
	checkHeaders = "check OTEL_EXPORTER_OTLP_HEADERS"
	checkAddress = "check the endpoint, and OTEL_EXPORTER_OTLP_PROTOCOL"
	checkLog     = "see the collector's log"
)

// failure makes a cause that may quote the collector safe to show.
func (c *client) failure(cause, remedy string) *failure {
	cause = secrets.NewRedactor(c.listCredentials()...).Redact(cause)
	words := strings.FieldsFunc(valid(cause), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return &failure{Problem: Problem{c.Address(), strings.TrimSuffix(fmt.Sprintf("%.300s", strings.Join(words, " ")), ":"), remedy}}
}

// listCredentials returns the parts of the endpoint and the headers that may be credentials.
func (c *client) listCredentials() []string {
	password, _ := c.endpoint.User.Password()
	found := []string{cmp.Or(password, c.endpoint.User.Username()), c.endpoint.RawQuery}
	for _, set := range []map[string][]string{c.headers, c.endpoint.Query()} {
		for _, values := range set {
			_, credential, _ := strings.Cut(values[0], " ") // after a scheme such as Bearer
			found = append(found, values[0], credential)
		}
	}
	const shortest = 4 // or else a tenant called 1 would garble every status
	return slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortest })
}

// answer is what a collector may say: an ExportTraceServiceResponse, or with an error a Status.
type answer struct {
	PartialSuccess struct {
		RejectedSpans json.Number
		ErrorMessage  string
	}
	Message string
}

func isJSON(h http.Header) bool { return strings.HasPrefix(h.Get("Content-Type"), "application/json") }

// accepted looks for a partial success, which must not be sent again.
func (c *client) accepted(header http.Header, body proto) *failure {
	rejected, why := body.get(1).number(1), string(body.get(1).get(2))
	if isJSON(header) {
		var a answer
		_ = json.Unmarshal(body, &a) // some say nothing
		rejected, _ = a.PartialSuccess.RejectedSpans.Int64()
		why = a.PartialSuccess.ErrorMessage
	} else if strings.HasPrefix(header.Get("Content-Type"), "text/html") {
		return c.failure("it answers with a web page", checkAddress)
	}
	switch {
	case rejected > 0:
		return c.failure(fmt.Sprintf("it rejected %d of the spans: %s", rejected, why), checkLog)
	case why != "":
		return c.failure("it warns: "+why, checkLog)
	}
	return nil
}

func (c *client) refused(response *http.Response, body proto) *failure {
	var a answer
	if isJSON(response.Header) {
		_ = json.Unmarshal(body, &a) // the status is enough
	} else if response.Header.Get("Content-Type") == "application/x-protobuf" {
		a.Message = string(body.get(2))
	}
	f := c.failure(fmt.Sprintf("HTTP %d %s: %s", response.StatusCode, http.StatusText(response.StatusCode), a.Message), checkLog)
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests || code >= http.StatusBadGateway && code <= http.StatusGatewayTimeout:
		f.transient, f.wait = true, retryAfter(response.Header.Get("Retry-After"))
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		f.Remedy = checkHeaders
	case code < http.StatusBadRequest || code == http.StatusNotFound || code == http.StatusMethodNotAllowed || code == http.StatusUnsupportedMediaType:
		f.Remedy = checkAddress
	}
	return f
}

func retryAfter(value string) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}
