package doctor

import (
	"cmp"
	"errors"
)

// Severity says how much a [Finding] matters.
type Severity string

// The severities.
const (
	SeverityOK      Severity = "ok"
	SeverityWarning Severity = "warning" // acpd works, but less well, or it cannot be told
	SeverityProblem Severity = "problem" // something that the user has set up or stored fails, or is exposed
)

// Finding is one result of [Check]. It holds no secret, but may quote a server.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	// Subject is the path, connection, model or variable that it is about.
	Subject string `json:"subject"`
	Text    string `json:"text"`
	// Remedy says what to do. Every warning and problem has one.
	Remedy string `json:"remedy,omitempty"`
}

func fine(subject, text string) Finding {
	return Finding{Severity: SeverityOK, Subject: subject, Text: text}
}

func warning(subject, text, remedy string) Finding {
	return Finding{Severity: SeverityWarning, Subject: subject, Text: text, Remedy: remedy}
}

func problem(subject, text, remedy string) Finding {
	return Finding{Severity: SeverityProblem, Subject: subject, Text: text, Remedy: remedy}
}

// explained is an error that keeps its remedy apart from its cause.
type explained interface {
	error
	Explain() (cause, remedy string)
}

// explain returns an error's cause and its remedy, or the fallback if it knows none.
func explain(err error, fallback string) (cause, remedy string) {
	if e, ok := errors.AsType[explained](err); ok {
		cause, remedy = e.Explain()
		return cause, cmp.Or(remedy, fallback)
	}
	return err.Error(), fallback
}
