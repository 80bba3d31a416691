package guard

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// Up returns a context that ends, or has ended, when a store goes down.
type Up func() context.Context

// WhileUp admits nobody during an outage, and ends the waits and the permits that
// one overtakes. So callers are told at once, and a replica that is cut off from
// the database does not keep locks that it cannot use.
func WhileUp(g Guard, up Up) Guard { return whileUp{g, up} }

type whileUp struct {
	Guard
	up Up
}

func (w whileUp) Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error) {
	up := w.up()
	if up.Err() != nil {
		return nil, context.Cause(up)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(up, cancel)()

	permit, err := w.Guard.Admit(ctx, names, wait)
	if err != nil {
		return nil, cmp.Or(context.Cause(up), err)
	}
	// The engine releases it too, and reports what goes wrong.
	stop := context.AfterFunc(up, func() { _ = permit.Release(up) })
	return revocable{permit, stop}, nil
}

type revocable struct {
	Permit
	stopWatching func() bool
}

func (r revocable) Release(ctx context.Context) error {
	r.stopWatching()
	return r.Permit.Release(ctx)
}

// OrOptimistic admits a batch with no lock when g fails, and calls unguarded each
// time. Such a batch has no fence, and is safe by the revision check alone.
func OrOptimistic(g Guard, unguarded func()) Guard { return orOptimistic{g, unguarded} }

type orOptimistic struct {
	Guard
	unguarded func()
}

func (o orOptimistic) Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error) {
	permit, err := o.Guard.Admit(ctx, names, wait)
	if err == nil || errors.Is(err, lock.ErrHeld) || ctx.Err() != nil {
		return permit, err
	}
	o.unguarded()
	return unlocked{}, nil
}

func (orOptimistic) Ping(context.Context) error { return nil }
