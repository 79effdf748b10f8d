package kernel

import (
	"errors"
	"fmt"

	"acpd/actor"
	"acpd/internal/config"
	"acpd/internal/connection"
	"acpd/persist"
	"acpd/sampler"
)

// ErrNotFound matches the error for a session that is unknown, or not open.
var ErrNotFound = persist.ErrNotFound

// Invalid is the error for a request that is wrong in itself. Nothing was changed.
type Invalid = actor.Invalid

func invalid(format string, args ...any) error { return &Invalid{Reason: fmt.Sprintf(format, args...)} }

// Unavailable is the error for a request that needs a part which is not set up.
type Unavailable struct {
	// What names the part, for a program.
	What string
	// Reason tells a person what is missing, and what to do.
	Reason string
}

func (e *Unavailable) Error() string { return e.Reason }

// NeedsLogin reports whether an error is for want of a model or a key, or is a provider's refusal of a key.
func NeedsLogin(err error) bool {
	missing, _ := errors.AsType[*Unavailable](err)
	failure, _ := errors.AsType[*sampler.Error](err)
	return missing != nil && missing.What == "model" || failure != nil && failure.Class == sampler.ClassAuth
}

// typed turns the errors of the connections' manager into the kernel's own.
func typed(err error) error {
	if missing, ok := errors.AsType[*connection.LoginNeeded](err); ok {
		return &Unavailable{What: "model", Reason: missing.Error()}
	}
	if refusal, ok := errors.AsType[*config.Refusal](err); ok {
		return &Invalid{Reason: refusal.Reason}
	}
	return err
}
