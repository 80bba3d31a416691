package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
)

// A sale is one run of `inventory load`, for a duration or a number of buyers.
type sale struct {
	products, connections int
	duration              time.Duration
	buyers                int
	rate                  int  // buyers a second; zero is as many as are served
	soldOut               bool // from the start; otherwise it never is
	warmUp                bool
}

func (r *rig) crowd(products int) sale {
	return sale{products: products, connections: connections, duration: r.duration}
}

// A report is what the benchmarks read of `inventory load --json`.
type report struct {
	Sold, Failed int
	Orders       float64                    `json:"orders_per_second"`
	Refusals     float64                    `json:"refusals_per_second"`
	Latency      struct{ P50, P99 float64 } `json:"latency_ms"`
}

// sell fails unless the books match what the buyers were told.
func (d *deployment) sell(ctx context.Context, s sale) (r report, err error) {
	binary, err := cluster.InventoryBinary()
	if err != nil {
		return r, err
	}
	stock := 1_000_000_000
	if s.soldOut {
		stock = 0
	}
	flags := fmt.Sprintf("--products %d --stock %d --concurrency %d --buyers %d --rate %d --duration %v", s.products, stock, s.connections, s.buyers, s.rate, s.duration)
	servers := "http://" + strings.Join(d.replicas.Addrs(), ",http://")
	cmd := exec.CommandContext(ctx, binary, strings.Fields("load --json --server "+servers+" "+flags)...)
	said, err := cmd.CombinedOutput()
	if err == nil {
		err = json.Unmarshal(said, &r)
	}
	if err != nil {
		return r, fmt.Errorf("%v: load %s: %w\n%s", d, flags, err, said)
	}
	if !s.warmUp {
		log.Printf("%-32v %4d products, %3d at once: %5.0f sold/s, %5.0f refused/s, %d failed, p50 %.1f ms, p99 %.0f ms",
			d, s.products, s.connections, r.Orders, r.Refusals, r.Failed, r.Latency.P50, r.Latency.P99)
	}
	return r, nil
}

// A series is the reports of one sale, from several rounds.
type series []report

func (s *series) add(r report, err error) error {
	*s = append(*s, r)
	return err
}

func (s series) orders() float64 { return medianOf(s, func(r report) float64 { return r.Orders }) }

func (s series) refusals() float64 { return medianOf(s, func(r report) float64 { return r.Refusals }) }

func (s series) p50() float64 { return medianOf(s, func(r report) float64 { return r.Latency.P50 }) }

func (s series) p99() float64 { return medianOf(s, func(r report) float64 { return r.Latency.P99 }) }

func (s series) failed() (buyers int) {
	for _, r := range s {
		buyers += r.Failed
	}
	return buyers
}

func medianOf[T any](samples []T, value func(T) float64) float64 {
	values := make([]float64, len(samples))
	for i, sample := range samples {
		values[i] = value(sample)
	}
	return median(values)
}

func median(values []float64) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// alternate takes every measurement once in each round. Every other round goes
// backwards, so that a machine that is slowing down favours none of them.
func alternate(rounds int, measurements ...func() error) error {
	order := slices.Clone(measurements)
	for range rounds {
		for _, measure := range order {
			if err := measure(); err != nil {
				return err
			}
		}
		slices.Reverse(order)
	}
	return nil
}
