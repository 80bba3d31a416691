package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/chaos/traffic"
	"github.com/lockstock/lockstock/tests/check"
)

// How soon sales must resume.
const (
	afterAHolder    = rig.TTL + 3*time.Second // is killed or frozen, with the stores healthy
	afterAPromotion = 5 * time.Second
	afterAnything   = 10 * time.Second
)

// patience bounds each wait. It is well past every promise, so that a slow recovery
// is measured, not cut short.
const patience = 45 * time.Second

// A fault breaks a running round, and returns nil only with proof that it hit. What
// it leaves broken is healed for it.
type fault func(context.Context, *round) error

// A round is one fault under traffic.
type round struct {
	*rig.Rig
	timed    bool // promises of speed are enforced
	rand     *rand.Rand
	workload traffic.Workload
	traffic  *traffic.Round

	promised check.Fault
	timeline []string
	measured string // what the table shows beside the verdict
}

// play takes a scenario from deployment to history. An error may come with the
// history so far.
func (r *round) play(ctx context.Context, s scenario) (_ *check.History, err error) {
	ctx, cancel := context.WithTimeout(ctx, 4*patience)
	defer cancel()
	if err := r.Deploy(ctx, s.setup); err != nil {
		return nil, err
	}
	if s.setup.Released {
		r.promised.SilentUntil, _ = ctx.Deadline() // unless the fault replaces it sooner
	}
	if r.workload, err = s.workload(ctx, r.Rig); err != nil {
		return nil, err
	}
	if r.traffic, err = r.workload.Start(ctx, r.rand.Uint64()); err != nil {
		return nil, err
	}
	r.note("traffic runs, and most of all on %s", r.traffic.Hot)
	r.dwell(ctx, time.Second/2+time.Duration(r.rand.Int64N(int64(time.Second/2))))

	struck := s.fault(ctx, r)
	r.promised.Hit = !errors.Is(struck, ruleError(check.FaultMissed))
	healed := r.heal(ctx)
	r.note("traffic stops")
	history, err := r.traffic.Finish(ctx)
	return history, errors.Join(struck, healed, err)
}

// heal ends every fault, and waits until all is as it was.
func (r *round) heal(ctx context.Context) error {
	began := r.note("healing begins")
	if err := r.Heal(ctx); err != nil {
		return err
	}
	r.note("every process is ready")
	if err := r.awaitSales(ctx, began, afterAnything); err != nil {
		return err
	}
	if _, isShop := r.workload.(*traffic.Shop); isShop {
		if err := r.awaitCommits(ctx, time.Now(), afterAnything); err != nil {
			return err
		}
	}
	r.dwell(ctx, time.Second/2) // for what a stale holder did to have its consequences
	return nil
}

// awaitSales waits until a call that began after a time has succeeded on the hot
// resource. The checker judges how long that took.
func (r *round) awaitSales(ctx context.Context, since time.Time, within time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !r.timed {
		within = 0
	}
	r.promised.Recoveries = append(r.promised.Recoveries, check.Recovery{From: since, Within: within})
	if err := r.traffic.AwaitSuccess(ctx, since); err != nil {
		return violated(check.NoRecovery, "sales did not resume: %v", err)
	}
	r.note("sales go on")
	return nil
}

// awaitRegulars waits until every replica has served the regulars in every way.
func (r *round) awaitRegulars(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := r.traffic.AwaitRegulars(ctx, r.ReplicaAddrs); err != nil {
		return violated(check.ThinTraffic, "%v", err)
	}
	r.note("the regulars have bought, cancelled and returned through every replica")
	return nil
}

// note adds to the timeline, and returns the time.
func (r *round) note(format string, args ...any) time.Time {
	now := time.Now()
	r.timeline = append(r.timeline, now.Format("2006-01-02T15:04:05.000Z07:00 ")+fmt.Sprintf(format, args...))
	return now
}

// dwell lets traffic run in the present conditions.
func (*round) dwell(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// await polls a condition. If that never holds, the rule was broken.
func await(ctx context.Context, rule check.Rule, what string, holds func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		ok, err := holds(ctx)
		if ctx.Err() != nil {
			return violated(rule, "waited in vain for %s", what)
		}
		if ok || err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// A ruleError is the rule that an error breaks.
type ruleError check.Rule

func (e ruleError) Error() string { return string(e) }

// violated reports a breach that was seen while the round ran.
func violated(rule check.Rule, format string, args ...any) error {
	return fmt.Errorf("%w: %s", ruleError(rule), fmt.Sprintf(format, args...))
}
