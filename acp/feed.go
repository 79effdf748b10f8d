package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/guard"
	"acpd/kernel"
)

// feed sends one session's events to the client, on a goroutine of its own.
type feed struct {
	conn    *connection
	id, dir string
	prompts openPrompts
	jobs    chan func()
	ended   chan struct{}
	// newCommands holds a token while the client's list of slash commands may be out of date.
	newCommands chan struct{}

	// The rest belongs to the goroutine.
	cursor         *chatstate.Cursor
	position       event.Position // after what has been translated
	detach         func()
	over           bool // the session has closed
	dropped        bool // the client no longer follows it
	settings       event.Settings
	translator     *translator
	batch          *[]updateParams // gathers the updates of the event that is being translated
	setup          kernel.Setup    // of the request that opened the session
	commandsDue    <-chan time.Time
	commandsDelays []time.Duration // those that follow commandsDue
	commandsSent   bool
	prompted       bool
	// offered says that it has been told of held prompts, and missedEnd that a turn ended while it was away.
	offered, missedEnd bool
}

// opening is how a client came to a session.
type opening struct {
	isNew bool
	setup kernel.Setup
	// after, if set, is where its replay begins.
	after *position
}

func (c *connection) startFeed(id, dir string) *feed {
	f := &feed{conn: c, id: id, dir: dir, jobs: make(chan func()), ended: make(chan struct{}), newCommands: make(chan struct{}, 1)}
	f.prompts.byID = map[string]openPrompt{}
	f.translator = newTranslator(*c.offers.Load(), f.send)
	if f.translator.offers.Subagents {
		f.translator.children = &childSessions{parent: id, sendTo: f.sendTo, announced: map[string]bool{}}
	}
	c.feeding.Go(f.run)
	return f
}

func (f *feed) run() {
	defer close(f.ended)
	for !f.over && !f.dropped {
		var ready <-chan struct{}
		if f.cursor != nil {
			ready = f.cursor.Ready()
		}
		newCommands := f.newCommands
		if !f.commandsSent { // the first list must follow the response to session/new
			newCommands = nil
		}
		select {
		case <-ready:
			f.forward()
		case job := <-f.jobs:
			f.forward()
			job()
		case <-f.commandsDue:
			f.sendCommands()
			f.startCommandsTimer()
		case <-newCommands:
			f.sendCommands()
		case <-f.translator.rested:
			f.translator.sendTails()
		case <-f.conn.hungUp:
			f.dropped = true
		}
	}
	if f.detach != nil {
		f.detach()
	}
	handedOver := f.over && errors.Is(f.conn.service.NotOpen(f.id), kernel.ErrHandedOver)
	if f.over {
		f.prompts.answer("")
		if bool(f.translator.offers.Meta.Acpd.Progress) && !handedOver {
			f.send(progressUpdate{Kind: "_acpd_closed"})
		}
	}
	f.conn.mu.Lock()
	defer f.conn.mu.Unlock()
	if f.conn.feeds[f.id] == f { // the session was closed by someone else
		delete(f.conn.feeds, f.id)
		if handedOver {
			f.conn.suspended[f.id] = f.suspend()
		}
	}
}

