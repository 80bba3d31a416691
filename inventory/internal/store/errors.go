package store

import (
	"errors"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var (
	// ErrNotFound means that there is no such row.
	ErrNotFound = errors.New("not found")

	// ErrUnreachable means that the server could not be opened, but may be later.
	ErrUnreachable = errors.New("does not answer")

	// ErrConflict means that another commit came between the load and this one,
	// which applied nothing. Load and decide again.
	ErrConflict = errors.New("changed since it was loaded")

	// ErrDuplicate is the [ErrConflict] of a unique key that is taken.
	ErrDuplicate = fmt.Errorf("%w: a key is taken", ErrConflict)

	// ErrFenced means that a resource has accepted a higher fence.
	ErrFenced = errors.New("a higher fence has been accepted")

	// ErrBusy means that someone else's open transaction is in the way. Nothing
	// was applied.
	ErrBusy = errors.New("blocked by another transaction")

	// ErrCommitUnknown means that COMMIT was sent and no success came back. It
	// may have applied, or may be about to.
	ErrCommitUnknown = errors.New("the commit was not acknowledged")

	// ErrReadOnly means that the server is a replica, or a primary that was demoted.
	ErrReadOnly = errors.New("the database is read-only")

	// ErrNoWrites means that the database can be read, but that writes fail or stall.
	ErrNoWrites = errors.New("the database takes no writes")

	// ErrDiskFull is the [ErrNoWrites] of a disk that has no room. Nothing was applied.
	ErrDiskFull = fmt.Errorf("%w, because its disk is full", ErrNoWrites)

	// ErrUnreadable means that a row holds something that this release cannot read.
	ErrUnreadable = errors.New("a stored record cannot be read")

	// ErrRejected means that the database will not store some row of a write, however
	// often it is asked. Nothing was applied, and a write without that row may succeed.
	ErrRejected = errors.New("the database rejects the change")
)

// A CulpritsError means that some requests of a batch cannot be decided now, and that
// the others can be, without them. Nothing was applied.
type CulpritsError struct {
	Places []int // in [Batch.Requests], in order
	Cause  error // of one of them
}

func (e *CulpritsError) Error() string { return e.Cause.Error() }
func (e *CulpritsError) Unwrap() error { return e.Cause }

// blame returns a [*CulpritsError] if fault finds one in any of the requests.
func blame(requests []stock.Request, fault func(stock.Request) error) error {
	var culprits CulpritsError
	for i, req := range requests {
		if err := fault(req); err != nil {
			culprits.Places, culprits.Cause = append(culprits.Places, i), err
		}
	}
	if culprits.Places == nil {
		return nil
	}
	return &culprits
}

// explain adds to a driver's error the one of this package that it amounts to.
func (d *dialect) explain(err error) error {
	if kind := d.classify(err); kind != nil {
		return fmt.Errorf("%w: %w", kind, err)
	}
	return err
}

// missing says what an [ErrNotFound] or an [ErrUnreadable] is about.
func missing(err error, kind, id string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%s %q was %w", kind, id, err)
	}
	if errors.Is(err, ErrUnreadable) {
		return fmt.Errorf("%s %q: %w", kind, id, err)
	}
	return err
}
