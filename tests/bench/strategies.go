package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const strategiesChart = "performance.svg"

// strategies has the default first, so that it is measured next to the baselines.
var strategies = []contender{
	lockOn("redis"), lockOn("etcd"), lockOn("zookeeper"), lockOn("lockd"), lockOn("file"),
	{strategy: "pessimistic"},
	{strategy: "optimistic"},
	{strategy: "conditional"},
	{strategy: "queue", backend: "redis"},
	{strategy: "preload", backend: "redis"},
}

var workloads = []struct {
	title    string
	products int
}{{"One hot product", 1}, {"1,000 products", 1000}}

// standings are the contenders' results on one workload.
type standings map[contender]series

// baseline returns the orders a second of the fastest textbook service.
func (s standings) baseline() (best float64) {
	for _, c := range baselines {
		best = max(best, s[c].orders())
	}
	return best
}

func (s standings) ratio(c contender) string {
	ratio := s[c].orders() / s.baseline()
	if ratio < 1 {
		return fmt.Sprintf("%.2f×", ratio)
	}
	return fmt.Sprintf("%.1f×", ratio)
}

func measureStrategies(ctx context.Context, r *rig) (figures, error) {
	server, err := r.startMySQL(ctx)
	if err != nil {
		return figures{}, err
	}
	results := make([]standings, len(workloads))
	for i := range results {
		results[i] = standings{}
	}
	measure := func(c contender) func() error {
		return func() error {
			d, err := r.deploy(ctx, server, c)
			if err != nil {
				return err
			}
			for i, w := range workloads {
				got, err := d.sell(ctx, r.crowd(w.products))
				if err != nil {
					return err
				}
				results[i][c] = append(results[i][c], got)
			}
			return d.remove(ctx)
		}
	}

	var repeated, once []func() error
	for _, c := range slices.Concat(baselines, strategies) {
		repeated = append(repeated, measure(c))
		if !c.textbook() {
			once = append(once, measure(c.withoutBatches()))
		}
	}
	if err := alternate(r.rounds, repeated...); err != nil {
		return figures{}, err
	}
	if err := alternate(1, once...); err != nil {
		return figures{}, err
	}
	svg, err := drawChart(results)
	note := fmt.Sprintf("\nMedians of %d rounds of %v, with the lowest and highest in brackets. The unbatched figures are of one round.\n", r.rounds, r.duration)
	return figures{text: strategyTables(results) + note, chart: chart{strategiesChart, svg}}, err
}

func strategyTables(results []standings) string {
	var text strings.Builder
	fmt.Fprintf(&text, "![Orders a second of each strategy, as in the tables below](%s)\n", strategiesChart)
	for i, s := range results {
		t := newTable("Strategy", "Orders a second", "To the baseline", "p50, ms", "p99, ms", "Unbatched: orders a second", "To the baseline", "p99, ms")
		for _, c := range slices.Concat(baselines, strategies) {
			row := []string{c.String(), rate(s[c]), s.ratio(c), number(s[c].p50()), number(s[c].p99()), "", "", ""}
			if single := c.withoutBatches(); !c.textbook() {
				copy(row[5:], []string{rate(s[single]), s.ratio(single), number(s[single].p99())})
			}
			t.add(row...)
		}
		fmt.Fprintf(&text, "\n### %s\n\n%v", workloads[i].title, t)
	}
	return text.String()
}

// rate shows the orders a second with their spread, and owns up to buyers who got no answer.
func rate(s series) string {
	text := number(s.orders())
	if len(s) > 1 {
		low, high := s[0].Orders, s[0].Orders
		for _, r := range s {
			low, high = min(low, r.Orders), max(high, r.Orders)
		}
		text += fmt.Sprintf(" (%s–%s)", number(low), number(high))
	}
	if s.failed() > 0 {
		text += fmt.Sprintf(", %d failed", s.failed())
	}
	return text
}
