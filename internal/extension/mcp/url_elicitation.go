package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/actor"
)

// A URL elicitation asks the user to visit a page, for example to link an account.
// acpd only shows the URL: it never opens or fetches it.

const (
	modeURL      = "url"
	maxURLLength = 8192
	// maxPendingVisits limits the visits per link whose completion the server has not reported.
	maxPendingVisits = 64
	// maxURLRetries limits how often a call is repeated after a URL-elicitation-required error.
	maxURLRetries = 3
)

// validateURL accepts only a web address that cannot be displayed as another one. Its errors do not quote rawURL.
func validateURL(rawURL string) error {
	parsed, err := url.Parse(rawURL)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return errors.New("url must begin with http:// or https://")
	case parsed.User != nil:
		return errors.New("url must not contain a user name or password")
	case len(rawURL) > maxURLLength || strings.ContainsFunc(rawURL, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("url must be at most %d printable ASCII characters", maxURLLength)
	}
	return nil
}

// visit is one URL elicitation.
type visit struct {
	id, url string
	// completed ends once the interaction on the page is known to be complete.
	completed     context.Context
	markCompleted context.CancelFunc

	mu           sync.Mutex
	notifyClient func() // nil before the user has accepted, and once it has been called
}

func (v *visit) complete() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.notifyClient != nil {
		v.notifyClient()
		v.notifyClient = nil
	}
	v.markCompleted()
}

func (v *visit) setNotifier(notifyClient func()) {
	v.mu.Lock()
	v.notifyClient = notifyClient
	v.mu.Unlock()
	if v.completed.Err() != nil {
		v.complete()
	}
}

// pendingVisits routes a link's completion notifications, which may come after the call has ended.
type pendingVisits struct {
	mu     sync.Mutex
	visits []*visit
}

func (p *pendingVisits) add(params *sdk.ElicitParams) *visit {
	v := &visit{id: params.ElicitationID, url: params.URL}
	v.completed, v.markCompleted = context.WithCancel(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	if v.id != "" { // MCP of 2026-07-28 has neither ids nor notifications
		p.visits = append(p.visits[max(0, len(p.visits)-maxPendingVisits+1):], v)
	}
	return v
}

func (p *pendingVisits) handleCompletion(_ context.Context, request *sdk.ElicitationCompleteNotificationRequest) {
	var completed []*visit
	p.mu.Lock()
	p.visits = slices.DeleteFunc(p.visits, func(v *visit) bool {
		matches := request.Params != nil && v.id == request.Params.ElicitationID
		if matches {
			completed = append(completed, v)
		}
		return matches
	})
	p.mu.Unlock()
	for _, v := range completed {
		v.complete()
	}
}

// askToVisit asks for consent to visit the URL in params, and returns the action for the server. The question is withdrawn
// when ctx ends. If the server repeats a URL within a call, the user is asked instead whether they have finished there.
func (c *call) askToVisit(ctx context.Context, l *link, params *sdk.ElicitParams) (action string) {
	if i := slices.IndexFunc(c.visits, func(v *visit) bool { return v.url == params.URL && v.completed.Err() == nil }); i >= 0 {
		return c.waitForVisit(ctx, c.visits[i])
	}
	v := l.visits.add(params)
	message := c.formatMessage(params.Message, l.redactors)
	asked := actor.Question{
		Visit:   &actor.Visit{URL: params.URL, Message: message},
		Choices: []actor.Choice{{ID: accepted, Label: "I will open it", Allows: true}, {ID: declined, Label: "Decline"}},
	}
	asked.Call, asked.Title = c.id, "Open "+params.URL+" in your browser? "+message
	answer := c.askUntil(ctx, asked)
	if answer.Choice == "" {
		return dismissed
	}
	if answer.Choice == accepted {
		v.setNotifier(answer.NotifyCompleted)
		c.visits = append(c.visits, v)
	}
	return answer.Choice
}

// waitForVisit returns accepted once the server reports v as complete, or the user says so.
func (c *call) waitForVisit(ctx context.Context, v *visit) (action string) {
	if v.completed.Err() != nil {
		return accepted
	}
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(v.completed, withdraw)()
	asked := actor.Question{Choices: []actor.Choice{{ID: accepted, Label: "Continue", Allows: true}, {ID: dismissed, Label: "Cancel"}}}
	asked.Call, asked.Title = c.id, "The MCP server "+c.server.name()+" waits until you have finished at "+v.url
	if choice := c.askUntil(ctx, asked).Choice; choice == accepted || choice == "" && v.completed.Err() != nil {
		return accepted
	}
	return dismissed
}

// urlRequiredError holds the elicitations that a server requires before it runs a call.
type urlRequiredError struct {
	link         *link
	elicitations []*sdk.ElicitParams
}

func (e *urlRequiredError) Error() string {
	return "this call did not run, as the MCP server still requires the user to visit a URL"
}

// visitRequiredURLs returns nil once every elicitation in required is complete.
func (c *call) visitRequiredURLs(ctx context.Context, required *urlRequiredError) error {
	for _, params := range required.elicitations {
		if err := validateURL(params.URL); err != nil {
			return fmt.Errorf("this call did not run, as the MCP server %s requires a visit to an invalid address: %w", c.server.name(), err)
		}
	}
	for _, params := range required.elicitations {
		visitCount := len(c.visits)
		action := c.askToVisit(ctx, required.link, params)
		if len(c.visits) > visitCount {
			action = c.waitForVisit(ctx, c.visits[visitCount])
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if action != accepted {
			return fmt.Errorf("this call did not run, as it requires a visit to a URL that the user did not complete. %s", c.formatMessage(params.Message, required.link.redactors))
		}
	}
	return nil
}
