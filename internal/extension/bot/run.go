package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"acpd/internal/proc"
	"acpd/internal/secrets"
	"acpd/internal/worker"
)

// run keeps a bot going until ctx ends.
func (m *Manager) run(ctx context.Context, l launch) {
	redactor := secrets.NewRedactor(l.settings.Secret)
	tell := func(r Report) {
		if r.Warning != "" {
			m.log.Warn().Msg(redactor.Redact(r.Warning))
		} else {
			m.publish(Status{r.State, redactor.Redact(r.Detail)})
		}
	}
	tell(Report{State: Starting})

	timing := worker.Usual()
	timing.Backoff = 250 * time.Millisecond // each start is a login at the platform
	w := worker.Start(ctx, worker.Options{Supervisor: m.Executable, Timing: timing, Command: func(context.Context) (proc.Command, error) { return l.command(), nil }})
	defer w.Close()
	for attended := 0; ctx.Err() == nil; {
		state := w.State()
		if state.Failure != nil {
			tell(Report{Status: Status{Failed, state.Failure.Error()}})
		} else if state.Ready && state.Starts != attended {
			attended = state.Starts
			err := m.attend(ctx, w, l.settings, tell)
			select {
			case <-state.Changed: // it has exited, and its last words say more than err
			case <-ctx.Done():
			case <-time.After(timing.Grace):
				w.Restart(err)
			}
		}
		select {
		case <-state.Changed:
		case <-ctx.Done():
		}
	}
}

// attend is the agent for one run of the bot. It returns why that is over.
func (m *Manager) attend(ctx context.Context, w *worker.Manager, settings Settings, tell func(Report)) error {
	ctx, end := context.WithCancel(ctx)
	var listening sync.WaitGroup
	defer listening.Wait()
	defer end()

	body, _ := json.Marshal(settings)
	response, err := w.Do(ctx, http.MethodPost, PathACP, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	connection, switched := response.Body.(io.ReadWriter)
	if !switched {
		return errors.New("it answered " + response.Status + "; install it from the same release as acpd")
	}
	listening.Go(func() { listen(ctx, w, tell) })
	// Hanging up first keeps the bot from passing the agent's goodbyes on as failures: its turns go on.
	defer context.AfterFunc(ctx, func() { _ = response.Body.Close() })()
	m.Speak(context.WithoutCancel(ctx), connection)
	return errors.New("it hung up")
}

func listen(ctx context.Context, w *worker.Manager, tell func(Report)) {
	response, err := w.Do(ctx, http.MethodGet, PathReports, nil)
	if err != nil {
		return // it has ended, which run reports
	}
	defer response.Body.Close()
	for reports := json.NewDecoder(response.Body); ; {
		var report Report
		if reports.Decode(&report) != nil {
			return
		}
		tell(report)
	}
}
