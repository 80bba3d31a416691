package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

const (
	replicasChart = "replicas.svg"

	// wholeCrowd is the connections that the replicas share, however many they are.
	wholeCrowd = 256
)

var fleets = []int{1, 2, 3, 5, 8}

// A fleet is the results of one number of replicas on the hot product.
type fleet struct {
	replicas        int
	relayed, direct series
	peakMiB         float64 // with the relay
}

func measureReplicas(ctx context.Context, r *rig) (figures, error) {
	server, err := r.startMySQL(ctx)
	if err != nil {
		return figures{}, err
	}
	measure := func(f *fleet, relayless bool) func() error {
		return func() error {
			c, results := lockOn("redis"), &f.relayed
			if c.fleet, c.relayless = f.replicas, relayless; relayless {
				results = &f.direct
			}
			d, err := r.deploy(ctx, server, c)
			if err != nil {
				return err
			}
			if err := results.add(d.sell(ctx, sale{products: 1, connections: wholeCrowd, duration: r.duration})); err != nil {
				return err
			}
			if peak, err := d.peakMiB(); err != nil {
				return err
			} else if !relayless {
				f.peakMiB = max(f.peakMiB, peak)
			}
			return d.remove(ctx)
		}
	}
	results := make([]fleet, len(fleets))
	var measurements []func() error
	for i, n := range fleets {
		results[i].replicas = n
		measurements = append(measurements, measure(&results[i], false), measure(&results[i], true))
	}
	if err := alternate(r.rounds, measurements...); err != nil {
		return figures{}, err
	}
	svg, err := drawReplicas(results)
	text := fmt.Sprintf("![Orders a second against replicas, as in the table below](%s)\n\n%v\n%s\nMedians of %d rounds of %v, with the lowest and highest in brackets.\n",
		replicasChart, fleetTable(results), targetTable(judgeFleets(results)), r.rounds, r.duration)
	return figures{text: text, chart: chart{replicasChart, svg}}, err
}

func fleetTable(results []fleet) *table {
	t := newTable("Replicas", "Orders a second", "To one replica", "p99, ms", "With `--relay-listen off`: orders a second", "To one replica", "p99, ms")
	cells := func(s, alone series) []string {
		return []string{rate(s), fmt.Sprintf("%.2f×", s.orders()/alone.orders()), number(s.p99())}
	}
	for _, f := range results {
		t.add(slices.Concat([]string{strconv.Itoa(f.replicas)}, cells(f.relayed, results[0].relayed), cells(f.direct, results[0].direct))...)
	}
	return t
}

func judgeFleets(results []fleet) []target {
	one, most := results[0].relayed, results[len(results)-1]
	var peak float64
	for _, f := range results {
		peak = max(peak, f.peakMiB)
	}
	return []target{
		{
			fmt.Sprintf("%d replicas sell at 0.75 or more of the rate of one", most.replicas),
			versus(most.relayed.orders(), one.orders(), "a second"), most.relayed.orders() >= 0.75*one.orders() && most.relayed.failed() == 0,
		},
		judgeMemory(peak),
	}
}
