package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/pause"
)

var (
	errExpired = fmt.Errorf("%w: it could not be renewed in time", ErrLost)
	errRevoked = fmt.Errorf("%w: it was released by force", ErrLost)
)

// renewalPeriod leaves time for several more tries before the lease expires.
func renewalPeriod(ttl time.Duration) time.Duration { return ttl / 3 }

// trusted is how much of a TTL a holder relies on. The rest covers clock drift
// and a late timer.
func trusted(ttl time.Duration) time.Duration { return ttl - ttl/10 }

// A Lease is one timed grant of one or more locks. It renews itself until it is
// released or lost, and is safe for concurrent use.
type Lease struct {
	driver Driver
	grant  Grant

	ctx context.Context
	end context.CancelCauseFunc

	mu     sync.Mutex
	start  time.Time   // from before the latest request that started the TTL
	expiry *time.Timer // ends ctx, even while a renewal hangs

	working context.Context // ends when the holder says that it has stopped
	stopped context.CancelFunc

	released   chan struct{}
	releaseErr error // written before released is closed
}

func newLease(parent context.Context, driver Driver, grant Grant) *Lease {
	l := &Lease{driver: driver, grant: grant, start: grant.Start, released: make(chan struct{})}
	l.ctx, l.end = context.WithCancelCause(parent)
	l.working, l.stopped = context.WithCancel(parent)
	l.expiry = time.AfterFunc(l.remaining(), func() { l.end(errExpired) })
	if l.remaining() <= 0 {
		l.end(errExpired) // the holder would otherwise race with the timer
	}
	return l
}

// Fence returns the number that orders this holder after all earlier ones.
func (l *Lease) Fence() Fence { return l.grant.Fence }

// TTL returns the TTL that the store granted.
func (l *Lease) TTL() time.Duration { return l.grant.TTL }

// Context returns a context that ends when the lease is released or may be lost.
// In the second case its [context.Cause] matches [ErrLost].
func (l *Lease) Context() context.Context { return l.ctx }

// Contended returns a channel that is closed once an exclusive lease is known to have a
// rival: it had to wait, or another request has since asked for one of its names. A holder
// can use it to keep a lease between two pieces of work, and give way when that matters.
//
// It is only a hint, because the news can be lost, so keep no lease long on its account.
// It is nil if the driver cannot tell. Those for Redis, etcd and memory can.
func (l *Lease) Contended() <-chan struct{} { return l.grant.Contended }

// Renew renews the lease now. That happens by itself, so the reason to call it is
// the proof: nil means that the lease was still held after the call began.
func (l *Lease) Renew(ctx context.Context) error {
	if l.ctx.Err() != nil {
		return ErrLost
	}
	start := time.Now()
	if _, err := l.driver.Renew(ctx, l.grant.ID); err != nil {
		if errors.Is(err, ErrLost) {
			l.end(err)
		}
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return ErrLost
	}
	if start.After(l.start) {
		l.start = start
		l.expiry.Reset(l.remaining())
	}
	return nil
}

// Release ends the lease's context and then frees its locks. It returns
// [ErrLost] if the lease had been lost. If ctx ends first, the locks are still
// freed, in the background. Releasing again does nothing more.
func (l *Lease) Release(ctx context.Context) error {
	l.end(nil)
	l.stopped()
	select {
	case <-l.released:
		return l.releaseErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Lease) remaining() time.Duration {
	return trusted(l.grant.TTL) - time.Since(l.start)
}

// keep renews the lease until it ends, for whatever reason, and then releases
// it: a lease that may be lost may as well still be blocking others.
func (l *Lease) keep() {
	l.hold()
	if errors.Is(context.Cause(l.ctx), errExpired) {
		// The last tenth of the TTL is the holder's time to stop, so the next must not start in it.
		pause.For(l.working, l.grant.TTL-trusted(l.grant.TTL))
	}
	l.stopped()
	l.releaseErr = l.free()
	close(l.released)
}

// hold renews the lease until it ends.
func (l *Lease) hold() {
	var renewing sync.WaitGroup
	renewing.Go(l.renewUntilEnd)
	select {
	case <-l.grant.Revoked:
		l.end(errRevoked)
	case <-l.ctx.Done():
	}
	renewing.Wait()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.expiry.Stop()
}

// free releases a lease that has ended, and says why if that was because it was lost.
func (l *Lease) free() error {
	err := l.driver.Release(context.WithoutCancel(l.ctx), l.grant.ID)
	if cause := context.Cause(l.ctx); errors.Is(cause, ErrLost) {
		return cause
	}
	return err
}

func (l *Lease) renewUntilEnd() {
	period := renewalPeriod(l.grant.TTL)
	next := time.NewTimer(period - time.Since(l.grant.Start))
	defer next.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-next.C:
		}
		// One call that hangs must not use up the time for the next.
		ctx, cancel := context.WithTimeout(l.ctx, period)
		if next.Reset(period); l.Renew(ctx) != nil {
			next.Reset(period / 8)
		}
		cancel()
	}
}
