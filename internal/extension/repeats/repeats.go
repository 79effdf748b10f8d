// Package repeats stops a model that goes round in circles.
//
// A step repeats another if it makes the same calls and gets the same results.
// That catches a model that alternates between two mistakes, and spares a poll
// whose answer changes. Any step that is new shows progress and clears the
// count, so the same quiet build after each of many edits is no loop either.
package repeats

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/sampler"
)

const (
	memory = 20 // steps
	// The model is nudged at every third time, until it is stopped.
	nudgeEvery, stopAt = 3, 9
)

// Interceptor watches one session.
func Interceptor() actor.Interceptor {
	var w watch
	return actor.Interceptor{Name: "repeats", At: actor.BeforeStep, Run: func(ctx context.Context, m actor.Moment) (actor.Verdict, error) {
		if m.Step == 1 { // the user has spoken, and may want it all again
			w = watch{}
			return actor.Verdict{}, nil
		}
		step, err := m.Log.LastStep(ctx)
		if err != nil || len(step) == 0 || len(step[0].Calls) == 0 {
			return actor.Verdict{}, err
		}
		switch times := w.add(fingerprintOf(step)); {
		case times >= stopAt:
			return actor.Verdict{Reason: event.StopRepeating, Refuse: fmt.Sprintf(
				"The model made the same calls with the same results %d times, so acpd stopped it. Tell it how to go on, or pick another model.", times)}, nil
		case times%nudgeEvery == 0:
			return actor.Verdict{}, m.Log.Record(ctx, event.Context{Text: fmt.Sprintf(
				"You have now made these same calls %d times, with the same results. Repeating them will not help, and will end your turn. "+
					"Try another way, or tell the user what blocks you.", times)})
		}
		return actor.Verdict{}, nil
	}}
}

type fingerprint [sha256.Size]byte

func fingerprintOf(step []sampler.Message) fingerprint {
	hash := sha256.New()
	for _, m := range step {
		for _, call := range m.Calls {
			fmt.Fprint(hash, call.Name, "\x00", call.Arguments, "\x00")
		}
		if m.Role == sampler.Tool {
			for _, c := range m.Content {
				writeSteady(hash, c.Data.Value)
			}
		}
	}
	return fingerprint(hash.Sum(nil))
}

// writeSteady leaves out what differs between two runs of a command that did
// the same: timings such as 0.04s, and the name of the file that holds long output.
func writeSteady(w io.Writer, text string) {
	steady := make([]byte, 0, len(text))
	for word := range strings.FieldsSeq(text) {
		number, isTime := strings.CutSuffix(strings.Trim(word, "(),."), "s")
		isTime = isTime && strings.Contains(number, ".") && strings.Trim(number, "0123456789.m") == ""
		isSpill := strings.HasSuffix(word, ".log") && strings.Contains(word, "shell-")
		if !isTime && !isSpill {
			steady = append(append(steady, word...), ' ')
		}
	}
	_, _ = w.Write(append(steady, 0)) // a hash never fails
}

type watch struct {
	recent []fingerprint
	times  map[fingerprint]int // since the last step that was new
}

// add returns how often a step has been made without anything new in between.
func (w *watch) add(step fingerprint) int {
	if !slices.Contains(w.recent, step) {
		w.times = map[fingerprint]int{}
	}
	w.recent = append(w.recent[max(0, len(w.recent)-memory+1):], step)
	w.times[step]++
	return w.times[step]
}
