// Package guard contains panics, so that a bug in one tool, extension or
// session fails only the work that met it.
package guard

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/rs/zerolog"
)

// Panic is the error that a contained panic becomes.
type Panic struct {
	Part  string
	Value any
}

func (p *Panic) Error() string { return fmt.Sprintf("%s crashed: %v", p.Part, p.Value) }

// Do runs f. If f panics, Do logs the stack and returns a [*Panic] that names part.
func Do(ctx context.Context, part string, f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Part: part, Value: value}
			zerolog.Ctx(ctx).Error().Err(err).Bytes("stack", debug.Stack()).Msg("panic")
		}
	}()
	return f()
}

// Get is [Do] for a function with a result.
func Get[T any](ctx context.Context, part string, f func() (T, error)) (result T, err error) {
	err = Do(ctx, part, func() (err error) {
		result, err = f()
		return err
	})
	return result, err
}
