package title

import (
	"cmp"
	"context"
	_ "embed"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/guard"
	"acpd/sampler"
)

//go:embed prompt.md
var instructions string

// FastRoute finds the fast model that goes with a session's model, if there is one.
type FastRoute func(ctx context.Context, session chatstate.State) (route sampler.Route, ok bool, err error)

// Subscriber has the fast model improve the title that [Interceptor] gave. It
// asks once the session's own model has begun to answer, so the two never
// compete for the first token. If anything fails, the first title stays.
func Subscriber(fast FastRoute) func(context.Context, string, actor.Log, *chatstate.Cursor) {
	return func(ctx context.Context, _ string, log actor.Log, events *chatstate.Cursor) {
		prompt, firstTitle, ok := awaitFirstAnswer(ctx, events)
		if !ok {
			return
		}
		ctx, stop := context.WithCancel(ctx)
		var asking sync.WaitGroup
		asking.Go(func() {
			defer stop()
			if err := guard.Do(ctx, "the title", func() error { return improve(ctx, log, fast, prompt, firstTitle) }); err != nil && ctx.Err() == nil {
				zerolog.Ctx(ctx).Warn().Msg("the fast model wrote no title; acpd doctor may say why")
			}
		})
		for range events.Follow(ctx) { // only to learn of the session closing
		}
		stop()
		asking.Wait()
	}
}

// awaitFirstAnswer returns the prompt that titled the session and that title, unless the session had a title already.
func awaitFirstAnswer(ctx context.Context, events *chatstate.Cursor) (prompt, firstTitle string, ok bool) {
	for e := range events.Follow(ctx) {
		titled := firstTitle != ""
		switch body := e.Body.(type) {
		case event.TurnStarted:
			if !titled {
				prompt = event.PlainText(body.Content)
			}
		case event.Titled:
			firstTitle = cmp.Or(firstTitle, body.Title)
		case event.TurnEnded:
			if titled && body.Forgotten() { // no model may see a prompt that was kept from one
				return "", "", false
			}
		case event.Delta, event.Replied:
			if titled || strings.TrimSpace(prompt) != "" { // a prompt without text gives no title
				return prompt, firstTitle, titled && prompt != ""
			}
		}
	}
	return "", "", false
}

func improve(ctx context.Context, log actor.Log, fast FastRoute, prompt, firstTitle string) error {
	const maxPrompt, maxOutput = 2000, 2048 // bytes, and tokens with thought
	state, err := log.State(ctx)
	if err != nil {
		return err
	}
	route, ok, err := fast(ctx, state)
	if !ok {
		return err
	}
	request := sampler.Request{
		Route:     route,
		System:    strings.TrimSpace(instructions),
		Messages:  []sampler.Message{{Role: sampler.User, Content: []event.Content{event.Text("<request>\n" + prompt[:min(len(prompt), maxPrompt)] + "\n</request>")}}},
		MaxOutput: chatstate.MaxOutput(route, maxOutput),
	}
	if len(route.ThoughtLevels) > 0 {
		request.ThoughtLevel = "none" // or the least that the model takes
	}
	model := sampler.Start()
	defer model.Stop()
	answer, finish, err := actor.AskAside(ctx, model, log, "title", request)
	line, _, _ := strings.Cut(answer, "\n")
	title := Of(strings.Trim(strings.TrimPrefix(line, "Title:"), " \t\r\"'`*#.“”"))
	if err != nil || finish != event.FinishStop || title == "" {
		return err
	}
	if now, err := log.State(ctx); err != nil || now.Title != firstTitle { // the user has renamed it meanwhile
		return err
	}
	return log.Record(ctx, event.Titled{Title: title})
}
