package actor

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
)

//go:embed summary.md
var summaryPrompt string

const (
	// maxParts bounds what a summary costs when a long session moves to a small model.
	maxParts = 8
	// maxShrinks is how often the parts are made smaller because one did not fit.
	maxShrinks = 3
	// thoughtRoom is what a model may think before it writes a summary, if the window allows.
	thoughtRoom = 12000
	leftOut     = "[A part of the record is left out here.]\n"
)

// summarise has a plan's passages summarised. They need not fit one request:
// each part is sent with the summary so far.
func (c *crew) summarise(ctx context.Context, route sampler.Route, plan *chatstate.Plan, focus string) (string, error) {
	s := summariser{crew: c, route: route, window: plan.Window, tokens: plan.SummaryTokens, focus: focus}
	if plan.CachedView != nil {
		if summary, err := s.summariseCached(ctx, *plan.CachedView); summary != "" || err != nil {
			return summary, err
		}
	}
	summary, parts := plan.Earlier, split(plan.Passages, s.partBytes(), maxParts)
	for done, shrinks := 0, 0; len(parts) > 0; {
		next, err := s.extend(ctx, summary, parts[0])
		rejection, _ := errors.AsType[*sampler.Error](err)
		switch {
		case err == nil:
			summary, parts, done = next, parts[1:], done+1
		case rejection == nil || rejection.Class != sampler.ClassOverflow || shrinks == maxShrinks:
			return "", err
		default:
			shrinks++
			s.window = min(s.window, cmp.Or(rejection.Window, s.window)) / 2
			s.tokens = min(s.tokens, s.window/6)
			parts = split(slices.Concat(parts...), s.partBytes(), max(maxParts-done, 2))
		}
	}
	return summary, nil
}

type summariser struct {
	*crew
	route sampler.Route
	// window bounds a request with its reply, and tokens the summary.
	window, tokens int
	focus          string
}

// outputTokens leaves a model room to think, and to overshoot.
func (s *summariser) outputTokens() int { return min(2*s.tokens+thoughtRoom, s.window/4) }

func (s *summariser) partBytes() int {
	room := s.window - s.outputTokens() - 2*s.tokens - chatstate.Estimate(len(summaryPrompt)+len(s.focus))
	return int(float64(max(room*9/10, s.window/8)) * chatstate.BytesPerToken)
}

// extend returns a summary of an earlier summary and the passages after it.
// A reply that is blank or cut off gets one more try.
func (s *summariser) extend(ctx context.Context, earlier string, passages []string) (summary string, err error) {
	var text strings.Builder
	if earlier != "" {
		fmt.Fprintf(&text, "<earlier-summary>\n%s\n</earlier-summary>\n\n", ends(earlier, int(2*float64(s.tokens)*chatstate.BytesPerToken)))
	}
	fmt.Fprintf(&text, "<record>\n%s</record>\n\n", strings.Join(passages, "\n"))
	for _, words := range []int{s.tokens * 2 / 3, s.tokens / 3} {
		request := sampler.Request{Route: s.route, System: strings.TrimSpace(summaryPrompt), Messages: []sampler.Message{
			{Role: sampler.User, Content: []event.Content{event.Text(text.String() + s.formatClosing(words))}},
		}}
		request.MaxOutput = chatstate.MaxOutput(s.route, s.outputTokens())
		answer, finish, err := s.ask(ctx, request)
		switch {
		case err != nil:
			return "", err
		case answer != "" && finish != event.FinishLength:
			return answer, nil
		}
		summary = cmp.Or(summary, answer)
	}
	if summary == "" {
		return "", errors.New("the model wrote no summary")
	}
	return summary, nil // a small model may never stop by itself, and most of a summary is better than none
}

// formatClosing returns the last sentences of a summary request.
func (s *summariser) formatClosing(wordLimit int) string {
	closing := fmt.Sprintf("Write the summary now, in at most %d words.", wordLimit)
	if s.focus != "" {
		return "The user asks that the summary dwell on this: " + s.focus + "\n\n" + closing
	}
	return closing
}

// ask sends request if the interceptors permit it. A refusal by the model is an error.
func (s *summariser) ask(ctx context.Context, request sampler.Request) (string, event.Finish, error) {
	if err := s.permit(ctx, s.route); err != nil {
		return "", "", err
	}
	answer, finish, err := askAside(ctx, s.sampler, s.History, "summary", request, s.permit)
	if err == nil && finish == event.FinishRefusal {
		err = errors.New("the model refused to write a summary")
	}
	return answer, finish, err
}

// split packs passages into parts of about size bytes. If they make more than
// most, it keeps the first, which says what the work is about, and the latest.
func split(passages []string, size, most int) (parts [][]string) {
	room := 0
	for _, passage := range passages {
		for passage != "" {
			if len(passage) > room && room < size { // a passage is cut only if no part could hold it
				parts, room = append(parts, nil), size
			}
			piece := passage[:min(len(passage), size)]
			parts[len(parts)-1] = append(parts[len(parts)-1], strings.ToValidUTF8(piece, ""))
			passage, room = passage[len(piece):], room-len(piece)-1
		}
	}
	if len(parts) > most {
		parts = slices.Delete(parts, 1, len(parts)-most+1)
		parts[0] = append(parts[0], leftOut)
	}
	return parts
}

// ends cuts the middle out of a text that is longer than size.
func ends(text string, size int) string {
	if len(text) <= size {
		return text
	}
	keep := max(size-len(leftOut)-1, 0) / 2
	return strings.ToValidUTF8(text[:keep]+"\n"+leftOut+text[len(text)-keep:], "")
}
