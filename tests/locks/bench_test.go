//go:build !short

package locks

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// BenchmarkCrowdedReplica fails if one replica with 10,000 leases and 1,000 waiters
// needs 256 MiB, or takes over twice as long as an idle one for an uncontended
// acquire. The idle one has a store of its own, and the two are timed in turn.
func BenchmarkCrowdedReplica(b *testing.B) {
	const leases, waiters = 10_000, 1_000
	for _, backend := range servedBackends {
		b.Run(backend, func(b *testing.B) {
			start := func() *server {
				_, flags := startStore(b, backend)
				return startLockd(b, 1, flags...)[0]
			}
			idle, crowded := start(), start()
			crowd(b, crowded, leases, waiters)

			var idleTimes, crowdedTimes []time.Duration
			for b.Loop() {
				idleTimes, crowdedTimes = append(idleTimes, timeAcquire(idle)), append(crowdedTimes, timeAcquire(crowded))
			}
			ratio := median(crowdedTimes) / median(idleTimes)
			memory, err := crowded.PeakMiB()
			must.OK(b, err)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(idleTimes), "ms-idle")
			b.ReportMetric(median(crowdedTimes), "ms-crowded")
			b.ReportMetric(memory, "MiB")
			if ratio > 2 || memory >= 256 {
				b.Errorf("the crowded replica is %.1f times as slow, in %.0f MiB", ratio, memory)
			}
		})
	}
}

// crowd leaves leases held, and waiters in line with the default TTL.
func crowd(b *testing.B, s *server, leases, waiters int) {
	b.Helper()
	var taken atomic.Int64
	must.OK(b, shop.Crowd(b.Context(), 32, shop.Times(leases, `{"names":["held/%d"],"ttl_ms":600000}`), func(ctx context.Context, body string) error {
		if a := s.send(ctx, acquire, fmt.Sprintf(body, taken.Add(1)-1)); a.Status != 201 {
			return fmt.Errorf("a lease: %+v", a)
		}
		return nil
	}))

	ctx, leave := context.WithCancel(b.Context())
	b.Cleanup(leave)
	for i := range waiters {
		s.queue(ctx, fmt.Sprintf(`{"names":["held/%d"],"wait_ms":600000}`, 9900+i%100))
	}
	must.Await(b, "the waiters", func() bool {
		waiting := 0
		for _, l := range s.want(200, "GET /v1/locks?prefix=held/99&limit=1000", "").Locks {
			waiting += len(l.Waiters)
		}
		return waiting == waiters
	})
}

func timeAcquire(s *server) time.Duration {
	start := time.Now()
	lease := s.want(201, acquire, `{"names":["free"]}`)
	took := time.Since(start)
	s.want(204, release(lease), "")
	return took
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
