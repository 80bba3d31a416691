package main

import (
	"context"
	"errors"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/traffic"
	"github.com/lockstock/lockstock/tests/check"
)

// The faults of the counter on lockd.

// freezeWorker is the pause with which Jepsen lost updates under etcd's lock.
func freezeWorker(ctx context.Context, r *round) error {
	counter, ok := r.workload.(*traffic.Counter)
	if !ok {
		return errors.New("only a counter has workers to freeze")
	}
	thaw, err := counter.FreezeHolder(ctx)
	if err != nil {
		return violated(check.FaultMissed, "%v", err)
	}
	defer thaw()
	return r.awaitSales(ctx, r.note("the holder is frozen between its read and its write"), afterAHolder)
}

// killLockd kills each in turn, so the one that the workers are using is hit.
func killLockd(ctx context.Context, r *round) error {
	lockd, err := r.Lockd(ctx)
	if err != nil {
		return err
	}
	for _, p := range lockd.Replicas {
		err := await(ctx, check.FaultMissed, "a holder", func(ctx context.Context) (bool, error) {
			leases, err := r.leases(ctx, r.Store)
			return len(leases) > 0, err
		})
		if err != nil {
			return err
		}
		if err := r.inflict(killed, p); err != nil {
			return err
		}
		if err := r.awaitSales(ctx, time.Now(), afterAHolder); err != nil {
			return err
		}
		if err := p.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}
