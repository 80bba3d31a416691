package lock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Limits on [Request.OncePer].
const (
	MinPeriod = time.Second
	MaxPeriod = 31 * 24 * time.Hour
)

// A TooSoonError says why a run was skipped. It matches [ErrTooSoon].
type TooSoonError struct {
	Name string

	// Owner is who began the last run, or who holds the lock if Held is true.
	Owner string

	// Held is true if a run is due, but the lock is held. Otherwise the last run began Ago.
	Held bool
	Ago  time.Duration
}

func (e *TooSoonError) Error() string {
	if e.Held {
		return fmt.Sprintf("too soon: lock %q is held by %q now", e.Name, e.Owner)
	}
	return fmt.Sprintf("too soon: %q began a run of %q %v ago", e.Owner, e.Name, e.Ago.Round(time.Millisecond))
}

func (e *TooSoonError) Unwrap() error { return ErrTooSoon }

// A OnceAcquirer is a [Driver] that remembers when a name's last run began.
type OnceAcquirer interface {
	// AcquireOnce is Acquire for a request with OncePer. Unless it returns a
	// [*TooSoonError], it records that a run begins now. The record outlives the
	// lease, and is removed when the period is over. After any other error the
	// run may have been recorded.
	AcquireOnce(ctx context.Context, req Request) (Grant, error)
}

// AcquireOnce calls a driver that is a [OnceAcquirer]. For any other, the error
// matches both [ErrInvalid] and [errors.ErrUnsupported].
func AcquireOnce(ctx context.Context, d Driver, req Request) (Grant, error) {
	if once, ok := d.(OnceAcquirer); ok {
		return once.AcquireOnce(ctx, req)
	}
	return Grant{}, fmt.Errorf("%w: %w: this store cannot remember when a run began; Redis, etcd, MySQL and files can", ErrInvalid, errors.ErrUnsupported)
}

// OncePer runs work under the lock of that name, and returns its error. If a run
// of that name began less than period ago, anywhere, or still holds the lock, it
// returns a [*TooSoonError] at once. A run that fails uses up its period too.
//
// The context that work is given ends with ctx, or when the lease may be lost. In
// the second case the error matches [ErrLost].
func (l *Locker) OncePer(ctx context.Context, name string, period time.Duration, work Work) error {
	if err := CheckPeriod(period); err != nil {
		return err
	}
	return l.run(ctx, Request{Names: []string{name}, OncePer: period}, work).err()
}

// CheckPeriod returns [ErrInvalid] for a period outside [MinPeriod] to [MaxPeriod].
func CheckPeriod(period time.Duration) error {
	if period < MinPeriod || period > MaxPeriod {
		return fmt.Errorf("%w: period %v is not between 1s and 744h (31 days)", ErrInvalid, period)
	}
	return nil
}
