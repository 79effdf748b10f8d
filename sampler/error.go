package sampler

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Class says what can be done about an [Error].
type Class string

// The classes.
const (
	ClassRetry    Class = "retry"    // it may pass; Sample returns one only once it has given up
	ClassOverflow Class = "overflow" // the request does not fit the model's context window
	ClassAuth     Class = "auth"     // the key is missing or refused
	ClassFatal    Class = "fatal"    // the same request would fail again
)

// Error is a failure to get a reply. Its text is one line that says what
// failed and what to do, and is safe to show and to store.
type Error struct {
	Connection string
	// Status is the response's HTTP status: 200 for an error that the provider
	// put inside a reply, and 0 if the provider reported none.
	Status int
	// Message is the provider's own, or else the network's, without credentials.
	Message string
	Class   Class
	// Window is the context limit in tokens that an overflow states, or 0.
	Window int
	// IsSafetyBlock says that the provider's content policy blocked the request, which must not be sent again.
	IsSafetyBlock bool

	what, remedy string
	// attempts and retryAfter are how often and when to try, for [ClassRetry].
	attempts   int
	retryAfter time.Duration
	objection  objection
	// supportedLevels are the efforts that the provider lists as it rejects another.
	supportedLevels []string
	// affordableOutput is the output limit that the account's credit covers, and
	// excessTokens how far the request exceeds a per-minute limit. 0 means not stated.
	affordableOutput, excessTokens int
	// isInputUnrelated says that no change to the request's content would help.
	isInputUnrelated bool
}

func (e *Error) Error() string {
	text := fmt.Sprintf("connection %q", e.Connection)
	cause, remedy := e.Explain()
	if cause != "" {
		text += ": " + cause
	}
	if remedy != "" {
		text += "; " + remedy
	}
	return text
}

// Explain returns what failed and what to do, as in the text but apart.
func (e *Error) Explain() (cause, remedy string) {
	message := strings.TrimSuffix(e.Message, ".")
	if e.what != "" && message != "" {
		return e.what + ": " + message, e.remedy
	}
	return e.what + message, e.remedy
}

// BlamesInput reports whether the provider may have refused the request for
// what is in it. They report a model that takes no images in many ways.
func (e *Error) BlamesInput() bool {
	return e.Class == ClassOverflow || e.Class == ClassFatal && e.Status != 0 && !e.isInputUnrelated
}

const (
	checkBaseURL = "check the base URL, which usually ends in /v1"
	checkAddress = `check the model's name against "acpd models", and the base URL, which usually ends in /v1`
	tryLater     = "try again later, or pick another model"
)

func fatal(what, remedy string) *Error {
	return &Error{Class: ClassFatal, what: what, remedy: remedy}
}

func transient(attempts int, what, remedy string) *Error {
	return &Error{Class: ClassRetry, what: what, remedy: remedy, attempts: attempts}
}

func brokenOff() *Error {
	return transient(manyAttempts, "the reply broke off", "check the network and the server, then try again")
}

func (e *Error) saying(message string) *Error {
	e.Message = message
	return e
}

// on completes an error with what only the route knows. Every error passes
// through here on its way out of the package.
func (e *Error) on(route Route) *Error {
	e.Connection = route.Connection
	e.Message = oneLine(redact(e.Message, route)) // in this order, or a cut could leave half a key
	if e.Class == ClassAuth {
		e.remedy = cmp.Or(route.KeyRemedy, "give the connection a valid key")
	}
	return e
}
