package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// post sends the payload to a hook's URL, whose answer is read like a command's.
func (s *session) post(ctx context.Context, sc scene, h hook, input []byte) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(input))
	if err != nil {
		return answer{}, withoutURL(err)
	}
	request.Close = true // so that no idle connection outlives the session
	request.Header.Set("Content-Type", "application/json")
	for name, value := range h.Headers {
		request.Header.Set(name, os.Expand(value, func(variable string) string { return s.allowedVariable(ctx, sc, h, variable) }))
	}
	// A redirect would take the payload and the headers to a place that nobody has trusted.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return answer{}, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return answer{hook: h, failure: fmt.Sprintf("answered with status %d", response.StatusCode), isIncomplete: true}, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxOutput))
	a, isJSON := h.decode(body)
	if !isJSON && len(bytes.TrimSpace(body)) > 0 {
		a.failure = "answered with something other than a JSON object"
	}
	return a, err
}

func (s *session) allowedVariable(ctx context.Context, sc scene, h hook, name string) string {
	if !slices.Contains(h.AllowedEnvVars, name) {
		return ""
	}
	for _, entry := range s.Shell.Variables(ctx, h.program(sc.RealDir)) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// withoutURL minds that a webhook's URL is often its secret.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
