// Package fault tells a user's mistakes from other failures, for the exit status.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// The commands' exit statuses.
const (
	Done        = 0
	Failed      = 1
	BadInput    = 2
	Interrupted = 130
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Inputf returns an error that blames a flag or a file of the user's.
func Inputf(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// IsInput reports whether err wraps an error made by Inputf.
func IsInput(err error) bool { return errors.As(err, new(inputError)) }

// ExitStatus returns the status with which a command that met err ends.
func ExitStatus(err error) int {
	switch {
	case err == nil:
		return Done
	case errors.Is(err, context.Canceled):
		return Interrupted
	case IsInput(err):
		return BadInput
	default:
		return Failed
	}
}
