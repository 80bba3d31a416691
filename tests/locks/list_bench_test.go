//go:build !short

package locks

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkListing times a page of one lock and the whole list, and then renewals: first
// on a quiet replica, and then while 16 clients list in a loop. An operation is one
// renewal beside those clients.
func BenchmarkListing(b *testing.B) {
	for _, backend := range servedBackends {
		for _, leases := range []int{1_000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", backend, leases), func(b *testing.B) {
				_, flags := startStore(b, backend)
				s := startLockd(b, 1, flags...)[0]
				crowd(b, s, leases, 0)
				lease := s.want(201, acquire, `{"names":["renewed"],"ttl_ms":600000}`)
				renewal := func() { s.want(200, renew(lease), "") }

				page := timeEach(9, func() { s.want(200, "GET /v1/locks?limit=1", "") })
				whole := timeEach(3, func() { s.listAll("limit=1000") })
				quiet := timeEach(200, renewal)

				stop := s.keepListing(16)
				var busy []time.Duration
				for b.Loop() {
					busy = append(busy, timeEach(1, renewal)...)
					time.Sleep(5 * time.Millisecond) // to meet the listings at every stage
				}
				served, refused := stop()

				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(page), "ms-page")
				b.ReportMetric(median(whole), "ms-whole")
				b.ReportMetric(median(quiet), "ms-renew-quiet")
				b.ReportMetric(median(busy), "ms-renew")
				b.ReportMetric(slices.Max(busy).Seconds()*1000, "ms-renew-worst")
				b.ReportMetric(float64(served)/b.Elapsed().Seconds(), "lists/s")
				b.ReportMetric(float64(refused), "lists-refused")
			})
		}
	}
}

func timeEach(n int, f func()) (times []time.Duration) {
	for range n {
		start := time.Now()
		f()
		times = append(times, time.Since(start))
	}
	return times
}

// keepListing has clients ask for the first page again and again, until stop.
func (s *server) keepListing(clients int) (stop func() (served, refused int64)) {
	ctx, cancel := context.WithCancel(s.tb.Context())
	var served, refused atomic.Int64
	var listing sync.WaitGroup
	for range clients {
		listing.Go(func() {
			for ctx.Err() == nil {
				if a := s.send(ctx, "GET /v1/locks", ""); a.Status == 200 {
					served.Add(1)
				} else if ctx.Err() == nil {
					refused.Add(1)
				}
			}
		})
	}
	return func() (int64, int64) {
		cancel()
		listing.Wait()
		return served.Load(), refused.Load()
	}
}
