//go:build !short

package overload

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	product        = "kettle"
	requestTimeout = 10 * time.Second // the default
	duration       = 15 * time.Second // of a load, so that it outlasts requests
	maxMiB         = 256
)

// BenchmarkOverload fails unless a replica under ten times the load that it can
// serve refuses quickly and keeps selling.
func BenchmarkOverload(b *testing.B) {
	// No client on the same machine can send ten times what batches can sell.
	b.Run("rate", func(b *testing.B) {
		r := deploy(b, 1, "--batch-max", "1")
		best := r.capacity(b, 16)
		r.overload(b, best, best/2, 50*time.Millisecond, func(l *load) { l.atRate(10*best, duration) })
	})
	// Most of the crowd waits for a turn, and only its arrival brings 503s.
	b.Run("crowd", func(b *testing.B) {
		const saturating = 1024 // one batch being written, and one waiting
		r := deploy(b, 1)
		best := r.capacity(b, saturating)
		r.overload(b, best, best/2, 2*time.Second, func(l *load) { l.inCrowd(10*saturating, duration) })
	})
}

// BenchmarkOutage fails unless every order is answered in time while a store is down.
func BenchmarkOutage(b *testing.B) {
	for _, store := range []string{"mysql", "redis"} {
		for _, fault := range []string{"killed", "frozen"} {
			b.Run(store+"-"+fault, func(b *testing.B) {
				r := deploy(b, 1)
				must.Await(b, "the replica to give up the lease that it kept", func() bool {
					locks, err := shop.Ask(b.Context(), r.Addrs[0], "GET /v1/locks", "")
					return err == nil && strings.Contains(locks.Body, `"total":0`)
				})
				for _, p := range map[string]cluster.Group{"mysql": {r.Plan.SQL.Process}, "redis": r.Locks}[store] {
					if must.OK(b, p.Freeze()); fault == "killed" {
						p.Kill()
					}
				}
				l := r.measure(b, func(l *load) { l.atRate(3000, duration) })
				must.Equal(b, "orders confirmed without "+store, len(l.sold), 0)
			})
		}
	}
}

// capacity returns the orders a second that the replica sells to that many buyers.
func (r deployment) capacity(b *testing.B, buyers int) float64 {
	l := newLoad(b, r.Addrs[0])
	defer l.client.Close()
	began := time.Now()
	l.inCrowd(buyers, duration/3)
	return float64(len(l.sold)) / time.Since(began).Seconds()
}

func (r deployment) overload(b *testing.B, best, leastRate float64, longestRefusal time.Duration, send func(*load)) {
	l := r.measure(b, send)
	rate := float64(len(l.sold)) / b.Elapsed().Seconds()
	b.ReportMetric(best, "best/s")
	b.ReportMetric(rate, "sold/s")
	if wait := percentile(l.shed, 50); rate < leastRate || wait > longestRefusal {
		b.Errorf("it sold %.0f a second, against %.0f at best, and the median 503 took %v", rate, best, wait)
	}
}

// measure runs a load, and checks what every benchmark here demands.
func (r deployment) measure(b *testing.B, send func(*load)) *load {
	l := newLoad(b, r.Addrs[0])
	for b.Loop() {
		send(l)
	}
	if len(l.shed) == 0 {
		b.Fatal("no order got a 503")
	}
	slowest := slices.Max(slices.Concat(l.sold, l.shed))
	memory, err := r.Replicas[0].PeakMiB()
	must.OK(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(l.shed)), "503s")
	b.ReportMetric(percentile(l.shed, 50).Seconds()*1000, "ms-503-p50")
	b.ReportMetric(percentile(l.shed, 99).Seconds()*1000, "ms-503-p99")
	b.ReportMetric(slowest.Seconds()*1000, "ms-slowest")
	b.ReportMetric(memory, "MiB")
	if slowest > requestTimeout || memory >= maxMiB {
		b.Errorf("the slowest answer took %v, and the replica %.0f MiB", slowest, memory)
	}
	return l
}
