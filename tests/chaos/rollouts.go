package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
)

// What an operator does on purpose.

func rollingRestart(ctx context.Context, r *round) error { return r.roll(ctx, r.Setup) }

// switchBackend goes to the other backend and back. Halfway, the replicas do not
// exclude each other, and Redis's fences are far above etcd's.
func switchBackend(ctx context.Context, r *round) error {
	other := r.Setup
	other.Backend = map[rig.Backend]rig.Backend{rig.Redis: rig.Etcd, rig.Etcd: rig.Redis}[other.Backend]
	for _, setup := range []rig.Setup{other, r.Setup} {
		if err := r.roll(ctx, setup); err != nil {
			return err
		}
	}
	return r.awaitTakeover(ctx)
}

// roll restarts the replicas with a setup, one at a time.
func (r *round) roll(ctx context.Context, setup rig.Setup) error {
	for _, i := range r.rand.Perm(len(r.Replicas)) {
		p := r.Replicas[i]
		if err := r.Configure(ctx, p, setup); err != nil {
			return err
		}
		r.note("%v is sent SIGTERM", p)
		if status, err := p.Stop(ctx); err != nil {
			return err
		} else if status != 0 {
			return fmt.Errorf("%v exited with status %d", p, status)
		}
		started := r.note("it starts on %s", setup.Backend)
		if err := p.Start(ctx); err != nil {
			return err
		}
		if err := r.awaitSales(ctx, started, afterAnything); err != nil {
			return err
		}
		if err := r.onEachReplica(ctx, r.awaitCommit); err != nil {
			return err
		}
		r.dwell(ctx, time.Second/3)
	}
	return nil
}
