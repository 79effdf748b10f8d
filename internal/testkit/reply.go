package testkit

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Reply is the model's response to one request. [ParseReplies] makes them.
type Reply struct {
	steps []func(*stream)
}

// ParseReplies reads replies that blank lines set apart. Each line of a reply is a step:
//
//	text TEXT              say TEXT, word by word; it may be a quoted Go string
//	thought TEXT           think it
//	call TOOL ARGUMENTS    call a tool; the arguments go as they are, JSON or not
//	call TOOL#ID ARGUMENTS the same, with an id of your own, or an empty one
//	finish REASON          end with this reason of chat's, such as length
//	usage IN OUT [CACHED]  report these counts of tokens; IN includes CACHED
//	data PAYLOAD           send a raw event
//	hang                   wait for [Model.Release], or until the client goes
//	cut                    end the stream without finishing the reply
//	header NAME VALUE      set a header, before any other step
//	status CODE MESSAGE    fail with an HTTP error
//
// Lines that begin with # are comments. Each reply is sent in the dialect of its request.
func ParseReplies(script string) ([]Reply, error) {
	var replies []Reply
	fresh := true
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			fresh = fresh || line == ""
			continue
		}
		step, err := parseStep(cutWord(line))
		if err != nil {
			return nil, fmt.Errorf("the model's line %q: %w", line, err)
		}
		if fresh {
			replies, fresh = append(replies, Reply{}), false
		}
		last := &replies[len(replies)-1]
		last.steps = append(last.steps, step)
	}
	return replies, nil
}

func parseStep(verb, rest string) (func(*stream), error) {
	first, others := cutWord(rest)
	switch verb {
	case "text":
		text, err := unquote(rest)
		return func(s *stream) { s.write(speech{kind: spoken}, text, " ") }, err
	case "thought":
		text, err := unquote(rest)
		return func(s *stream) { s.write(speech{kind: thought}, text, " ") }, err
	case "call":
		tool, id, named := strings.Cut(first, "#")
		if named {
			return func(s *stream) { s.call(id, tool, others) }, nil
		}
		return func(s *stream) { s.call(s.model.newCallID(), tool, others) }, nil
	case "finish":
		return func(s *stream) { s.reason = rest }, nil
	case "usage":
		var u usage
		_, err := fmt.Sscan(rest+" 0", &u.input, &u.output, &u.cached)
		return func(s *stream) { s.usage = &u }, err
	case "data":
		return func(s *stream) { s.raw(rest) }, nil
	case "hang":
		return (*stream).hang, nil
	case "cut":
		return func(s *stream) { s.over = true }, nil
	case "header":
		return func(s *stream) { s.w.Header().Set(first, others) }, nil
	case "status":
		code, err := strconv.Atoi(first)
		if err != nil || http.StatusText(code) == "" {
			return nil, fmt.Errorf("%q is not an HTTP status", first)
		}
		return func(s *stream) { s.fail(code, others) }, nil
	}
	return nil, fmt.Errorf("there is no step %q", verb)
}

func cutWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(line, " ")
	return word, strings.TrimSpace(rest)
}

// unquote takes text as it is, unless it is in double quotes.
func unquote(text string) (string, error) {
	if strings.HasPrefix(text, `"`) {
		return strconv.Unquote(text)
	}
	return text, nil
}
