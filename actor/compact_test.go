package actor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"acpd/chatstate"
	"acpd/event"
	"acpd/sampler"
	"acpd/toolbridge"
)

// narrow is a provider that refuses a request of more than limit bytes, without saying what it takes.
type narrow struct {
	limit     int
	summaries []string // the requests for one that it took
	refusals  int
}

func (n *narrow) RoundTrip(r *http.Request) (*http.Response, error) {
	request, status, body := string(must(io.ReadAll(r.Body))), http.StatusOK, "Fine."
	if len(request) > n.limit {
		n.refusals++
		status = http.StatusRequestEntityTooLarge
	} else if strings.Contains(request, "Write the summary now") {
		n.summaries = append(n.summaries, request)
		body = fmt.Sprint("Summary ", len(n.summaries))
	}
	body = `data: {"choices":[{"delta":{"content":"` + body + `"},"finish_reason":"stop"}]}` + "\n\n"
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (n *narrow) equip(window *int, interceptors ...Interceptor) func(*Parts) {
	return func(p *Parts) {
		p.Interceptors = interceptors
		p.Route = func(context.Context, string) (sampler.Route, error) {
			return sampler.Route{Dialect: sampler.Chat, BaseURL: "http://model.invalid", Client: &http.Client{Transport: n}, Window: *window}, nil
		}
	}
}

func (r *rig) fill(prompts int) {
	for i := range prompts {
		r.expect(r.submit(fmt.Sprintf("Topic %d. %s", i, strings.Repeat("word ", 2000))), event.StopEndTurn)
	}
}

func (r *rig) view() chatstate.View { return must(r.history.View(r.t.Context(), sampler.Route{})) }

func TestAHistoryOfManyWindowsIsSummarisedInParts(t *testing.T) {
	for _, test := range []struct {
		name                    string
		prompts, window, limit  int
		leastParts, mostRefused int
		whole                   bool
	}{
		{"after a switch to a small model", 8, 8000, 28000, 4, 0, true},
		{"when the window is not what it seems", 8, 0, 28000, 3, 3, true},
		{"at a bounded cost", 60, 8000, 28000, maxParts, 0, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			provider, window := &narrow{limit: 1 << 30}, 0
			inSession(t, provider.equip(&window), func(r *rig) {
				r.fill(test.prompts)
				provider.limit, window = test.limit, test.window
				r.expect(r.submit("And now?"), event.StopEndTurn)

				if n := len(provider.summaries); n < test.leastParts || n > 2*maxParts || provider.refusals > test.mostRefused+1 {
					t.Fatalf("%d parts, %d refusals", n, provider.refusals)
				}
				for i, request := range provider.summaries[1:] {
					r.expectIn(request, fmt.Sprint("Summary ", i+1))
				}
				all := strings.Join(provider.summaries, "")
				r.expectIn(all+fmt.Sprint(r.view().Messages), "Topic 0.", fmt.Sprintf("Topic %d.", test.prompts-1), "And now?")
				if strings.Contains(all, "Topic 3.") != test.whole {
					t.Errorf("the middle of the history must be left out only at the bound")
				}
			})
		})
	}
}

func TestAProviderThatTakesNothingEndsTheTurnAndChangesNothing(t *testing.T) {
	provider, window := &narrow{limit: 1 << 30}, 0
	inSession(t, provider.equip(&window), func(r *rig) {
		r.fill(5)
		before := r.view().Messages
		provider.limit = 0
		_, err := r.submit("And now?").Wait()
		if rejection, ok := errors.AsType[*sampler.Error](err); !ok || rejection.Class != sampler.ClassOverflow || provider.refusals != 2+maxShrinks {
			t.Errorf("got %v after %d requests", err, provider.refusals)
		}
		if after := r.view().Messages; fmt.Sprint(after[:len(before)]) != fmt.Sprint(before) {
			t.Error("the history has changed")
		}
	})
}

func TestWhatInterceptorsKeepSurvives(t *testing.T) {
	keep := func(text string, err error) Interceptor {
		return Interceptor{Name: "tasks", At: BeforeCompaction, Run: func(context.Context, Moment) (Verdict, error) { return Verdict{Keep: []string{text}}, err }}
	}
	provider, window := &narrow{limit: 1 << 30}, 8000
	inSession(t, provider.equip(&window, keep("Open: lexer", nil), keep("", errors.New("broken")), keep("Job 3 runs", nil)), func(r *rig) {
		r.fill(3)
		r.expectIn(event.PlainText(r.view().Messages[0].Content), "Summary", "Open: lexer", "Job 3 runs")
		r.expectIn(r.transcript(), "tasks failed: broken", `"type":"spent"`)
	})
}

