package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// errOutage marks an error whose cause has been logged already, so that it is not logged
// again for every batch.
var errOutage = errors.New("outage")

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
		return nil, outageOf(up)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(up, cancel)()

	permit, err := w.Guard.Admit(ctx, names, wait)
	if err != nil && up.Err() != nil {
		return nil, outageOf(up)
	} else if err != nil {
		return nil, err
	}
	// The engine releases it too, and reports what goes wrong.
	stop := context.AfterFunc(up, func() { _ = permit.Release(up) })
	return revocable{permit, stop}, nil
}

func outageOf(up context.Context) error { return fmt.Errorf("%w: %w", errOutage, context.Cause(up)) }

type revocable struct {
	Permit
	stopWatching func() bool
}

func (r revocable) Release(ctx context.Context) error {
	r.stopWatching()
	return r.Permit.Release(ctx)
}

func (r revocable) Keep() bool { return r.stopWatching() && r.Permit.Keep() }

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
	return NoLocks.Admit(ctx, names, wait)
}
