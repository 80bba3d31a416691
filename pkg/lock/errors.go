package lock

import (
	"errors"
	"fmt"
)

var (
	// ErrHeld means that others were in the way for as long as the request was
	// willing to wait. The error is a [*HeldError].
	ErrHeld = errors.New("lock is held")

	// ErrTooSoon means that a request with OncePer was skipped. The error is a
	// [*TooSoonError].
	ErrTooSoon = errors.New("too soon for another run")

	// ErrPermitsMismatch means that a semaphore is in use with another size.
	ErrPermitsMismatch = errors.New("semaphore is in use with another size")

	// ErrLost means that a lease has ended, or may have: stop work under it.
	ErrLost = errors.New("lease is lost")

	// ErrUnavailable means that the store did not answer. Try again later.
	ErrUnavailable = errors.New("lock store is unavailable")

	// ErrInvalid means that the request can never succeed as it stands.
	ErrInvalid = errors.New("invalid lock request")

	// ErrClosed means that the Locker was closed.
	ErrClosed = errors.New("locker is closed")
)

// A HeldError says what stood in a request's way. It matches [ErrHeld].
type HeldError struct {
	// Names are those of the request's names that had a holder or, if none had,
	// those that an earlier waiter wanted. There is at least one.
	Names []string

	// Owner is who stood in the way of Names[0].
	Owner string
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("lock %q is held by %q", e.Names[0], e.Owner)
}

func (e *HeldError) Unwrap() error { return ErrHeld }
