package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// The faults of a replicated MySQL. Each leaves it whole again, for the next.

// killPrimary leaves the replica with orders that it has received and not applied.
func killPrimary(ctx context.Context, r *round) error {
	const applyLate = "STOP REPLICA SQL_THREAD; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 2; START REPLICA SQL_THREAD"
	if err := r.Pair.Replica.Run(ctx, applyLate); err != nil {
		return err
	}
	if err := r.awaitSales(ctx, r.note("%v applies what it receives late", r.Pair.Replica), afterAnything); err != nil {
		return err
	}
	if _, err := r.strike(ctx, r.anyStep(), func(holder) error { return r.inflict(killed, r.MySQL.Process) }); err != nil {
		return err
	}
	return r.replacePrimary(ctx)
}

// killPrimaryAhead kills a primary that has logged commits which its replica never got.
// An asynchronous one has confirmed them.
func killPrimaryAhead(ctx context.Context, r *round) error {
	if err := r.Pair.Replica.Run(ctx, "STOP REPLICA IO_THREAD"); err != nil {
		return err
	}
	stopped := r.note("%v receives nothing more", r.Pair.Replica)
	err := await(ctx, check.FaultMissed, "a commit that the replica lacks", func(ctx context.Context) (bool, error) {
		waiting, err := r.awaitingReplica(ctx)
		return waiting > 0 || r.traffic.Sold(stopped), err
	})
	if err != nil {
		return err
	}
	if err := r.inflict(killed, r.MySQL.Process); err != nil {
		return err
	}
	return r.replacePrimary(ctx)
}

// freezePrimary is a host that has gone silent: no connection to it breaks.
func freezePrimary(ctx context.Context, r *round) error {
	if _, err := r.strike(ctx, r.anyStep(), func(holder) error { return r.inflict(frozen, r.MySQL.Process) }); err != nil {
		return err
	}
	r.dwell(ctx, time.Second) // the least in which anyone could tell it from a slow one
	return r.replacePrimary(ctx)
}

// replacePrimary rebuilds a lost primary from nothing, as it may have commits that its successor lacks.
func (r *round) replacePrimary(ctx context.Context) error {
	if err := r.promote(ctx); err != nil {
		return err
	}
	r.note("%v restarts empty", r.Pair.Replica)
	if err := r.Pair.Rebuild(ctx); err != nil {
		return err
	}
	return r.attach(ctx)
}

// demotePrimary leaves the old primary up, with the replicas' connections to it open.
// It follows the new one only later, so until then a read from it finds no new order.
func demotePrimary(ctx context.Context, r *round) error {
	if err := r.demote(ctx); err != nil {
		return err
	}
	if err := r.promote(ctx); err != nil {
		return err
	}
	if err := r.awaitRegulars(ctx); err != nil {
		return err
	}
	return r.attach(ctx)
}

// promoteLate leaves the address on a read-only server until every replica has noticed.
func promoteLate(ctx context.Context, r *round) error {
	if err := r.demote(ctx); err != nil {
		return err
	}
	if err := r.awaitUnready(ctx, "read-only"); err != nil {
		return err
	}
	if err := r.promote(ctx); err != nil {
		return err
	}
	return r.attach(ctx)
}

func (r *round) demote(ctx context.Context) error {
	_, err := r.strike(ctx, r.anyStep(), func(holder) error {
		r.note("%v is made read-only", r.MySQL)
		return r.Pair.Demote(ctx)
	})
	return err
}

func (r *round) promote(ctx context.Context) error {
	if err := r.Pair.Promote(ctx); err != nil {
		return err
	}
	return r.sellOn(ctx, r.Pair.Primary)
}

func (r *round) attach(ctx context.Context) error {
	if err := r.Pair.Attach(ctx); err != nil {
		return err
	}
	r.note("%v has caught up with %v", r.Pair.Replica, r.Pair.Primary)
	return nil
}

// sellOn moves the database's address to a new primary, and wants every replica to follow.
func (r *round) sellOn(ctx context.Context, primary *cluster.SQLServer) error {
	if primary == r.MySQL {
		return violated(check.FaultMissed, "%v is still the primary", primary)
	}
	r.PointAt(primary)
	promoted := r.note("%v is promoted, and has the address", primary)
	if err := errors.Join(r.awaitCommits(ctx, promoted, afterAPromotion), r.awaitSales(ctx, promoted, afterAPromotion)); err != nil {
		return err
	}
	r.measured = fmt.Sprintf("all replicas sold %.2f s after the promotion", time.Since(promoted).Seconds())
	return nil
}

func killWriter(ctx context.Context, r *round) error {
	old := r.MySQL
	if _, err := r.strike(ctx, r.anyStep(), func(holder) error { return r.inflict(killed, old.Process) }); err != nil {
		return err
	}
	if err := r.followGroup(ctx); err != nil {
		return err
	}
	if err := old.Start(ctx); err != nil {
		return err
	}
	r.note("%v is back, and joins the group", old)
	return r.Group.Join(ctx, old)
}

// moveWriter is a planned change, as before maintenance. It waits for open transactions,
// so no replica is frozen in one.
func moveWriter(ctx context.Context, r *round) error {
	members := r.Group.Members
	next := members[(slices.Index(members, r.MySQL)+1)%len(members)]
	r.note("%v is appointed", next)
	if err := r.Group.Appoint(ctx, next); err != nil {
		return err
	}
	if err := r.followGroup(ctx); err != nil {
		return err
	}
	return r.awaitRegulars(ctx)
}

// followGroup does a router's job, but closes no connection.
func (r *round) followGroup(ctx context.Context) error {
	writer, err := r.Group.Writer(ctx)
	if err != nil {
		return err
	}
	return r.sellOn(ctx, writer)
}

// awaitingReplica returns how many of the primary's sessions wait for the replica to acknowledge.
func (r *round) awaitingReplica(ctx context.Context) (n int, err error) {
	err = r.MySQL.Get(ctx, "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE '%semi-sync ACK%'", &n)
	return n, err
}
