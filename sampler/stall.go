package sampler

import (
	"cmp"
	"fmt"
	"io"
	"time"
)

const (
	// defaultTimeout lets a local model on a CPU read a long prompt, and any
	// model think in silence in the middle of its reply.
	defaultTimeout = 10 * time.Minute
	// tailTimeout replaces it once the outcome is known, and only details are due.
	tailTimeout = 5 * time.Second
)

// stallWatch hangs up on a provider that stays silent. It runs only while we
// wait for the provider, so a slow caller is never taken for a stall.
type stallWatch struct {
	// timeout is the one in force, and afterToken the one from the first token on.
	timeout, afterToken time.Duration
	timer               *time.Timer
	begun, expired      bool
}

func newStallWatch(route Route, hangUp func()) *stallWatch {
	timer := time.AfterFunc(defaultTimeout, hangUp)
	timer.Stop()
	return &stallWatch{timeout: cmp.Or(route.FirstTokenTimeout, defaultTimeout), afterToken: cmp.Or(route.StallTimeout, defaultTimeout), timer: timer}
}

// sawToken says that the model has begun to write. Headers and opening events
// do not show that: servers send them before they read the prompt.
func (w *stallWatch) sawToken() {
	if !w.begun {
		w.begun, w.timeout = true, w.afterToken
	}
}

func (w *stallWatch) start() { w.timer.Reset(w.timeout) }

func (w *stallWatch) stop() {
	if !w.timer.Stop() {
		w.expired = true
	}
}

// expectEnd shortens the wait, for when little is lost by hanging up.
func (w *stallWatch) expectEnd() { w.timeout = min(w.timeout, tailTimeout) }

func (w *stallWatch) failure() *Error {
	setting := "first_token_timeout_seconds"
	if w.begun {
		setting = "stall_timeout_seconds"
	}
	return transient(fewAttempts, fmt.Sprintf("the provider was silent for %v", w.timeout), "check the server, or raise the connection's "+setting)
}

// watchedReader times each read. Any byte is a sign of life, a keep-alive too.
type watchedReader struct {
	source io.Reader
	watch  *stallWatch
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watch.start()
	defer r.watch.stop()
	return r.source.Read(p)
}
