package sampler

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acpd/event"
)

// writer is a model in a session that keeps changing its model.
type writer struct {
	provider, dialect, model string
	// ids matches the call ids that the provider takes from other models.
	ids string
}

func writers() []writer {
	const portable, nine = `^[\w-]{1,40}$`, `^[a-zA-Z0-9]{9}$`
	all := []writer{
		{"openai", Responses, "gpt-5", portable},
		{"deepseek", Responses, "m", portable}, // the same model in three dialects
		{"deepseek", Messages, "m", portable},
		{"anthropic", Messages, "claude-haiku-4-5", portable},
		{"anthropic", Messages, "claude-opus-5", portable},
		{"openrouter", Chat, "anthropic/claude-opus-5", portable},
		{"openrouter", Chat, "mistralai/devstral", nine},
		{"mistral", Chat, "m", nine},
	}
	for _, provider := range []string{"deepseek", "gemini", "azure", ""} {
		all = append(all, writer{provider, Chat, "m", portable})
	}
	return all
}

// mark is in each thought and seal that a writer makes.
func (w writer) mark() string { return "<" + w.provider + " " + w.dialect + " " + w.model + ">" }

// stream returns a reply with some calls, and perhaps a thought.
func (w writer) stream(r *rand.Rand, ids []string) string {
	var thought, body string
	text := []string{"", " ", "Só."}[r.IntN(3)]
	switch w.dialect {
	case Chat:
		thought, body = delta(`{"reasoning_content":"`+w.mark()+`"}`), says(text)
		for _, id := range ids {
			body += calls(fmt.Sprintf(`{"id":%q,"function":{"name":"f"}}`, id))
		}
		body += done
	case Responses:
		thought, body = closed(0, `"type":"reasoning","encrypted_content":"`+w.mark()+`"`), piece(1, "output_text", text)
		for i, id := range ids {
			body += closed(i+2, callItem(id, ""))
		}
		body += ended("completed", "")
	case Messages:
		thought, body = thinks(0, w.mark(), w.mark()), writes(1, text)
		for i, id := range ids {
			body += uses(i+2, id, "")
		}
		body += stops("end_turn")
	}
	return []string{"", thought}[r.IntN(2)] + body
}

func TestAnyHistoryIsValidForAnyProvider(t *testing.T) {
	marks := regexp.MustCompile(`,"cache_control":\{"type":"ephemeral"\}`)
	image := event.Image("image/png", []byte("\x89PNG"))
	for seed := range uint64(12) {
		r, all := rand.New(rand.NewPCG(seed, 0)), writers()
		history, before, made := hello().Messages, map[writer]string{}, 0
		requestTo := func(w writer) Request {
			request := sampleRequest(w.provider, w.dialect)
			request.Route.Connection, request.Route.Model, request.Messages = w.provider, w.model, history
			return request
		}
		for step := range 10 {
			author := all[r.IntN(len(all))]
			var ids []string
			for range r.IntN(4) {
				made++
				forms := []string{"%d", "call_%d", "functions.f:%d", "%09d", "é|%d", strings.Repeat("x", 70) + "%d"}
				ids = append(ids, fmt.Sprintf(forms[r.IntN(len(forms))], made))
			}
			h := ask(t, start(t, streaming(author.stream(r, ids))), requestTo(author))
			if isBlank(h.text) && ids == nil {
				h.text = "(no reply)"
			}
			history = h.continuing(requestTo(author)).Messages
			if last := &history[len(history)-1]; ids != nil && r.IntN(3) == 0 {
				last.Content, last.Failed = append(last.Content, image), r.IntN(2) == 0
			}
			if ids == nil || r.IntN(4) == 0 {
				history = append(history, Message{Role: User, Content: texts("More.")})
			}

			for _, w := range all {
				request, untouched := requestTo(w), fmt.Sprint(history)
				body := encoded(t, request)
				fail := func(why string) { t.Fatalf("seed %d, step %d, %s: %s in\n%s", seed, step, w.mark(), why, body) }
				if why := cmp.Or(w.faultInCalls(parse[sentBody](t, body), history), w.faultInTurns(parse[sentBody](t, body))); why != "" {
					fail(why)
				}
				readable := w.mark()
				if w.provider == "anthropic" { // one Claude gets another's thinking
					readable = "<anthropic messages claude-"
				}
				if strings.Count(body, "<") != strings.Count(body, readable) {
					fail("another model's reasoning")
				}
				if len(marks.FindAllString(body, -1)) > 4 {
					fail("too many cache marks")
				}
				if body != encoded(t, request) || fmt.Sprint(history) != untouched {
					fail("encoding is not pure")
				}
				_, stable, _ := strings.Cut(marks.ReplaceAllString(body, ""), `"tools"`)
				if stable == "" || !strings.HasPrefix(stable, before[w]) {
					fail("a changed beginning")
				}
				before[w] = strings.TrimSuffix(stable, "]}")

				request.Tools, request.Route.TextOnly = nil, true
				if body = encoded(t, request); regexp.MustCompile(`tool_use|tool_call|function_call|iVBOR`).MatchString(body) {
					fail("a call without tools, or an image for a model that takes none")
				}
				if why := w.faultInTurns(parse[sentBody](t, body)); why != "" || strings.Count(body, "[Call ")-strings.Count(body, " failed:]") != made {
					fail("without tools, a call is lost, or " + why)
				}
			}
		}
	}
}

