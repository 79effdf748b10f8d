package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/disk"
	"acpd/kernel"
)

// Trial is where and how a transcript is run again.
type Trial struct {
	// Dir is as the workspace was when the session began. Only a copy of it is worked in.
	Dir string
	// Mode decides which calls may run. The transcript's own modes count for nothing.
	Mode event.Mode
	// Kernel gives the supervisor and the secrets. Its home and its network are replaced.
	Kernel kernel.Options
}

// Verdict is the outcome of a trial that found no difference.
type Verdict struct{ Turns, Calls, Skipped int }

// Verify feeds a transcript's prompts and model replies through a real kernel. It
// stops at the first [*Difference], so that nothing runs on files that have gone astray.
func Verify(ctx context.Context, events iter.Seq2[event.Event, error], trial Trial) (_ Verdict, err error) {
	recorded, err := record(events)
	if err != nil {
		return Verdict{}, err
	}
	scratch, err := os.MkdirTemp("", "acpd-replay-")
	if err != nil {
		return Verdict{}, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return Verdict{}, err
	}
	v := &verifier{recording: recorded, home: filepath.Join(scratch, "acpd"), model: startModel(), window: -1}
	defer v.model.stop()
	dir := filepath.Join(scratch, "work")
	if err := errors.Join(copyTree(ctx, trial.Dir, dir), os.Mkdir(v.home, 0o700)); err != nil {
		return Verdict{}, fmt.Errorf("cannot copy the workspace: %w", err)
	}

	options := trial.Kernel
	options.NoServers = true // whose tools work outside the copy
	options.Home, options.Dial, options.Interceptors = v.home, v.model.listener.Dial, []actor.Interceptor{v.skipper()}
	options.NoHooks = true   // which could reach out of the copy
	options.NoTracing = true // as its turns are not real
	app, err := kernel.Start(context.WithoutCancel(ctx), options)
	if err != nil {
		return Verdict{}, err
	}
	defer func() { err = cmp.Or(err, app.Close()) }()
	if err := v.open(app.Service(), dir, trial.Mode); err != nil {
		return Verdict{}, err
	}
	for _, a := range v.acts {
		if err := v.perform(ctx, a); err != nil {
			return Verdict{}, err
		}
	}
	v.want.endStep()
	v.verdict.Turns, v.verdict.Skipped = len(v.cutShort), len(v.skipped)
	return v.verdict, v.compare(true)
}

type verifier struct {
	*recording
	home    string
	model   *model
	service *kernel.Service
	session string
	events  *chatstate.Cursor
	places  *places
	window  int
	got     facts
	verdict Verdict
	detach  func() // the client of the last act
}

func (v *verifier) open(service *kernel.Service, dir string, mode event.Mode) error {
	if err := v.setWindow(0); err != nil {
		return err
	}
	state, err := service.NewSession(kernel.Setup{Dir: dir, Change: kernel.Change{Mode: &mode, Model: new("replay/recorded"), SystemSuffix: new(conversationMark)}})
	if err != nil {
		return err
	}
	v.service, v.session, v.detach = service, state.ID, func() {}
	v.places = newPlaces(v.recording, dir, filepath.Join(v.home, "sessions", state.ID, "output"))
	v.events, err = service.Subscribe(state.ID)
	return err
}

// setWindow gives the model the recorded one's, so that compaction comes about when it did.
func (v *verifier) setWindow(window int) error {
	if window == v.window {
		return nil
	}
	v.window = window
	text := fmt.Sprintf("[connections.replay]\nbase_url = 'http://%s'\ncontext_window = %d\n", v.model.listener.Addr(), max(window, 0))
	return disk.ReplaceFile(config.File(v.home), []byte(text), 0o600)
}

func (v *verifier) skipper() actor.Interceptor {
	return actor.Interceptor{Name: "replay", At: actor.BeforeCall, Run: func(_ context.Context, m actor.Moment) (actor.Verdict, error) {
		if recorded, skipped := v.skipped[m.Call.ID]; skipped {
			return actor.Verdict{Refuse: event.PlainText(skipping(recorded).Content)}, nil
		} else if !m.Rewritten {
			return actor.Verdict{Rewrite: v.places.moved(v.rewritten[m.Call.ID], inJSON)}, nil
		}
		return actor.Verdict{}, nil
	}}
}

// perform plays the user's part in one act, and then the model's until it is over.
func (v *verifier) perform(ctx context.Context, a *act) error {
	ticket, err := v.submit(a)
	if err != nil {
		return err
	}
	for steps := a.steps; ; {
		var asked request
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticket.Done():
			return v.compare(false)
		case asked = <-v.model.asked:
		}
		if err := v.compare(false); err != nil {
			return err
		}
		switch {
		case asked.forSummary:
			asked.answer <- v.nextSummary()
		case len(steps) == 0: // as the turn was cut short, or else the next comparison says so
			err = v.service.Cancel(v.session, ticket.Prompt)
		default:
			err = v.answer(asked, steps[0])
			steps = steps[1:]
		}
		if err != nil {
			return err
		}
	}
}

func (v *verifier) submit(a *act) (*actor.Ticket, error) {
	if i := slices.IndexFunc(a.steps, func(s step) bool { return !s.overflow }); i >= 0 {
		wait, err := v.service.Configure(v.session, kernel.Change{Tools: new(append([]string{}, a.tools...))})
		if err == nil {
			_, err = wait()
		}
		if err := cmp.Or(err, v.setWindow(a.steps[i].Meter.Window)); err != nil {
			return nil, fmt.Errorf("cannot set the session up as it was recorded: %s", err.Error())
		}
	}
	v.detach()
	var err error
	v.detach, err = v.service.Attach(v.session, kernel.Client{Ask: func(_ context.Context, q actor.Question) actor.Answer {
		approved := strings.HasPrefix(q.Call, event.AsidePrefix) && slices.Contains(a.approved, q.Title)
		return actor.Answer{Allowed: a.agreed && a.command || approved, Reason: fmt.Sprintf("This call needs --mode %s.", q.Mode)}
	}})
	if err != nil {
		return nil, err
	}
	prompt := actor.Prompt{Content: a.content, Literal: !a.command && !a.typed}
	if a.command { // which may name a file
		prompt.Content = []event.Content{event.Text(v.places.moved(event.PlainText(a.content), asItIs))}
	}
	return v.service.Prompt(v.session, prompt)
}

func (v *verifier) answer(asked request, s step) error {
	for _, content := range s.steering {
		if _, err := v.service.Steer(v.session, content); err != nil {
			return err
		}
	}
	s.Calls = slices.Clone(s.Calls)
	for i := range s.Calls {
		s.Calls[i].Arguments = v.places.moved(s.Calls[i].Arguments, inJSON)
	}
	asked.answer <- s
	return nil
}

func (v *verifier) nextSummary() step {
	s := step{text: "The transcript holds no summary here.", Finish: event.FinishStop}
	if len(v.summaries) > 0 {
		s.text, v.summaries = v.summaries[0], v.summaries[1:]
	}
	return s
}
