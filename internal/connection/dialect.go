package connection

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"acpd/sampler"
)

// responsesCheck is a server's answer to whether it has the Responses API for one model.
type responsesCheck struct {
	isServed  bool
	expiresAt time.Time
}

// selectDialect returns the dialect for route.Model. Over chat, current GPT models
// reject tools and Grok loses its reasoning, so at a custom base URL these
// use Responses if the server is known to have it, unless the user has set the dialect.
func (l *link) selectDialect(ctx context.Context, route sampler.Route) string {
	prefersResponses := l.Provider == "xai" || (l.Provider == "openai" || l.Provider == "") && sampler.IsGPT5OrLater(route.Model)
	switch {
	case l.HasExplicitDialect || !l.Elsewhere || !prefersResponses:
		return l.Dialect
	case l.manager.isScratch || l.servesResponses(ctx, route):
		return sampler.Responses
	}
	return sampler.Chat
}

// servesResponses posts a request whose input has an invalid type, which costs no tokens.
// A server with the endpoint rejects that field. Gateways without it answer in many ways, so nothing else counts.
func (l *link) servesResponses(ctx context.Context, route sampler.Route) bool {
	l.mu.Lock()
	last := l.responsesChecks[route.Model]
	l.mu.Unlock()
	if time.Now().Before(last.expiresAt) {
		return last.isServed
	}

	body, _ := json.Marshal(struct { // which cannot fail
		Model string `json:"model"`
		Input int    `json:"input"`
	}{Model: route.Model})
	route.RenewKey = nil // a probe must not change which key is billed
	probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	response, err := sampler.Post(probeCtx, route, "responses", body)

	check := responsesCheck{isServed: err == nil && json.Valid(response), expiresAt: time.Now().Add(hostedFreshness)}
	switch failure, _ := errors.AsType[*sampler.Error](err); {
	case ctx.Err() != nil:
		return last.isServed
	case failure != nil && (failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity):
		check.isServed = strings.Contains(strings.ToLower(failure.Error()), "input")
	case err != nil && !isMissingEndpoint(err): // no evidence either way
		check = responsesCheck{isServed: last.isServed, expiresAt: time.Now().Add(failedFreshness)}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.responsesChecks == nil {
		l.responsesChecks = map[string]responsesCheck{}
	}
	l.responsesChecks[route.Model] = check
	return check.isServed
}
