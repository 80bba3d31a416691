package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// A target is a bound on a figure.
type target struct {
	promise  string
	measured string
	met      bool
}

func targetTable(targets []target) string {
	t := newTable("Target", "Measured", "Result")
	t.prose = true
	for _, target := range targets {
		result := "**missed**"
		if target.met {
			result = "met"
		}
		t.add(target.promise, target.measured, result)
	}
	return t.String()
}

// A trial is one deployment's results.
type trial struct {
	contender
	crowd, lone, soldOut series
	baskets              rushResults
	turns                delays
	peakMiB              float64
}

func measureTargets(ctx context.Context, r *rig) (figures, error) {
	server, err := r.startMySQL(ctx)
	if err != nil {
		return figures{}, err
	}
	crowd, lone, soldOut := r.crowd(1), r.crowd(1), r.crowd(1)
	lone.connections, lone.duration, soldOut.soldOut = 1, (r.duration / 3).Round(time.Millisecond), true

	var trials []*trial
	var crowds, lones, once []func() error
	for _, c := range slices.Concat(baselines, []contender{lockOn("redis"), lockOn("etcd")}) {
		d, err := r.deploy(ctx, server, c)
		if err != nil {
			return figures{}, err
		}
		t := &trial{contender: c}
		trials = append(trials, t)
		lones = append(lones, func() error { return t.lone.add(d.sell(ctx, lone)) })
		crowds = append(crowds, func() error { return t.crowd.add(d.sell(ctx, crowd)) })
		if !c.textbook() {
			crowds = append(crowds, func() error { return t.soldOut.add(d.sell(ctx, soldOut)) })
			once = append(once,
				func() (err error) { t.baskets, err = d.sellBaskets(ctx, longSale*r.duration); return err },
				func() (err error) { t.turns, err = d.awaitTurns(ctx, r); return err },
				func() (err error) { t.peakMiB, err = d.peakMiB(); return err })
		}
	}
	// Lone buyers go first, while MySQL has no crowd's pages to flush.
	if err := alternate(r.closeRounds(), lones...); err != nil {
		return figures{}, err
	}
	if err := alternate(r.closeRounds(), crowds...); err != nil {
		return figures{}, err
	}
	if err := alternate(1, once...); err != nil {
		return figures{}, err
	}
	crushed, err := measureOverload(ctx, r, server)
	if err != nil {
		return figures{}, err
	}
	note := fmt.Sprintf("\nMedians of %d rounds of %v, or %v for the lone buyer. The baskets, the turns and each size of crowd have one sale of %v.\n",
		r.closeRounds(), r.duration, lone.duration, longSale*r.duration)
	return figures{text: targetTable(append(judgeTrials(trials[:len(baselines)], trials[len(baselines):]), crushed.judge()...)) + note}, nil
}

// judgeTrials holds ours to the best figure of any baseline. Speed counts only if every buyer was answered.
func judgeTrials(textbook, ours []*trial) (targets []target) {
	p99, p50 := math.Inf(1), math.Inf(1)
	for _, t := range textbook {
		p99, p50 = min(p99, t.crowd.p99()), min(p50, t.lone.p50())
	}
	for _, t := range ours {
		add := func(promise, measured string, met bool, from series) {
			if from.failed() > 0 {
				measured, met = fmt.Sprintf("%s, but %d buyers failed", measured, from.failed()), false
			}
			targets = append(targets, target{fmt.Sprintf("%v: %s", t.contender, promise), measured, met})
		}
		add("p99 on the hot product is under a tenth of the baseline's", versus(t.crowd.p99(), p99, "ms"), t.crowd.p99() < p99/10, t.crowd)
		add("a lone buyer's median is at most 2.5× the baseline's", versus(t.lone.p50(), p50, "ms"), t.lone.p50() <= 2.5*p50, t.lone)
		add("sold-out answers come at least as fast as sales",
			versus(t.soldOut.refusals(), t.crowd.orders(), "a second"), t.soldOut.refusals() >= t.crowd.orders(), t.soldOut)
		add(fmt.Sprintf("baskets of 1 to %d lines from a skewed catalogue get no 503 at %d connections", longestBasket, wholeCrowd),
			fmt.Sprintf("%d, at %s orders a second", len(t.baskets.shed), number(t.baskets.sale.rate())), len(t.baskets.shed) == 0, nil)
		add("`lockd run product/"+hotProduct+"` gets its turn within 100 ms during a hot sale",
			fmt.Sprintf("the longest of %d waits was %s ms", len(t.turns), number(t.turns.percentile(100))), t.turns.percentile(100) <= 100, nil)
		memory := judgeMemory(t.peakMiB)
		add(memory.promise, memory.measured, memory.met, nil)
	}
	return targets
}

func judgeMemory(peakMiB float64) target {
	return target{"every replica's peak RSS is under 128 MiB, the hub's too", number(peakMiB) + " MiB", peakMiB < 128}
}

func versus(ours, other float64, unit string) string {
	return fmt.Sprintf("%s against %s %s: %.2f×", number(ours), number(other), unit, ours/other)
}
