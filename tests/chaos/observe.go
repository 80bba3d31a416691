package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// hotLock returns the lock that it takes to write the hot resource, if any does.
func (r *round) hotLock() (name string, ok bool) {
	switch r.Setup.Strategy {
	case "pessimistic", "optimistic", "conditional":
		return "", false
	case "queue":
		return "queue/worker/", true // and the database's id
	default:
		return r.traffic.Hot, true
	}
}

// A holder is a replica that was caught writing the hot resource.
type holder struct {
	*rig.Replica
	fence lock.Fence
}

// catch freezes the next replica to reach a step with the hot resource, and with its lock if there is one.
func (r *round) catch(ctx context.Context, step cluster.Step) (holder, error) {
	return r.catchReplica(ctx, nil, step)
}

// catchReplica is [round.catch] that lets all others go, unless it is given no replica. It also lets go
// of one that was only refusing baskets with something sold out in them, for that takes no lock.
func (r *round) catchReplica(ctx context.Context, wanted *rig.Replica, step cluster.Step) (h holder, _ error) {
	_, locked := r.hotLock()
	err := await(ctx, check.FaultMissed, "a holder of the lock", func(ctx context.Context) (bool, error) {
		p, err := r.Catch(ctx, step, r.traffic.Hot)
		if err != nil {
			return false, violated(check.FaultMissed, "%v", err)
		}
		if wanted != nil && p != wanted {
			return false, p.Thaw()
		}
		leases, err := r.leases(ctx, p.Store)
		if err != nil {
			return false, err
		}
		h = holder{Replica: p}
		if i := slices.IndexFunc(leases, func(l lock.Holder) bool { return p.Owns(l.Owner) }); i >= 0 {
			h.fence = leases[i].Fence
			r.note("%v is frozen at %q, and holds the lock with fence %d", p, step, h.fence)
		} else if locked {
			r.note("%v is let go at %q, for the lock's holders are %v", p, step, leases)
			return false, p.Thaw()
		} else {
			r.note("%v is frozen at %q", p, step)
		}
		return true, nil
	})
	return h, err
}

// strike does something while the holder is frozen at a step, and then lets it run on.
// It returns the time at which that began.
func (r *round) strike(ctx context.Context, step cluster.Step, do func(holder) error) (time.Time, error) {
	h, err := r.catch(ctx, step)
	if err != nil {
		return time.Time{}, err
	}
	began := time.Now()
	if err := do(h); err != nil {
		return began, err
	}
	r.note("%v is thawed", h)
	return began, h.Thaw()
}

func (r *round) anyStep() cluster.Step { return cluster.Steps[r.rand.IntN(len(cluster.Steps))] }

// leases returns those that hold the hot lock.
func (r *round) leases(ctx context.Context, in *rig.Store) ([]lock.Holder, error) {
	name, ok := r.hotLock()
	if !ok {
		return nil, nil
	}
	return leasesOf(ctx, in, name)
}

func leasesOf(ctx context.Context, in *rig.Store, name string) ([]lock.Holder, error) {
	locks, err := in.Locker.List(ctx, name)
	if i := slices.IndexFunc(locks, func(s lock.Status) bool { return s.Name == name || strings.HasSuffix(name, "/") }); i >= 0 {
		return locks[i].Holders, err
	}
	return nil, err
}

// stillHolds reports whether the lease with which a holder was caught is alive.
func (r *round) stillHolds(ctx context.Context, h holder) (bool, error) {
	leases, err := r.leases(ctx, h.Store)
	return slices.ContainsFunc(leases, func(l lock.Holder) bool { return l.Fence == h.fence && h.Owns(l.Owner) }), err
}

func (r *round) wantDeposed(ctx context.Context, h holder) error {
	holds, err := r.stillHolds(ctx, h)
	if holds {
		return violated(check.FaultMissed, "%v still has its lease", h)
	}
	return err
}

// awaitTakeover waits until the hot resource's fence has been lowered.
func (r *round) awaitTakeover(ctx context.Context) error {
	return await(ctx, check.FaultMissed, "a takeover", func(ctx context.Context) (recorded bool, err error) {
		err = r.DB.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM takeovers WHERE resource = ?", r.traffic.Hot).Scan(&recorded)
		return recorded, err
	})
}

func (r *round) onEachReplica(ctx context.Context, do func(context.Context, *rig.Replica) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range r.Replicas {
		group.Go(func() error { return do(ctx, p) })
	}
	return group.Wait()
}

func (r *round) probe(ctx context.Context, p *rig.Replica) (status int, err error) {
	return p.Probe(ctx, strings.TrimPrefix(r.traffic.Hot, "product/"))
}

// awaitUnready waits until each replica fails /readyz, and tells buyers the cause.
func (r *round) awaitUnready(ctx context.Context, cause string) error {
	return r.onEachReplica(ctx, func(ctx context.Context, p *rig.Replica) error {
		return await(ctx, check.FalseReady, fmt.Sprintf("%v to be unready and say %q", p, cause), func(ctx context.Context) (bool, error) {
			if ready, err := p.Serves(ctx, "/readyz"); ready || err != nil {
				return false, err
			}
			answer, err := p.CreateProduct(ctx)
			return strings.Contains(answer, cause), err
		})
	})
}

// awaitCommits waits until each replica commits on the hot resource. Behind nginx,
// the others would hide one that never works again.
func (r *round) awaitCommits(ctx context.Context, since time.Time, within time.Duration) error {
	return r.onEachReplica(ctx, func(ctx context.Context, p *rig.Replica) error {
		err := await(ctx, check.NoRecovery, p.String()+" to commit", func(ctx context.Context) (bool, error) {
			status, err := r.probe(ctx, p)
			return status == http.StatusNotFound || status == http.StatusConflict, err
		})
		if took := time.Since(since); err == nil && r.timed && took > within {
			return violated(check.NoRecovery, "%v took %v to commit again, more than %v", p, took, within)
		}
		return err
	})
}
