package locktest

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// Benchmark measures one acquire and release by clients that do nothing else,
// over one name and over 40 to 90 names out of 1,000.
func Benchmark(b *testing.B, store Store) {
	catalogue := numbered("product/", 1000)
	random := mathrand.New(mathrand.NewPCG(1, 1))
	var baskets [][]string
	for range 101 {
		random.Shuffle(len(catalogue), func(i, j int) { catalogue[i], catalogue[j] = catalogue[j], catalogue[i] })
		baskets = append(baskets, slices.Clone(catalogue[:40+random.IntN(51)]))
	}
	for _, clients := range []int{1, 3} {
		b.Run(fmt.Sprint("hot/clients=", clients), func(b *testing.B) { hammer(b, store, clients, [][]string{{"hot"}}) })
		b.Run(fmt.Sprint("spread/clients=", clients), func(b *testing.B) { hammer(b, store, clients, baskets) })
	}
}

func hammer(b *testing.B, store Store, clients int, baskets [][]string) {
	namespace := "benchmark-" + rand.Text()
	lockers := make([]*lock.Locker, clients)
	for i := range lockers {
		d, err := store.Open(namespace, store.Addrs)
		if err != nil {
			b.Fatal(err)
		}
		lockers[i] = lock.New(d, lock.Options{TTL: 3 * time.Second})
		b.Cleanup(func() { _ = lockers[i].Close() }) // Run checks closing
		if err := d.Ping(b.Context()); err != nil {
			b.Fatal(err)
		}
	}

	b.ResetTimer()
	var started atomic.Int64
	var workers sync.WaitGroup
	for _, locker := range lockers {
		workers.Go(func() {
			for n := int(started.Add(1)); n <= b.N; n = int(started.Add(1)) {
				lease, err := locker.Acquire(b.Context(), baskets[n%len(baskets)]...)
				if err == nil {
					err = lease.Release(b.Context())
				}
				if err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	workers.Wait()
}
