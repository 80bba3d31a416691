package lock

import (
	"context"
	"time"
)

// A Driver keeps locks in one kind of store. It neither validates requests nor
// renews granted leases: a [Locker] does both. Its methods are safe for
// concurrent use, and package locktest checks what is promised here.
//
// Every method returns the context's error once the context ends, and
// [ErrUnavailable] once the store has failed to answer for [CallTimeout].
type Driver interface {
	// Acquire grants all of the request's names or none. It waits its turn, in
	// arrival order, for up to Request.Wait, and then returns a [*HeldError].
	// It returns [ErrPermitsMismatch] without waiting.
	// Whatever the error, it leaves nothing behind that blocks others.
	Acquire(ctx context.Context, req Request) (Grant, error)

	// Renew starts a lease's TTL again and returns it. It returns [ErrLost] for
	// a lease that has ended or never was, and never revives one.
	Renew(ctx context.Context, id LeaseID) (time.Duration, error)

	// Release ends a lease and wakes those who wait for its names. It returns
	// [ErrLost] for a lease that had already ended or never was.
	Release(ctx context.Context, id LeaseID) error

	// List describes, in order of name, the locks that begin with prefix and
	// have a holder or a waiter.
	List(ctx context.Context, prefix string) ([]Status, error)

	// ForceRelease ends the whole of every lease that holds name. Waiters keep
	// their places. It is no error if nobody holds the name.
	ForceRelease(ctx context.Context, name string) error

	// Ping returns nil if the store can grant locks now.
	Ping(ctx context.Context) error

	// Close frees the driver's connections and goroutines.
	Close() error
}

// CallTimeout is how long a driver waits for its store to answer one call.
const CallTimeout = 2 * time.Second

// A LeaseID proves ownership of a lease. It cannot be guessed, and no listing
// shows it.
type LeaseID string

// A Fence orders the holders of a name: each exclusive grant has a higher one
// than the grants before it, and a lower one than those after it. Leases that can
// hold a name together have no order among themselves. Fences are positive and
// below 2^53, so they survive JSON.
type Fence int64

// A Grant is a lease as a driver hands it over.
type Grant struct {
	ID    LeaseID
	Fence Fence

	// TTL is what the store really granted, which may differ from what was asked.
	TTL time.Duration

	// Start is a reading of the local clock from before the request that last
	// started the TTL, and not from before the call to Acquire. The lease cannot
	// expire before Start plus TTL.
	Start time.Time

	// Revoked is closed when the driver hears that the lease was ended by
	// force. If it is nil, the holder finds out at its next renewal.
	Revoked <-chan struct{}

	// Contended is what [Lease.Contended] returns.
	Contended <-chan struct{}
}

// Status is who holds a lock and who waits for it, first in line first.
type Status struct {
	Name    string   `json:"name"`
	Holders []Holder `json:"holders"`
	Waiters []Waiter `json:"waiters"`
}

// A Holder is a lease as others see it.
type Holder struct {
	Owner   string    `json:"owner"`
	Fence   Fence     `json:"fence"`
	Mode    Mode      `json:"mode"`
	Permits int       `json:"permits,omitzero"`
	Since   time.Time `json:"since" doc:"When it asked, by its own clock."`
}

// A Waiter is a request that stands in line.
type Waiter struct {
	Owner   string    `json:"owner"`
	Mode    Mode      `json:"mode"`
	Permits int       `json:"permits,omitzero"`
	Since   time.Time `json:"since" doc:"When it asked, by its own clock."`
}
