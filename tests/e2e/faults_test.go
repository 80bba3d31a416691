//go:build !short

package e2e

import (
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// duringASale runs fault while buyers keep coming, and then checks the books.
func duringASale(t *testing.T, d *deployment, fault func(sale *shop.Sale, productID string)) *shop.Sale {
	t.Helper()
	const plenty, atOnce = 1_000_000, 48
	sale, id := &shop.Sale{Client: d.Client}, newProduct(t, d.Client, plenty)
	open, closeShop := context.WithCancel(t.Context())
	var buyers errgroup.Group
	buyers.Go(func() error { return sale.Run(t.Context(), atOnce, shop.BuyersUntil(open, shop.One(id))) })
	defer func() {
		closeShop()
		must.OK(t, buyers.Wait())
		must.Equal(t, "buyers told sold_out while there was plenty", sale.Tally().SoldOut, 0)
		wantBalancedBooks(t, sale, id, plenty)
	}()

	awaitOrders := func() {
		before := sale.Tally().Confirmed
		must.Await(t, "more orders", func() bool { return sale.Tally().Confirmed >= before+2*atOnce })
	}
	awaitOrders()
	fault(sale, id)
	awaitOrders()
	return sale
}

func killedHolderLosesNothing(t *testing.T, d *deployment) {
	duringASale(t, d, func(sale *shop.Sale, id string) {
		holder, err := d.Replicas.FreezeHolder(t.Context(), d.locker, "product/"+id)
		must.OK(t, err)
		holder.Kill()
		killed := time.Now()

		must.OK(t, sale.Buy(t.Context(), shop.One(id)))
		pause := time.Since(killed)
		t.Logf("a new order was answered %v after the kill", pause)
		if limit := lockTTL + 3*time.Second; pause > limit {
			t.Errorf("sales resumed after %v, want at most %v", pause, limit)
		}
		must.OK(t, holder.Start(t.Context()))
		must.Await(t, "the dead replica's buyers to retry", func() bool { return sale.Tally().Retries > 0 })
	})
}

// nginx does not watch readiness, and sends no POST twice.
func rollingUpdateFailsNoRequest(t *testing.T, d *deployment) {
	sale := duringASale(t, d, func(*shop.Sale, string) {
		for _, replica := range d.Replicas {
			status, err := replica.Stop(t.Context())
			must.OK(t, err)
			must.Equal(t, "the exit status", status, 0)
			must.OK(t, replica.Start(t.Context()))
		}
	})
	must.Equal(t, "requests that failed", sale.Tally().Retries, 0)
}

func blockedProductStallsNoOther(t *testing.T, d *deployment) {
	a, b := newProduct(t, d.Client, 100), newProduct(t, d.Client, 100)
	outside, err := d.locker.Acquire(t.Context(), "product/"+a)
	must.OK(t, err)

	sale := &shop.Sale{Client: d.Client}
	var blocked errgroup.Group
	blocked.Go(func() error { return sale.Run(t.Context(), 12, shop.Buyers(12, shop.One(a), shop.One(b))) })
	must.Await(t, "every replica to wait for A", func() bool {
		locks, err := d.locker.List(t.Context(), "product/"+a)
		must.OK(t, err)
		return len(locks) == 1 && !slices.ContainsFunc(d.Replicas, func(p *cluster.Process) bool {
			return !slices.ContainsFunc(locks[0].Waiters, func(w lock.Waiter) bool { return p.Owns(w.Owner) })
		})
	})

	// The blocked orders wait for the request timeout, and B must not wait with them.
	for range 30 {
		ctx, cancel := context.WithTimeout(t.Context(), requestTimeout/2)
		err := sale.Buy(ctx, shop.One(b))
		cancel()
		must.OK(t, err)
	}
	must.Equal(t, "what B's buyers were told while A was locked", sale.Tally(), shop.Tally{Confirmed: 30})
	wantProduct(t, d.Client, a, shop.Product{Stock: 100, Version: 1})
	wantProduct(t, d.Client, b, shop.Product{Stock: 70, Sold: 30, Version: 31})

	must.OK(t, outside.Release(t.Context()))
	must.OK(t, blocked.Wait())
	wantTally(t, sale, 42, 0)
	wantBalancedBooks(t, sale, a, 100)
	wantBalancedBooks(t, sale, b, 100)
}
