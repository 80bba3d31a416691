package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// The roll from the release to today's program.

// upgrade replaces one replica after another, and the first migrates the database. At
// each stage one replica is alone of its version, and must keep the other two out.
func upgrade(ctx context.Context, r *round) error {
	if err := r.awaitRegulars(ctx); err != nil {
		return err
	}
	r.Setup.Released = false
	first, second, last := r.Replicas[0], r.Replicas[1], r.Replicas[2]
	for _, stage := range []struct{ upgraded, alone *rig.Replica }{{first, first}, {second, last}} {
		if err := r.restart(ctx, stage.upgraded, r.Setup); err != nil {
			return err
		}
		if err := r.elect(ctx, stage.alone); err != nil {
			return err
		}
		if err := r.awaitRegulars(ctx); err != nil {
			return err
		}
		if err := r.keepOthersOut(ctx, stage.alone); err != nil {
			return err
		}
	}
	if err := r.restart(ctx, last, r.Setup); err != nil {
		return err
	}
	r.promised.SilentUntil = r.note("the release has gone, so every change has an event")
	return r.awaitRegulars(ctx)
}

// upgradeApart gives today's program locks that the release cannot see.
func upgradeApart(ctx context.Context, r *round) error {
	apart := r.Setup
	apart.Released, apart.Flags = false, "--lock-namespace apart"
	if err := r.restart(ctx, r.Replicas[0], apart); err != nil {
		return err
	}
	return r.keepOthersOut(ctx, r.Replicas[1])
}

// elect makes a replica the queue's worker, if there is a queue, by restarting those
// that are ahead of it in line.
func (r *round) elect(ctx context.Context, p *rig.Replica) error {
	if r.Setup.Strategy != "queue" {
		return nil
	}
	return await(ctx, check.FaultMissed, p.String()+" to be the worker", func(ctx context.Context) (bool, error) {
		leases, err := r.leases(ctx, r.Store)
		if len(leases) == 0 || err != nil {
			return false, err
		}
		i := slices.IndexFunc(r.Replicas, func(q *rig.Replica) bool { return q.Owns(leases[0].Owner) })
		if i < 0 { // the lease of one that has since restarted
			return false, nil
		}
		if worker := r.Replicas[i]; worker != p {
			return false, r.restart(ctx, worker, worker.Setup)
		}
		return true, nil
	})
}

// keepOthersOut freezes a replica with the hot lock. The others must sell nothing while
// the lock store shows its lease, and must then take over.
func (r *round) keepOthersOut(ctx context.Context, p *rig.Replica) error {
	h, err := r.catchReplica(ctx, p, cluster.Loaded)
	if err != nil {
		return err
	}
	pause := check.Pause{While: fmt.Sprintf("%v held the lock", p), From: time.Now()}
	err = await(ctx, check.NoRecovery, "its lease to end", func(ctx context.Context) (bool, error) {
		asked := time.Now()
		holds, err := r.stillHolds(ctx, h)
		if holds {
			pause.Until = asked
		}
		return !holds, err
	})
	if err != nil {
		return err
	}
	r.promised.Pauses = append(r.promised.Pauses, pause)
	r.note("its lease has ended")
	if err := r.awaitSales(ctx, pause.From, afterAHolder); err != nil {
		return err
	}
	r.note("%v is thawed", p)
	return p.Thaw()
}
