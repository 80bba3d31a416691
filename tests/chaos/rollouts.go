package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// What an operator does on purpose.

func rollingRestart(ctx context.Context, r *round) error {
	for _, i := range r.rand.Perm(len(r.Replicas)) {
		if err := r.restart(ctx, r.Replicas[i], r.Setup); err != nil {
			return err
		}
	}
	return nil
}

// switchBackend goes to the other backend and back. Redis's fences are far above
// etcd's, so one of the two ways needs a takeover.
func switchBackend(ctx context.Context, r *round) error {
	r.promised.LowersFences = true
	other := r.Setup
	other.Backend = map[rig.Backend]rig.Backend{rig.Redis: rig.Etcd, rig.Etcd: rig.Redis}[other.Backend]
	for _, setup := range []rig.Setup{other, r.Setup} {
		for switched, i := range r.rand.Perm(len(r.Replicas)) {
			if switched > 0 {
				if err := r.overtakeHolder(ctx); err != nil {
					return err
				}
			}
			if err := r.restart(ctx, r.Replicas[i], setup); err != nil {
				return err
			}
		}
		if err := r.awaitCommits(ctx, time.Now(), afterAnything); err != nil {
			return err
		}
	}
	return r.awaitTakeover(ctx)
}

// overtakeHolder shows that the halves do not exclude each other: one sells while a
// holder in the other has a read in hand, and a lease that is still good. It aims
// again if the freeze also caught a transaction whose rows held the others up.
func (r *round) overtakeHolder(ctx context.Context) error {
	const aims = 4
	for range aims {
		var overtaken bool
		_, err := r.strike(ctx, cluster.Loaded, func(h holder) (err error) {
			if err = r.awaitSales(ctx, time.Now(), afterAnything); err == nil {
				overtaken, err = r.stillHolds(ctx, h)
			}
			return err
		})
		if overtaken || err != nil {
			return err
		}
	}
	return violated(check.FaultMissed, "%d times, nothing was sold until the holder had lost its lease", aims)
}

func (r *round) restart(ctx context.Context, p *rig.Replica, setup rig.Setup) error {
	if err := r.Configure(ctx, p, setup); err != nil {
		return err
	}
	r.note("%v is sent SIGTERM", p)
	if status, err := p.Stop(ctx); err != nil {
		return err
	} else if status != 0 {
		return fmt.Errorf("%v exited with status %d", p, status)
	}
	started := r.note("it starts with %+v", setup)
	if err := p.Start(ctx); err != nil {
		return err
	}
	if err := r.awaitSales(ctx, started, afterAnything); err != nil {
		return err
	}
	r.dwell(ctx, time.Second/2)
	return nil
}
