//go:build !short

package redlock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// BenchmarkHandOver has three clients acquire and release as fast as they can. An
// operation is one grant.
func BenchmarkHandOver(b *testing.B) {
	b.Run("OneName", func(b *testing.B) {
		contend(b, func(*rand.Rand) []string { return []string{"product/1"} })
	})

	catalogue := make([]string, 1000)
	for i := range catalogue {
		catalogue[i] = fmt.Sprint("product/", i)
	}
	b.Run("40To90Of1000", func(b *testing.B) {
		contend(b, func(random *rand.Rand) []string {
			names := make([]string, 40+random.IntN(51))
			for i := range names {
				names[i] = catalogue[random.IntN(len(catalogue))]
			}
			return names
		})
	})
}

func contend(b *testing.B, pick func(*rand.Rand) []string) {
	s := sharedSite(b)
	var (
		grants  atomic.Int64
		worst   [3]time.Duration
		clients sync.WaitGroup
	)
	for i := range worst {
		locker := lock.New(s.driver(), lock.Options{})
		random := rand.New(rand.NewPCG(1, uint64(i)))
		clients.Go(func() {
			for grants.Load() < int64(b.N) {
				start := time.Now()
				lease, err := locker.AcquireRequest(b.Context(), lock.Request{Names: pick(random), Wait: 100 * time.Millisecond})
				worst[i] = max(worst[i], time.Since(start))
				if err == nil {
					grants.Add(1)
					err = lease.Release(b.Context())
				}
				if err != nil && !errors.Is(err, lock.ErrHeld) {
					b.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
	b.ReportMetric(slices.Max(worst[:]).Seconds()*1000, "worst-wait-ms")
}

// BenchmarkUncontended acquires and releases a free name, beside other leases and
// a line of waiters.
func BenchmarkUncontended(b *testing.B) {
	for _, leases := range []int{0, 10_000} {
		waiters := leases / 10
		b.Run(fmt.Sprintf("%dLeases%dWaiters", leases, waiters), func(b *testing.B) {
			s := sharedSite(b)
			d := s.driver()
			for i := range leases {
				s.acquire(d, fmt.Sprint(i))
			}
			ctx, cancel := context.WithCancel(b.Context())
			var waiting sync.WaitGroup
			defer waiting.Wait()
			defer cancel()
			req := request("0")
			req.Wait = lock.Forever
			for range waiters {
				waiting.Go(func() {
					if _, err := d.Acquire(ctx, req); !errors.Is(err, context.Canceled) {
						b.Errorf("a waiter left the line: %v", err)
					}
				})
			}
			must.Within(s, soon, func() error { return s.wantTickets(d, leases, waiters) })
			for b.Loop() {
				s.cycle(d, "free")
			}
		})
	}
}
