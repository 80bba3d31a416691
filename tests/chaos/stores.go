package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// The faults of the lock store and the database. Each falls while a batch holds the
// hot lock.

const (
	promptly  = 250 * time.Millisecond
	maxMemory = 256 << 20
)

// A harm is done to a server, and has taken effect when it returns.
type harm struct {
	name string
	do   func(*cluster.Process) error
}

var (
	killed = harm{"killed", func(p *cluster.Process) error { p.Kill(); return nil }}
	frozen = harm{"frozen", (*cluster.Process).Freeze}
	wiped  = harm{"wiped", (*cluster.Process).Wipe}
)

func (r *round) inflict(h harm, servers ...*cluster.Process) error {
	for _, p := range servers {
		if err := h.do(p); err != nil {
			return err
		}
		r.note("%v is %s", p, h.name)
	}
	return nil
}

// loseNodes harms the n lock nodes that the holder has been using most, and returns
// when that was complete.
func (r *round) loseNodes(ctx context.Context, n int, how harm) (lost time.Time, err error) {
	_, err = r.strike(ctx, r.anyStep(), func(h holder) error {
		busiest := slices.SortedFunc(slices.Values(h.Locks), func(a, b *rig.Link) int { return cmp.Compare(b.Packets(), a.Packets()) })
		for _, link := range busiest[:n] {
			if err := r.inflict(how, link.Server); err != nil {
				return err
			}
		}
		lost = time.Now()
		return nil
	})
	return lost, err
}

// keepSelling wants sales to resume, and to be going on still when the leases from
// before the fault have run out.
func (r *round) keepSelling(ctx context.Context, since time.Time) error {
	if err := r.awaitSales(ctx, since, afterAnything); err != nil {
		return err
	}
	r.dwell(ctx, time.Until(since.Add(rig.TTL)))
	return r.awaitSales(ctx, time.Now(), afterAnything)
}

func loseMinority(how harm) fault {
	return func(ctx context.Context, r *round) error {
		lost, err := r.loseNodes(ctx, 1, how)
		if err != nil {
			return err
		}
		return r.keepSelling(ctx, lost)
	}
}

func loseMajority(how harm) fault {
	return func(ctx context.Context, r *round) error {
		if _, err := r.loseNodes(ctx, 2, how); err != nil {
			return err
		}
		return r.sitOutOutage(ctx)
	}
}

func loseDatabase(how harm) fault {
	return func(ctx context.Context, r *round) error {
		if _, err := r.strike(ctx, r.anyStep(), func(holder) error { return r.inflict(how, r.MySQL.Process) }); err != nil {
			return err
		}
		return r.sitOutOutage(ctx)
	}
}

// sitOutOutage wants every request answered in time, and every replica to settle on
// a prompt 503 with its memory bounded.
func (r *round) sitOutOutage(ctx context.Context) error {
	r.promised.AnswerWithin = rig.RequestTimeout
	end := time.Now().Add(rig.RequestTimeout + time.Second/2) // or healing would answer a stuck request in time
	defer r.note("the outage has lasted long enough")
	return r.onEachReplica(ctx, func(ctx context.Context, p *rig.Replica) error {
		err := await(ctx, check.SlowAnswer, "a prompt 503 from "+p.String(), func(ctx context.Context) (bool, error) {
			asked := time.Now()
			status, err := r.probe(ctx, p)
			switch took := time.Since(asked); {
			case err != nil:
				return false, err
			case status != http.StatusServiceUnavailable:
				return false, violated(check.FaultMissed, "%v answered %d during the outage", p, status)
			case r.timed && took > rig.RequestTimeout:
				return false, violated(check.SlowAnswer, "%v took %v to answer", p, took)
			default:
				return took < promptly && asked.After(end), nil
			}
		})
		if err != nil {
			return err
		}
		memory, err := p.Metric(ctx, "process_resident_memory_bytes")
		if memory > maxMemory {
			return fmt.Errorf("%v has grown to %.0f MiB", p, memory/(1<<20))
		}
		return err
	})
}

// sellWithoutLocks is [loseMajority] for replicas that are told to be optimistic.
func sellWithoutLocks(ctx context.Context, r *round) error {
	const metric, warning = "inventory_optimistic_batches_total", "selling without locks"
	before := map[*rig.Replica]float64{}
	for _, p := range r.Replicas {
		var err error
		if before[p], err = p.Metric(ctx, metric); err != nil {
			return err
		}
	}
	lost, err := r.loseNodes(ctx, 2, killed)
	if err != nil {
		return err
	}
	if err := r.keepSelling(ctx, lost); err != nil {
		return err
	}
	return r.onEachReplica(ctx, func(ctx context.Context, p *rig.Replica) error {
		return await(ctx, check.FaultMissed, p.String()+" to count and log its optimism", func(ctx context.Context) (bool, error) {
			batches, err := p.Metric(ctx, metric)
			if err != nil {
				return false, err
			}
			log, err := p.Log()
			return batches > before[p] && strings.Contains(log, warning), err
		})
	})
}

func killEtcdLeader(ctx context.Context, r *round) error {
	var lost time.Time
	_, err := r.strike(ctx, r.anyStep(), func(holder) error {
		leader, err := cluster.EtcdLeader(ctx, r.Store.Nodes)
		if err != nil {
			return err
		}
		err = r.inflict(killed, leader)
		lost = time.Now()
		return err
	})
	if err != nil {
		return err
	}
	return r.keepSelling(ctx, lost)
}

// wipeStore restarts every node empty, so the lock is granted again while its holder
// has a stale read in hand.
func wipeStore(ctx context.Context, r *round) error {
	r.promised.LowersFences = r.Store.Backend != rig.Redis // whose fences follow the clock
	_, err := r.strike(ctx, cluster.Loaded, func(h holder) error {
		if err := r.inflict(wiped, r.Store.Nodes...); err != nil {
			return err
		}
		lost := time.Now()
		if err := r.Store.Nodes.Start(ctx); err != nil {
			return err
		}
		r.note("the nodes are back, and empty")
		return r.supersede(ctx, h, lost, afterAnything)
	})
	if err != nil || !r.promised.LowersFences {
		return err
	}
	return r.awaitTakeover(ctx)
}

// dropLockTables is [wipeStore] for locks that share their server with the stock.
func dropLockTables(ctx context.Context, r *round) error {
	_, err := r.strike(ctx, cluster.Loaded, func(h holder) error {
		if _, err := r.DB.ExecContext(ctx, "DROP TABLE lockstock_namespaces, lockstock_tickets, lockstock_runs"); err != nil {
			return err
		}
		return r.supersede(ctx, h, r.note("the tables of the locks are dropped"), afterAnything)
	})
	return err
}

// wipeRedis empties the Redis of queue or preload, under a batch that came through it.
func wipeRedis(ctx context.Context, r *round) error {
	wiped, err := r.strike(ctx, r.anyStep(), func(holder) error {
		r.note("%v restarts empty", r.Redis)
		return r.Redis.RestartEmpty(ctx)
	})
	if err != nil {
		return err
	}
	return r.awaitSales(ctx, wiped, afterAnything)
}
