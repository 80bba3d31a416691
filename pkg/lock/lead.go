package lock

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/pause"
)

// outagePause is the time between tries at a store that is unavailable.
const outagePause = 250 * time.Millisecond

// Work is done under a lease. It should return soon after its context ends, and
// send the fence with what it writes. It must not close the Locker, which waits for it.
type Work func(ctx context.Context, fence Fence) error

// Lead waits in line for the request's locks, and runs work while it holds them.
// If the lease is lost, it ends work's context, waits for work to return, and
// queues again, to run work again with a new fence. It ignores the request's Wait.
//
// It waits out a store that is unavailable, and a wrong address or password looks
// like one. Call [Locker.Ping] first to learn of those at the start.
//
// If work returns while it still leads, Lead returns its error. When ctx ends or
// the Locker is closed, work's context ends too, but the lease is renewed until
// work has returned. So the next leader does not start while this one is stopping.
//
// To tell those who [Locker.Follow] the lock where the leader is, put its address
// in the request's Owner.
func (l *Locker) Lead(ctx context.Context, req Request, work Work) error {
	req.Wait = Forever
	var outage error // the last, in case ctx ends in the middle of the next try
	for {
		t := l.run(ctx, req, work)
		switch {
		case t.lost != nil:
		case errors.Is(t.refused, ErrUnavailable), errors.Is(t.refused, ErrLost):
			outage = t.refused
			pause.For(ctx, outagePause)
		case t.refused != nil && ctx.Err() != nil:
			return errors.Join(t.refused, outage)
		default:
			return t.err()
		}
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), t.err())
		}
	}
}

// A term is how one attempt to work under a lease ended.
type term struct {
	refused error // why there was no lease
	failed  error // what work returned
	lost    error // why the lease ended before work did
}

func (t term) err() error {
	if t.lost != nil {
		return errors.Join(t.lost, t.failed)
	}
	return cmp.Or(t.refused, t.failed)
}

// run does work under a lease, and releases that only after work has returned.
func (l *Locker) run(ctx context.Context, req Request, work Work) (t term) {
	if !l.enter() {
		return term{refused: ErrClosed}
	}
	defer l.busy.Done()
	grant, err := l.grant(ctx, req)
	if err != nil {
		return term{refused: err}
	}

	lease := newLease(context.Background(), l.driver, grant)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var holding sync.WaitGroup
	holding.Go(lease.hold)
	defer context.AfterFunc(lease.ctx, func() { stop(context.Cause(lease.ctx)) })()
	defer context.AfterFunc(l.open, func() { stop(ErrClosed) })()
	defer func() { // even if work panics
		lease.end(nil)
		holding.Wait()
		// If the store cannot be told, the lease expires, and the work is no less done.
		if err := lease.free(); errors.Is(err, ErrLost) {
			t.lost = err
		}
	}()
	if lease.ctx.Err() == nil {
		t.failed = work(ctx, grant.Fence)
	}
	return t
}