// faultInCalls checks that every call is there once, with an id that the
// provider takes, and is answered in its turn.
func (w writer) faultInCalls(body sentBody, history []Message) string {
	var asked, answered []string
	for _, m := range body.history() {
		if m.Role == User && w.dialect != Messages && len(answered) < len(asked) {
			return "a user message before a result"
		}
		for _, call := range m.ToolCalls {
			asked = append(asked, call.ID)
		}
		for _, e := range append([]sentEntry{m}, m.Content...) {
			if e.Type == "tool_use" || e.Type == "function_call" {
				asked = append(asked, e.ID+e.CallID)
			} else if id := e.ToolCallID + e.ToolUseID + e.CallID; id != "" {
				answered = append(answered, id)
			}
		}
	}
	if !slices.Equal(asked, answered) || len(slices.Compact(slices.Sorted(slices.Values(asked)))) != len(asked) {
		return "calls and results that do not pair up"
	}
	takes := regexp.MustCompile(w.ids)
	strict := w.dialect == Messages || slices.Contains([]string{"openai", "azure", "mistral"}, w.provider)
	for _, m := range history {
		for _, call := range m.Calls {
			if len(asked) == 0 {
				return "a missing call"
			}
			if own := m.Model == w.provider+"/"+w.model && asked[0] == call.WireID; !takes.MatchString(asked[0]) && (strict || !own) {
				return "the id " + asked[0]
			}
			asked = asked[1:]
		}
	}
	return ""
}

// faultInTurns checks what providers demand of the order and content of messages.
func (w writer) faultInTurns(body sentBody) string {
	var previous sentEntry
	opener := "" // the first block of the turn under way
	for _, m := range body.history() {
		blank := slices.ContainsFunc(m.Content, func(e sentEntry) bool { return e.Type == "text" && isBlank(e.Text) })
		switch {
		case blank, w.dialect == Messages && (m.Role == previous.Role || len(m.Content) == 0):
			return "a blank message, or roles out of turn"
		case previous.Type == "reasoning" && m.Role != Assistant && m.Type != "function_call":
			return "reasoning that nothing follows"
		case strings.Contains(w.provider+w.model, "mistral") && previous.Role == Tool && m.Role == User:
			return "a user message after a result"
		case w.provider == "deepseek" && w.dialect == Chat && m.Role == Assistant && m.ReasoningContent == nil:
			return "no reasoning_content"
		case w.provider == "gemini" && len(m.ToolCalls) > 0 && m.ToolCalls[0].Extra.Google.Signature == "":
			return "an unsigned call"
		case w.dialect == Messages && m.Role == Assistant:
			opener = cmp.Or(opener, m.Content[0].Type)
		case w.dialect == Messages && m.Content[0].Type != "tool_result":
			opener = ""
		}
		previous = m
	}
	if w.dialect == Messages && body.Thinking.Type == "enabled" && opener != "" && opener != "thinking" {
		return "a budget in a turn that began without thought"
	}
	return ""
}

func TestAReplacedIDNeverCollides(t *testing.T) {
	step := func(id string) []Message {
		return []Message{{Role: Assistant, Calls: []event.Call{{WireID: id}}}, {Role: Tool, Answers: id}}
	}
	replaced := nineCharacterIDs.apply(step("call_1"), "")[1].Answers
	got := nineCharacterIDs.apply(slices.Concat(step("call_1"), step(replaced)), "")
	if got[1].Answers != replaced || got[3].Answers == replaced || got[3].Answers != got[2].Calls[0].WireID {
		t.Errorf("got %+v", got)
	}
}
