package main

import (
	"context"
	"fmt"
)

const (
	// steadyRate is orders a second that leave the machine mostly idle.
	steadyRate = 200

	// A sale whose delays are measured lasts this many times as long as a round.
	longSale = 3
)

// feedResults are what the feed is judged by.
type feedResults struct {
	eventless, followed series // sales without events, and with events and a reader

	steady, crowded delays // with the reader on a replica of its own
	fastest         delays
	fastestRate     float64

	small, large float64 // milliseconds for a page
}

// costRounds are many, because the target is a difference smaller than that between two rounds.
func (o options) costRounds() int { return 3 * o.closeRounds() }

func measureFeed(ctx context.Context, r *rig) (figures, error) {
	server, err := r.startMySQL(ctx)
	if err != nil {
		return figures{}, err
	}
	var f feedResults
	for _, step := range []struct {
		of      [2]contender
		measure func(ctx context.Context, r *rig, a, b *deployment) error
	}{
		{[2]contender{lockOn("redis"), lockOn("redis").withoutEvents()}, f.measureCost},
		{[2]contender{lockOn("redis"), lockOn("file")}, f.measureDelays},
		{[2]contender{lockOn("redis"), lockOn("redis")}, f.measurePages},
	} {
		var pair [2]*deployment
		for i, c := range step.of {
			if pair[i], err = r.deploy(ctx, server, c); err != nil {
				return figures{}, err
			}
		}
		if err := step.measure(ctx, r, pair[0], pair[1]); err != nil {
			return figures{}, err
		}
		for _, d := range pair {
			if err := d.remove(ctx); err != nil {
				return figures{}, err
			}
		}
	}
	note := fmt.Sprintf("\nThe first rates are medians of %d rounds of %v. Each row of delays is from one sale of %v.\n", r.costRounds(), r.duration, longSale*r.duration)
	return figures{text: targetTable(f.judge()) + note}, nil
}

func (f *feedResults) judge() []target {
	ours, eventless := f.followed.orders(), f.eventless.orders()
	arrival := func(when string, d delays) target {
		return target{"an event reaches a waiting reader on another replica within 200 ms at p99, " + when, d.String(), d.percentile(99) <= 200}
	}
	return []target{
		{
			"events and a reader cost the hot product under 10% of its rate",
			fmt.Sprintf("%s against %s a second: %.2f×", rate(f.followed), rate(f.eventless), ours/eventless), ours > 0.9*eventless && f.followed.failed() == 0,
		},
		arrival(fmt.Sprintf("at %d orders a second", steadyRate), f.steady),
		arrival("in a sale at full speed", f.crowded),
		{
			"one reader keeps up with the fastest sale, and is never 1 s behind",
			fmt.Sprintf("at most %s ms behind %s orders a second", number(f.fastest.percentile(100)), number(f.fastestRate)), f.fastest.percentile(100) < 1000,
		},
		{
			fmt.Sprintf("a page with %s events stored takes within 20%% of its time with %s", number(10*fewEvents), number(fewEvents)),
			versus(f.large, f.small, "ms"), f.large <= 1.2*f.small,
		},
	}
}

func (f *feedResults) measureCost(ctx context.Context, r *rig, ours, eventless *deployment) error {
	return alternate(r.costRounds(),
		func() error { return f.eventless.add(eventless.sell(ctx, r.crowd(1))) },
		func() error {
			sold, _, err := ours.sellFollowed(ctx, r.crowd(1), ours.replicas[0].Addr)
			return f.followed.add(sold, err)
		})
}

func (f *feedResults) measureDelays(ctx context.Context, r *rig, usual, fastest *deployment) (err error) {
	crowd := r.crowd(1)
	crowd.duration *= longSale
	steady := crowd
	steady.rate = steadyRate

	sellers, apart := *usual, usual.replicas[0].Addr
	sellers.replicas = usual.replicas[1:]
	if _, f.steady, err = sellers.sellFollowed(ctx, steady, apart); err != nil {
		return err
	}
	if _, f.crowded, err = sellers.sellFollowed(ctx, crowd, apart); err != nil {
		return err
	}
	var sold report
	sold, f.fastest, err = fastest.sellFollowed(ctx, crowd, fastest.replicas[0].Addr)
	f.fastestRate = sold.Orders
	return err
}
