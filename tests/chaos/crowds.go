package main

import (
	"context"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/chaos/traffic"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// The faults of the ways that only a crowd takes: through the hub, and past the lock of what is sold out.

// wave is long enough for a wave of the crowd to reach every replica.
const wave = 3 * traffic.WavePeriod / 2

// relayed returns how many of each replica's commands have had a result at the hub.
func relayed(ctx context.Context, result string, replicas []*rig.Replica) (counts []float64, err error) {
	counts = make([]float64, len(replicas))
	for i, p := range replicas {
		if counts[i], err = p.Metric(ctx, `inventory_relayed_total{result="`+result+`"}`); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

func (r *round) besides(p *rig.Replica) []*rig.Replica {
	return slices.DeleteFunc(slices.Clone(r.Replicas), func(q *rig.Replica) bool { return q == p })
}

// awaitHub waits until all but one of the replicas are having their commands answered by a hub, and returns that one.
func (r *round) awaitHub(ctx context.Context, among []*rig.Replica) (hub *rig.Replica, _ error) {
	err := await(ctx, check.ThinTraffic, "commands to be relayed", func(ctx context.Context) (bool, error) {
		before, err := relayed(ctx, "answered", among)
		if err != nil {
			return false, err
		}
		r.dwell(ctx, wave)
		after, err := relayed(ctx, "answered", among)
		guests := 0
		for i := range after {
			if after[i] > before[i] {
				guests++
			} else {
				hub = among[i]
			}
		}
		return guests == len(among)-1, err
	})
	if err == nil {
		r.note("%v is the hub", hub)
	}
	return hub, err
}

// catchHub freezes the hub at a step. It returns once the guests have sent it more commands, with the time of the freeze.
func (r *round) catchHub(ctx context.Context, step cluster.Step) (h holder, caught time.Time, _ error) {
	hub, err := r.awaitHub(ctx, r.Replicas)
	if err == nil {
		h, err = r.catchReplica(ctx, hub, step)
	}
	caught = time.Now()
	r.dwell(ctx, wave)
	return h, caught, err
}

// loseHub harms the hub, and wants the guests to get a result for their commands, and to sell without it.
func loseHub(step cluster.Step, how harm) fault {
	return func(ctx context.Context, r *round) error {
		return r.outliveHub(ctx, step, "lost", func(h holder) error { return r.inflict(how, h.Process) })
	}
}

// cutHubOff leaves the guests a hub that still talks to them, and can commit nothing.
func cutHubOff(ctx context.Context, r *round) error {
	return r.outliveHub(ctx, cluster.InTransaction, "returned", func(h holder) error {
		r.note("it is cut off from %v, and thawed", h.Database.Server)
		h.Database.Cut()
		return h.Thaw()
	})
}

// outliveHub takes the result that some relayed commands must have as its proof that the fault hit.
// It aims again if the guests were taking their own turns, as they do for a while after a slow batch.
func (r *round) outliveHub(ctx context.Context, step cluster.Step, result string, do func(holder) error) error {
	const aims = 3
	for range aims {
		h, caught, err := r.catchHub(ctx, step)
		if err != nil {
			return err
		}
		guests := r.besides(h.Replica)
		before, err := relayed(ctx, result, guests)
		if err != nil {
			return err
		}
		if err := do(h); err != nil {
			return err
		}
		if err := r.supersede(ctx, h, caught, afterAHolder); err != nil {
			return err
		}
		if after, err := relayed(ctx, result, guests); err != nil || !slices.Equal(before, after) {
			return err
		}
		r.note("no relayed command was %s", result)
		if err := r.Heal(ctx); err != nil {
			return err
		}
	}
	return violated(check.FaultMissed, "%d times, the hub had none of its guests' commands", aims)
}

// loseGuest harms a guest whose commands wait at the hub, which must go on serving the other.
func loseGuest(how harm) fault {
	return func(ctx context.Context, r *round) error {
		hub, _, err := r.catchHub(ctx, cluster.Loaded)
		if err != nil {
			return err
		}
		guest := r.besides(hub.Replica)[r.rand.IntN(len(r.Replicas)-1)]
		if err := r.inflict(how, guest.Process); err != nil {
			return err
		}
		thawed := r.note("%v is thawed", hub)
		if err := hub.Thaw(); err != nil {
			return err
		}
		if err := r.awaitSales(ctx, thawed, afterAHolder); err != nil {
			return err
		}
		r.dwell(ctx, rig.TTL/2) // longer than either waits for the other
		_, err = r.awaitHub(ctx, r.besides(guest))
		return err
	}
}

// rollUnderACrowd restarts the hub whenever it can, and no request may fail.
func rollUnderACrowd(ctx context.Context, r *round) error {
	r.promised.Seamless = true
	for old := slices.Clone(r.Replicas); len(old) > 0; {
		hub, err := r.awaitHub(ctx, r.Replicas)
		if err != nil {
			return err
		}
		i := max(0, slices.Index(old, hub))
		if err := r.restart(ctx, old[i], r.Setup); err != nil {
			return err
		}
		old = slices.Delete(old, i, i+1)
	}
	return nil
}

// loseRefusers harms replicas that have read an empty shelf without its lock. The others restock it
// and sell it out again, and only then does the frozen one go on with its refusals.
func loseRefusers(ctx context.Context, r *round) error {
	if _, err := r.awaitHub(ctx, r.Replicas); err != nil {
		return err
	}
	for _, blow := range []struct {
		step cluster.Step
		how  harm
	}{{cluster.Loaded, frozen}, {cluster.Committed, killed}} {
		p, err := r.catchRefuser(ctx, blow.step)
		if err != nil {
			return err
		}
		if err := r.inflict(blow.how, p.Process); err != nil {
			return err
		}
		if err := r.awaitSales(ctx, time.Now(), afterAHolder); err != nil {
			return err
		}
		for range 3 {
			if err := r.awaitSellOut(ctx); err != nil {
				return err
			}
		}
		if err := r.Heal(ctx); err != nil {
			return err
		}
	}
	return r.awaitSellOut(ctx)
}

// catchRefuser freezes a replica that reaches a step with the flash sale's product, and not with its lock.
func (r *round) catchRefuser(ctx context.Context, step cluster.Step) (p *rig.Replica, _ error) {
	err := await(ctx, check.FaultMissed, "a refusal without the lock", func(ctx context.Context) (_ bool, err error) {
		if p, err = r.Catch(ctx, step, r.traffic.Flash); err != nil {
			return false, err
		}
		leases, err := leasesOf(ctx, p.Store, r.traffic.Flash)
		if err != nil || !slices.ContainsFunc(leases, func(l lock.Holder) bool { return p.Owns(l.Owner) }) {
			r.note("%v is frozen at %q, without the lock of %s", p, step, r.traffic.Flash)
			return true, err
		}
		return false, p.Thaw()
	})
	return p, err
}

func (r *round) awaitSellOut(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := r.traffic.AwaitSellOut(ctx, time.Now()); err != nil {
		return violated(check.NoRecovery, "%v", err)
	}
	r.note("%s has been restocked, and has sold out again", r.traffic.Flash)
	return nil
}
