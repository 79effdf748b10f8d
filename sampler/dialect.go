package sampler

import (
	"fmt"
)

// The dialects.
const (
	Chat      = "chat"      // OpenAI's Chat Completions, which most providers and local servers speak
	Responses = "responses" // OpenAI's Responses
	Messages  = "messages"  // Anthropic's Messages
)

// dialect is all that differs between wire formats. Framing, timeouts, retries
// and the reading of errors are common to them.
type dialect struct {
	// path is appended to the base URL.
	path   string
	encode func(Request, profile) ([]byte, error)
	// decode tells the text as it comes and returns the rest, if the stream proves whole.
	// It reports usage and output to the stream's meter as they arrive.
	decode func(events *eventStream, tell func(Progress)) (Reply, *Error)
}

func dialectNamed(name string) (dialect, *Error) {
	switch name {
	case Chat:
		return dialect{"chat/completions", encodeChat, decodeChat}, nil
	case Responses:
		return dialect{"responses", encodeResponses, decodeResponses}, nil
	case Messages:
		return dialect{"messages", encodeMessages, decodeMessages}, nil
	}
	return dialect{}, fatal(fmt.Sprintf("the dialect %q is not supported", name), fmt.Sprintf("set dialect to %q, %q or %q", Chat, Responses, Messages))
}

// unreadable is the error for an event that cannot be parsed. To skip it could
// leave a hole in the text, or in a call's arguments.
func unreadable(dialect string, err error) *Error {
	return transient(fewAttempts, "part of the reply is unreadable", fmt.Sprintf("check that the server speaks the %q dialect", dialect)).saying(err.Error())
}
