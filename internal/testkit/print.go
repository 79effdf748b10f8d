package testkit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	lineWidth = 120
	indent    = "    " // of a line that continues the one above
)

// printer writes a script's output. It knows how to shorten what is frequent,
// and prints every field that it does not know, so nothing new goes unseen.
type printer struct {
	names   *names
	verbose bool
	// requestsShown is how many of the model's requests have been printed.
	requestsShown int
	// latest holds the last of them for each session.
	latest map[string]Request
}

func (p *printer) messages(messages []Message) (output string) {
	for _, m := range tidy(messages) {
		output += wrap("<", p.message(m))
	}
	return output
}

func (p *printer) message(m Message) (words []string) {
	if m.IsResponse() {
		return p.response(m)
	}
	params := maps.Clone(m.Params)
	if m.session() != "" && m.session() != p.names.session {
		words = append(words, "("+p.names.normalise(m.session())+")")
	}
	delete(params, "sessionId")
	if m.Update() != nil {
		delete(params, "update")
		return slices.Concat(words, p.update(maps.Clone(m.Update())), p.fields(params))
	}
	words = append(words, m.Method)
	if m.Method == "session/request_permission" { // whose id a withdrawal names
		words = append(words, "id="+string(m.ID))
	}
	return append(words, p.fields(params)...)
}

func (p *printer) response(m Message) (words []string) {
	if !strings.HasPrefix(string(m.ID), `"`+ownIDPrefix) {
		words = append(words, "#"+string(m.ID))
	}
	if m.Method != "" {
		words = append(words, m.Method+":")
	}
	switch {
	case m.Error != nil:
		words = slices.Concat(words, []string{"error", strconv.Itoa(m.Error.Code)}, p.value(m.Error.Message))
		if m.Error.Data != nil {
			words = append(words, p.value(m.Error.Data)...)
		}
		return words
	case len(m.Result) == 0:
		return append(words, "{}")
	}
	return append(words, p.fields(m.Result)...)
}

func (p *printer) update(update object) (words []string) {
	lead := func(keys ...string) {
		for _, key := range keys {
			words = append(words, p.value(update[key])...)
			delete(update, key)
		}
	}
	kind := at[string](update, "sessionUpdate")
	switch {
	case p.verbose:
		lead("sessionUpdate")
	case strings.HasSuffix(kind, "_chunk"):
		update["sessionUpdate"] = strings.NewReplacer("_message_chunk", "", "agent_thought_chunk", "thought").Replace(kind)
		delete(update, "messageId")
		lead("sessionUpdate", "content")
	case update["toolCallId"] != nil:
		lead("sessionUpdate", "toolCallId", "status")
	default:
		lead("sessionUpdate")
	}
	return append(words, p.fields(update)...)
}

func (p *printer) fields(fields object) (words []string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		switch {
		case key == "messageId" && !strings.HasPrefix(at[string](fields, key), "msg_"):
			value = "$ID"
		case p.verbose:
		case key == "rawInput", key == "name" && fields["kind"] != nil: // the script has just said both
			continue
		case key == "used": // which may be an estimate, and vary with the length of a path
			value = "$N"
		case key == "modes":
			key, value = "mode", at[string](value, "currentModeId")
		}
		words = append(words, enclose(key+"=", p.value(value), "")...)
	}
	return words
}

// bareWord is a string that cannot be mistaken for anything else without its quotes.
var bareWord = regexp.MustCompile(`^[a-zA-Z_$/][\w$/.-]*$`)

// value writes JSON with less punctuation, as words between which a line may break.
func (p *printer) value(value any) (words []string) {
	switch value := value.(type) {
	case string:
		text := p.names.normalise(value)
		if bareWord.MatchString(text) {
			return []string{text}
		}
		return quote(text)
	case []any:
		for _, item := range value {
			words = append(words, p.value(item)...)
		}
		return enclose("[", words, "]")
	case object:
		if short := p.abbreviate(value); short != nil && !p.verbose {
			return short
		}
		return enclose("{", p.fields(value), "}")
	}
	return []string{encode(value)}
}

func (p *printer) abbreviate(o object) []string {
	switch {
	case o["type"] == "text" && len(o) == 2:
		return p.text(at[string](o, "text"))
	case o["type"] == "content" && len(o) == 2:
		return p.value(o["content"])
	case o["type"] == "select":
		return enclose(at[string](o, "id")+"=", p.value(o["currentValue"]), "")
	case o["optionId"] != nil:
		return enclose(at[string](o, "optionId")+"=", p.value(o["name"]), "")
	}
	return nil
}

func (p *printer) text(text string) []string { return quote(p.names.normalise(text)) }

func (p *printer) plain(text string) (output string) {
	for line := range strings.Lines(p.names.normalise(text)) {
		output += strings.TrimSpace("| "+line) + "\n"
	}
	return output
}

// quote splits a string only if it is too long for any line.
func quote(text string) []string {
	quoted := strconv.Quote(text)
	if len(quoted) > lineWidth-20 {
		return strings.Split(quoted, " ")
	}
	return []string{quoted}
}

func enclose(before string, words []string, after string) []string {
	if len(words) == 0 {
		return []string{before + after}
	}
	words[0] = before + words[0]
	words[len(words)-1] += after
	return words
}

func wrap(mark string, words []string) (output string) {
	line := mark
	for i, word := range words {
		if i > 0 && len(line)+1+len(word) > lineWidth {
			output, line = fmt.Sprint(output, strings.TrimRight(line, " "), "\n"), mark+indent
		}
		line += " " + word
	}
	return output + line + "\n"
}
