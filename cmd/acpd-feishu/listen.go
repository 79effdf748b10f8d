package main

import (
	"context"
	"fmt"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	"github.com/larksuite/oapi-sdk-go/v3/ws"

	"acpd/internal/client/channel"
	"acpd/internal/extension/bot"
)

// Listen keeps the SDK's long connection. The SDK acknowledges an event once its handler has returned no error.
func (f *feishu) Listen(ctx context.Context, to channel.Listener) error {
	self, err := f.ownID(ctx)
	if err != nil {
		return fmt.Errorf("cannot log in at %s: %w", f.config.BaseUrl, err)
	}
	events := dispatcher.NewEventDispatcher("", "").OnCustomizedEvent("im.message.receive_v1", func(_ context.Context, event *larkevent.EventReq) error {
		message, fromPerson, err := decodeEvent(event.Body, self)
		if err != nil { // which another delivery would not mend
			to.Report(bot.Report{Warning: "ignored a malformed event: " + err.Error()})
		} else if fromPerson {
			return to.Receive(message)
		}
		return nil
	})
	report := func(state bot.State, detail string) {
		to.Report(bot.Report{State: state, Detail: detail})
	}
	connected := func() { report(bot.Connected, "") }
	err = ws.NewClient(f.config.AppId, f.config.AppSecret,
		ws.WithDomain(f.config.BaseUrl), ws.WithEventHandler(events), ws.WithLogger(silence{}),
		ws.WithOnReady(connected), ws.WithOnReconnected(connected),
		ws.WithOnReconnecting(func() { report(bot.Reconnecting, "") }),
		ws.WithOnError(func(err error) { report(bot.Reconnecting, err.Error()) }),
	).Start(ctx)
	return fmt.Errorf("the long connection to %s has ended: %w", f.config.BaseUrl, err)
}

// silence is the SDK's logger, as its lines can hold messages and tokens.
type silence struct{}

func (silence) Debug(context.Context, ...any) {}
func (silence) Info(context.Context, ...any)  {}
func (silence) Warn(context.Context, ...any)  {}
func (silence) Error(context.Context, ...any) {}