// do runs job on the feed's goroutine, after all events so far have been sent.
// It reports false if the feed or ctx ended first; job may then still run.
func (f *feed) do(ctx context.Context, job func()) bool {
	done := make(chan struct{})
	select {
	case f.jobs <- func() { defer close(done); job() }:
	case <-f.ended:
		return false
	case <-ctx.Done():
		return false
	}
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

// flush returns once all events so far have been sent.
func (f *feed) flush() { f.do(context.Background(), func() {}) }

// subscribe starts the feed off, or over if the client loads a session that it has open.
func (f *feed) subscribe(settings event.Settings, how opening) error {
	err := chatstate.ErrClosed
	f.do(context.Background(), func() {
		if err = nil; f.cursor == nil || how.after != nil {
			if f.cursor, err = f.conn.service.Subscribe(f.id); err != nil {
				f.over = true
				return
			}
		}
		if how.after != nil {
			err = f.replay(*how.after)
		}
		f.setup, f.settings, f.position = how.setup, settings, f.cursor.Position()
		switch {
		case err != nil:
			f.dropped = f.detach == nil
		case !how.isNew:
			if how.after == nil && !f.offered || how.after != nil && (how.after.Seq == 0 || f.missedEnd) { // or else it has been told
				f.offerHeld()
				f.offered = true
			}
			f.sendCommands()
		}
	})
	return err
}

// replay sends the past from a position on. What lies before that is translated in silence, so that open calls are known.
func (f *feed) replay(after position) error {
	if after.Seq > f.cursor.Position().Seq {
		return badParams(fmt.Sprintf("position %s lies beyond the session's end", after))
	}
	f.position, f.missedEnd = after.Position, false
	for e, err := range f.cursor.Past() {
		if err != nil {
			return err
		}
		switch rest, unseen := after.Rest(e); {
		case after.Seq == 0:
			f.translate(e, replayed, 0)
		case unseen:
			if _, ends := e.Body.(event.TurnEnded); ends {
				f.missedEnd = true
			}
			f.show(rest, after.updates)
			after.updates = 0
		default:
			if configured, ok := e.Body.(event.Configured); ok {
				f.settings = configured.Settings
			}
			f.gather(e, replayed)
		}
	}
	return nil
}

func (f *feed) forward() {
	if f.cursor == nil {
		return
	}
	events, err := f.cursor.Take()
	if f.over = err != nil; f.over && !errors.Is(err, io.EOF) {
		f.conn.log.Warn().Err(err).Str("session", f.id).Msg("a client that fell behind cannot catch up")
	}
	for _, e := range events {
		f.show(e, 0)
	}
}

// show sends an event that is news to the client, less the first updates if it has had them.
func (f *feed) show(e event.Event, had int) {
	switch body := e.Body.(type) {
	case event.Configured:
		f.sendSettings(body.Settings)
		f.translate(e, live, had)
	case event.Rewound:
		f.translator.recallTasks(f.cursor.Past())
		f.translate(e, live, had)
	case event.TurnStarted:
		f.translate(e, f.originOf(body.Prompt), had)
	case event.CommandRan:
		f.translate(e, f.originOf(body.Prompt), had)
	case event.TurnEnded:
		from := f.originOf(body.Prompt)
		if f.translator.offers.isZed() && f.prompts.needsLogin(body.Prompt) {
			from = live // Zed discards the message of error -32000, so the reason goes into the thread
		}
		f.translate(e, from, had)
		f.prompts.answer(body.Prompt)
	default:
		f.translate(e, live, had)
	}
}

// originOf also repeats the list of commands at the client's first prompt, in case it missed that.
func (f *feed) originOf(prompt string) origin {
	if !f.prompts.has(prompt) || bool(f.translator.offers.Meta.Acpd.Echo) {
		return live
	}
	if !f.prompted {
		f.prompted = true
		f.sendCommands()
	}
	return requested
}

func (f *feed) translate(e event.Event, from origin, had int) {
	before := f.position
	f.position = before.After(e)
	f.sendBatch(f.gather(e, from), before, had)
}

// gather returns the updates of an event, and sends none.
func (f *feed) gather(e event.Event, from origin) (batch []updateParams) {
	f.batch = &batch
	_ = guard.Do(f.conn.logged, "an update", func() error { // which logs it
		f.translator.translate(e, from)
		return nil
	})
	f.batch = nil
	return batch
}

func (f *feed) sendSettings(now event.Settings) {
	was := f.settings
	f.settings = now
	if now.Mode != was.Mode {
		f.send(modeUpdate{"current_mode_update", now.Mode})
	}
	if now.Mode != was.Mode || now.Model != was.Model || now.ThoughtLevel != was.ThoughtLevel {
		f.send(optionsUpdate{"config_option_update", f.conn.configOptions(f.dir, now)})
	}
}

func (f *feed) send(u update) { f.sendTo(f.id, u) }

func (f *feed) sendTo(session string, u update) {
	if params := (updateParams{SessionID: session, Update: u}); f.batch != nil {
		*f.batch = append(*f.batch, params)
	} else {
		f.conn.sendUpdate(params)
	}
}

func (c *connection) sendUpdate(params updateParams) {
	c.stream.outbox.awaitRoom()
	// Not through jsonrpc2's Notify, which would pass over every token three more times.
	// An error means that the client is gone, which Serve learns by itself.
	_ = c.stream.WriteObject(notification{"2.0", "session/update", params})
}