func TestALongPromptIsSummarisedWhole(t *testing.T) {
	passages := []string{"short", strings.Repeat("é", 100) + "MIDDLE" + strings.Repeat("x", 200), "last"}
	parts := split(passages, 150, maxParts)
	if got := strings.Join(slices.Concat(parts...), ""); got != strings.Join(passages, "") || len(parts) != 4 {
		t.Errorf("got %q", parts)
	}
}

func TestAnImageThatIsTooBigCostsNoHistory(t *testing.T) {
	provider, window := &narrow{limit: 100000}, 200000
	inSession(t, provider.equip(&window), func(r *rig) {
		r.fill(5)
		r.expect(must(r.Submit(Prompt{Content: []event.Content{event.Image("image/png", make([]byte, 200000))}})), event.StopEndTurn)
		if len(provider.summaries) > 0 || provider.refusals != 1 {
			t.Errorf("%d summaries, %d refusals", len(provider.summaries), provider.refusals)
		}
	})
}

func TestAnOutputLimitThatDoesNotFitCostsNoHistory(t *testing.T) {
	var limits []int
	provider := &narrow{limit: 1 << 30}
	inSession(t, func(p *Parts) {
		p.Route = func(context.Context, string) (sampler.Route, error) {
			return sampler.Route{Provider: "deepseek", Dialect: sampler.Chat, BaseURL: "http://model.invalid", Window: 32000, MaxOutput: 32000,
				Client: &http.Client{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
					var body struct {
						MaxTokens int `json:"max_tokens"`
					}
					must(0, json.NewDecoder(must(r.GetBody())).Decode(&body))
					if limits = append(limits, body.MaxTokens); len(limits) == 3 {
						return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader("maximum context length is 32000"))}, nil
					}
					return provider.RoundTrip(r)
				})}}, nil
		}
	}, func(r *rig) {
		if r.fill(3); len(provider.summaries) > 0 || limits[0]+r.view().Used/3 > 31500 || limits[3] != 8192 {
			t.Errorf("%d summaries, with the limits %v", len(provider.summaries), limits)
		}
	})
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAFailedCompactionIsTriedAgainOnceTheContextHasGrown(t *testing.T) {
	tries := 0
	inSession(t, func(p *Parts) {
		route := p.Route
		p.Route = func(ctx context.Context, name string) (sampler.Route, error) {
			r, err := route(ctx, name)
			r.Window = 20000
			return r, err
		}
		p.Tools = []toolbridge.Tool{tool("read", toolbridge.Read, func(_ context.Context, label string) string { return strings.Repeat(label, 700) })}
		p.Interceptors = []Interceptor{{Name: "veto", At: BeforeCompaction, Run: func(context.Context, Moment) (Verdict, error) {
			tries++
			return Verdict{Refuse: "no"}, nil
		}}}
	}, func(r *rig) {
		r.says("Fine.")
		r.expect(r.submit(strings.Repeat("word ", 11500)), event.StopEndTurn)
		for range 20 { // of about 220 tokens each
			r.calls("read:x")
		}
		r.says("Done.")
		r.expect(r.submit("Read."), event.StopEndTurn)
		if tries != 5 || strings.Count(r.transcript(), "may not fit") != 1 {
			t.Errorf("%d tries, and %d warnings", tries, strings.Count(r.transcript(), "may not fit"))
		}
	})
}

func TestARefusedRequestStopsASummaryBetweenItsParts(t *testing.T) {
	provider, window := &narrow{limit: 1 << 30}, 0
	inSession(t, provider.equip(&window, Interceptor{Name: "cap", At: BeforeRequest, Run: func(context.Context, Moment) (Verdict, error) {
		if len(provider.summaries) == 2 {
			return Verdict{Refuse: "That is enough.", Reason: event.StopMaxCost}, nil
		}
		return Verdict{}, nil
	}}), func(r *rig) {
		r.fill(8)
		window = 8000
		if r.expect(r.submit("And now?"), event.StopMaxCost); len(provider.summaries) != 2 {
			t.Errorf("%d parts were paid for", len(provider.summaries))
		}
	})
}
