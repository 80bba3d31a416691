package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/pause"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	hotProduct = "42"

	catalogue, skew, longestBasket = 1000, 1.1, 5

	turnTries = 20
)

// A replica sells fastest to one of these crowds. The larger is one batch being written, and one waiting.
const smallCrowd, largeCrowd = wholeCrowd, 1024

func hotBasket() []shop.Item { return []shop.Item{shop.One(hotProduct)} }

// sellBaskets sells different products together. Their popularity follows Zipf's law.
func (d *deployment) sellBaskets(ctx context.Context, duration time.Duration) (rushResults, error) {
	ids := make([]string, catalogue)
	for i := range ids {
		ids[i] = fmt.Sprint("sku-", i)
	}
	if err := d.stock(ctx, ids...); err != nil {
		return rushResults{}, err
	}
	return d.serve(ctx, rush{wholeCrowd, duration, func() (basket []shop.Item) {
		ranks := rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 0)), skew, 1, catalogue-1)
		for lines := 1 + rand.IntN(longestBasket); len(basket) < lines; {
			if item := shop.One(ids[ranks.Uint64()]); !slices.Contains(basket, item) {
				basket = append(basket, item)
			}
		}
		return basket
	}})
}

// awaitTurns asks for the hot product's lock during its sale, as `lockd run` does once it has started.
func (d *deployment) awaitTurns(ctx context.Context, r *rig) (waits delays, err error) {
	if err := d.stock(ctx, hotProduct); err != nil {
		return nil, err
	}
	locker, err := backend.Open(backend.Config{Backend: d.backend, Endpoints: r.stores[d.backend], Namespace: d.namespace, TTL: 10 * time.Second})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, locker.Close()) }()

	duration := longSale * r.duration
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		_, err := d.serve(ctx, rush{wholeCrowd, duration, hotBasket})
		return err
	})
	both.Go(func() error {
		began := time.Now().Add(rampTime)
		for after := time.Duration(0); len(waits) < turnTries; after += duration / turnTries {
			pause.For(ctx, time.Until(began.Add(after)))
			asked := time.Now()
			lease, err := locker.Acquire(ctx, "product/"+hotProduct)
			if err != nil {
				return err
			}
			waits = append(waits, milliseconds(time.Since(asked)))
			if err := lease.Release(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	err = both.Wait()
	return waits, err
}

// An overload is one replica's sales to the crowd that suits it best, and to at least ten times that.
type overload struct {
	buyers  int
	best    phase
	crushed rushResults
}

func measureOverload(ctx context.Context, r *rig, server *cluster.SQLServer) (o overload, _ error) {
	c := lockOn("redis")
	c.fleet = 1
	d, err := r.deploy(ctx, server, c)
	if err != nil {
		return o, err
	}
	if err := d.stock(ctx, hotProduct); err != nil {
		return o, err
	}
	for _, buyers := range []int{smallCrowd, largeCrowd} {
		if got, err := d.serve(ctx, rush{buyers, longSale * r.duration, hotBasket}); err != nil {
			return o, err
		} else if got.sale.orders >= o.best.orders {
			o.buyers, o.best = buyers, got.sale
		}
	}
	o.crushed, err = d.serve(ctx, rush{10 * largeCrowd, longSale * r.duration, hotBasket})
	return o, err
}

// judge takes the crowd's arrival apart from its sale, because connecting costs more than ordering.
func (o overload) judge() []target {
	keepsUp := func(when string, p phase, detail string) target {
		return target{
			"one replica sells to a crowd of ten times the best size at 0.75 or more of its best rate, " + when,
			versus(p.rate(), o.best.rate(), "a second") + ", " + detail,
			p.rate() >= 0.75*o.best.rate(),
		}
	}
	shed := "no 503"
	if s := o.crushed.shed; len(s) > 0 {
		shed = fmt.Sprintf("a 503 took %s ms at p50 and %s ms at p99", number(s.percentile(50)), number(s.percentile(99)))
	}
	return []target{
		keepsUp("while it arrives", o.crushed.arrival, fmt.Sprintf("for %s s; %s", number(o.crushed.arrival.length.Seconds()), shed)),
		keepsUp("once it has arrived", o.crushed.sale, fmt.Sprintf("with %d and %d buyers", 10*largeCrowd, o.buyers)),
	}
}
