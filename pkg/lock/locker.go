package lock

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

// DefaultTTL is the TTL of a Locker that was given none.
const DefaultTTL = 10 * time.Second

// Options are a Locker's defaults for the requests that leave them out.
type Options struct {
	Owner string        // the default is "host:pid"
	TTL   time.Duration // the default is DefaultTTL
}

// A Locker acquires leases and keeps them alive. It is safe for concurrent use.
type Locker struct {
	driver   Driver
	defaults Options

	open  context.Context // ends with ErrClosed
	close context.CancelCauseFunc

	mu   sync.Mutex     // orders additions to busy before Close waits for it
	busy sync.WaitGroup // acquisitions and leases that still need the driver
}

// New returns a Locker that owns the driver and will close it.
func New(driver Driver, opts Options) *Locker {
	host, _ := os.Hostname() // only a label, so it may stay empty
	opts.Owner = cmp.Or(opts.Owner, fmt.Sprintf("%s:%d", host, os.Getpid()))
	opts.TTL = cmp.Or(opts.TTL, DefaultTTL)
	l := &Locker{driver: driver, defaults: opts}
	l.open, l.close = context.WithCancelCause(context.Background())
	return l
}

// Acquire takes all the names, and waits in line for them until ctx ends. The
// lease does not end with ctx.
func (l *Locker) Acquire(ctx context.Context, names ...string) (*Lease, error) {
	return l.AcquireRequest(ctx, Request{Names: names, Wait: Forever})
}

// TryAcquire takes all the names if it can without waiting, and otherwise
// returns a [*HeldError].
func (l *Locker) TryAcquire(ctx context.Context, names ...string) (*Lease, error) {
	return l.AcquireRequest(ctx, Request{Names: names})
}

// AcquireRequest is [Locker.Acquire] with every choice open.
func (l *Locker) AcquireRequest(ctx context.Context, req Request) (*Lease, error) {
	if !l.enter() {
		return nil, ErrClosed
	}
	defer l.busy.Done()

	grant, err := l.grant(ctx, req)
	if err != nil {
		return nil, err
	}
	lease := newLease(l.open, l.driver, grant)
	l.busy.Go(lease.keep)
	return lease, nil
}

// Grant is [Locker.AcquireRequest] for a server that acquires on behalf of others.
// Nothing renews or releases the lease but [Locker.Renew] and [Locker.Release], so
// it outlives the Locker where the driver allows that.
func (l *Locker) Grant(ctx context.Context, req Request) (Grant, error) {
	if !l.enter() {
		return Grant{}, ErrClosed
	}
	defer l.busy.Done()
	return l.grant(ctx, req)
}

// Renew starts the TTL of a lease from [Locker.Grant] again, and returns it.
func (l *Locker) Renew(ctx context.Context, id LeaseID) (time.Duration, error) {
	return l.driver.Renew(ctx, id)
}

// Release ends a lease from [Locker.Grant].
func (l *Locker) Release(ctx context.Context, id LeaseID) error {
	return l.driver.Release(ctx, id)
}

// grant returns a grant with most of its TTL ahead of it.
func (l *Locker) grant(ctx context.Context, req Request) (Grant, error) {
	req.Owner = cmp.Or(req.Owner, l.defaults.Owner)
	req.TTL = cmp.Or(req.TTL, l.defaults.TTL)
	req, err := req.normalized()
	if err != nil {
		return Grant{}, err
	}

	ctx, cancel := l.whileOpen(ctx)
	defer cancel()

	var grant Grant
	if req.OncePer > 0 {
		grant, err = AcquireOnce(ctx, l.driver, req)
	} else {
		grant, err = l.driver.Acquire(ctx, req)
	}
	if err == nil && time.Since(grant.Start) > renewalPeriod(grant.TTL) {
		grant.Start = time.Now()
		if _, err = l.driver.Renew(ctx, grant.ID); err != nil {
			// The caller must not wait for a store that is down. If this fails, the lease expires.
			l.busy.Go(func() { _ = l.driver.Release(context.WithoutCancel(ctx), grant.ID) })
		}
	}
	if err != nil {
		return Grant{}, l.closedOr(err)
	}
	return grant, nil
}

// whileOpen returns a context that also ends when the Locker is closed.
func (l *Locker) whileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.open, cancel)
	return ctx, func() { stop(); cancel() }
}

func (l *Locker) closedOr(err error) error { return cmp.Or(context.Cause(l.open), err) }

// List describes, in order of name, the locks that begin with prefix and have a
// holder or a waiter. No list in the result is nil, which JSON would show as null.
func (l *Locker) List(ctx context.Context, prefix string) ([]Status, error) {
	locks, err := l.driver.List(ctx, prefix)
	return withoutNil(locks), err
}

// ListPage is [Locker.List] for a part of the list. With a driver that is a [Pager],
// it reads only the locks that it returns.
func (l *Locker) ListPage(ctx context.Context, q Query) (Page, error) {
	page, err := ListPage(ctx, l.driver, q)
	page.Locks = withoutNil(page.Locks)
	return page, err
}

func withoutNil(locks []Status) []Status {
	for i, s := range locks {
		locks[i].Holders, locks[i].Waiters = append([]Holder{}, s.Holders...), append([]Waiter{}, s.Waiters...)
	}
	return append([]Status{}, locks...)
}

// ForceRelease ends the leases that hold name, with all their other names. Their
// holders are told as soon as the news can arrive, which may be after the next
// holder has started.
func (l *Locker) ForceRelease(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return l.driver.ForceRelease(ctx, name)
}

// Ping returns nil if the store can grant locks now.
func (l *Locker) Ping(ctx context.Context) error {
	return l.driver.Ping(ctx)
}

// Close ends every wait with [ErrClosed], releases every [Lease] and closes the
// driver.
func (l *Locker) Close() error {
	l.mu.Lock()
	wasOpen := l.open.Err() == nil
	l.close(ErrClosed)
	l.mu.Unlock()
	if !wasOpen {
		return nil
	}
	l.busy.Wait()
	return l.driver.Close()
}

// enter adds to busy, unless the Locker is closed.
func (l *Locker) enter() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.Err() != nil {
		return false
	}
	l.busy.Add(1)
	return true
}
