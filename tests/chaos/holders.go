package main

import (
	"context"
	"slices"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// The faults of one holder, and of its links.

func killHolder(step cluster.Step) fault {
	return func(ctx context.Context, r *round) error {
		h, err := r.catch(ctx, step)
		if err != nil {
			return err
		}
		died := r.note("%v is killed", h)
		h.Kill()
		return r.awaitSales(ctx, died, afterAHolder)
	}
}

// freezeHolder keeps the holder frozen until its lease has expired and others have
// sold what it may have read.
func freezeHolder(step cluster.Step) fault {
	return func(ctx context.Context, r *round) error {
		_, err := r.strike(ctx, step, func(h holder) error { return r.supersede(ctx, h, time.Now(), afterAHolder) })
		return err
	}
}

// supersede waits until the others have sold in the place of a frozen holder.
func (r *round) supersede(ctx context.Context, h holder, since time.Time, within time.Duration) error {
	if r.Setup.Strategy == "preload" { // which sells past the lock when it wrongly expects to refuse
		err := await(ctx, check.NoRecovery, "its lease to end", func(ctx context.Context) (bool, error) {
			holds, err := r.stillHolds(ctx, h)
			return !holds, err
		})
		if err != nil {
			return err
		}
	}
	if err := r.awaitSales(ctx, since, within); err != nil {
		return err
	}
	return r.wantDeposed(ctx, h)
}

// forceRelease keeps the news from the holder and thaws it within its TTL. So it comes
// to its commit believing in its lease, and only the revision check is left.
func forceRelease(ctx context.Context, r *round) error {
	_, err := r.strike(ctx, cluster.Loaded, func(h holder) error {
		for _, link := range h.Locks {
			link.Mute()
		}
		released := r.note("the lock is released by force, and the news is held back")
		if err := r.Store.Locker.ForceRelease(ctx, r.traffic.Hot); err != nil {
			return err
		}
		if err := r.wantDeposed(ctx, h); err != nil {
			return err
		}
		return r.awaitSales(ctx, released, afterAHolder)
	})
	r.dwell(ctx, time.Second/4)
	return err
}

// overtakeCommit holds a transaction open until the reader has heard of an order that
// came later, and so has a higher id.
func overtakeCommit(ctx context.Context, r *round) error {
	_, err := r.strike(ctx, cluster.InTransaction, func(h holder) error {
		other := r.Replicas[(slices.Index(r.Replicas, h.Replica)+1)%len(r.Replicas)]
		order, err := other.SellNewProduct(ctx)
		if err != nil {
			return err
		}
		r.note("%v has committed the order %s", other, order)
		reading, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := r.traffic.AwaitRead(reading, order); err != nil {
			return violated(check.NoRecovery, "%v", err)
		}
		r.note("the reader has heard of it")
		return nil
	})
	return err
}

// freezeLocalHolder is [freezeHolder] for a strategy whose lock no store knows of.
func freezeLocalHolder(ctx context.Context, r *round) error {
	p, err := r.Catch(ctx, cluster.Loaded, r.traffic.Hot)
	if err != nil {
		return err
	}
	return r.awaitSales(ctx, r.note("%v is frozen at %q", p, cluster.Loaded), afterAHolder)
}

func lockLinks(h holder) []*rig.Link    { return h.Locks }
func databaseLink(h holder) []*rig.Link { return []*rig.Link{h.Database} }

// cutOff leaves the holder running, and alone, until the others have taken over. On
// ZooKeeper they can do that only once its session has expired.
func cutOff(step cluster.Step, from func(holder) []*rig.Link) fault {
	return func(ctx context.Context, r *round) error {
		var victim holder
		cut, err := r.strike(ctx, step, func(h holder) error {
			victim = h
			for _, link := range from(h) {
				r.note("it is cut off from %v", link.Server)
				link.Cut()
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := r.supersede(ctx, victim, cut, afterAHolder); err != nil {
			return err
		}
		if !slices.ContainsFunc(from(victim), (*rig.Link).Hindered) {
			return violated(check.FaultMissed, "the cut held nothing back")
		}
		return nil
	}
}

// dropCommitReply lets the holder's COMMIT apply. Then its connection breaks, or stays silent
// while new ones work. COMMIT travels with the rows, unless the holder is caught in its transaction.
func dropCommitReply(step cluster.Step, hangUp bool) fault {
	return func(ctx context.Context, r *round) error {
		var victim holder
		var revision int64
		muted, err := r.strike(ctx, step, func(h holder) error {
			r.note("it will hear nothing on its connections to the database")
			victim = h
			h.Database.Mute()
			return r.DB.QueryRowContext(ctx, "SELECT revision FROM resources WHERE name = ?", r.traffic.Hot).Scan(&revision)
		})
		if err != nil {
			return err
		}
		err = await(ctx, check.FaultMissed, "the holder's commit", func(ctx context.Context) (applied bool, err error) {
			const query = "SELECT fence = ? AND revision > ? FROM resources WHERE name = ?" // a lease can last for several batches
			err = r.DB.QueryRowContext(ctx, query, victim.fence, revision, r.traffic.Hot).Scan(&applied)
			return applied, err
		})
		if err != nil {
			return err
		}
		r.note("its commit is applied")
		if hangUp {
			r.note("the connection breaks before the reply")
			if err := victim.Database.HangUp(); err != nil {
				return err
			}
		}
		return r.awaitSales(ctx, muted, afterAHolder)
	}
}

// slowLinks makes the holder's links very slow, and everyone else's slow.
func slowLinks(ctx context.Context, r *round) error {
	const holders, others = 150 * time.Millisecond, 20 * time.Millisecond
	slowed, err := r.strike(ctx, r.anyStep(), func(h holder) error {
		r.note("its packets take up to %v, and the other replicas' %v", holders, others)
		for _, p := range r.Replicas {
			delay := others
			if p == h.Replica {
				delay = holders
			}
			for _, link := range append([]*rig.Link{p.Database}, p.Locks...) {
				link.Slow(delay)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := r.awaitSales(ctx, slowed, afterAnything); err != nil {
		return err
	}
	r.dwell(ctx, rig.TTL)
	for _, p := range r.Replicas {
		if !p.Database.Hindered() || !slices.ContainsFunc(p.Locks, (*rig.Link).Hindered) {
			return violated(check.FaultMissed, "%v sent nothing over a slow link", p)
		}
	}
	return nil
}
