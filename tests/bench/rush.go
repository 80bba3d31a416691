package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/pause"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	// A rush's buyers start evenly over rampTime. They have arrived when each has had an order.
	rampTime   = time.Second
	maxArrival = time.Minute

	retryAfter = time.Second // as a 503 asks
)

// A rush is a sale that `inventory load` cannot make: its buyers choose their baskets, and each 503 is timed.
type rush struct {
	buyers   int
	duration time.Duration // after the buyers have arrived
	basket   func() []shop.Item
}

type rushResults struct {
	arrival, sale phase
	shed          delays // how long each 503 took
}

// A phase is a part of a rush.
type phase struct {
	orders int
	length time.Duration
}

func (p phase) rate() float64 { return float64(p.orders) / p.length.Seconds() }

// stock creates products that will not sell out.
func (d *deployment) stock(ctx context.Context, ids ...string) error {
	client := shop.NewClient(d.replicas.Addrs()...)
	defer client.Close()
	return shop.Crowd(ctx, connections, slices.Values(ids), func(ctx context.Context, id string) error {
		return client.CreateProduct(ctx, id, 1_000_000_000)
	})
}

// serve has each buyer order again when it is answered, or when a 503 says.
func (d *deployment) serve(ctx context.Context, r rush) (results rushResults, _ error) {
	client := shop.NewClient(d.replicas.Addrs()...)
	client.Transport.MaxIdleConnsPerHost = r.buyers
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, maxArrival+r.duration)
	defer cancel()

	var mu sync.Mutex
	began, unserved := time.Now(), r.buyers
	results.sale.length = r.duration
	over := func() bool { return unserved == 0 && time.Since(began) > results.arrival.length+r.duration }
	count := func(first bool) {
		if unserved > 0 {
			results.arrival = phase{results.arrival.orders + 1, time.Since(began)}
		} else if !over() {
			results.sale.orders++
		}
		if first {
			unserved--
		}
	}
	starts := make([]time.Duration, r.buyers)
	for i := range starts {
		starts[i] = rampTime * time.Duration(i) / time.Duration(r.buyers)
	}
	err := shop.Crowd(ctx, shop.Unlimited, slices.Values(starts), func(ctx context.Context, wait time.Duration) error {
		for served, done := false, false; !done; {
			pause.For(ctx, wait)
			sent := time.Now()
			sold, err := order(ctx, client, r.basket())
			if err != nil {
				return fmt.Errorf("%v: %w", d, err)
			}
			mu.Lock()
			if sold {
				count(!served)
				served, wait = true, 0
			} else {
				results.shed = append(results.shed, milliseconds(time.Since(sent)))
				wait = retryAfter
			}
			done = over()
			mu.Unlock()
		}
		return nil
	})
	return results, err
}

// order sends one attempt, and fails unless its answer is an order or a 503.
func order(ctx context.Context, client *shop.Client, basket []shop.Item) (sold bool, _ error) {
	body, err := json.Marshal(inventoryclient.NewOrder{Items: basket})
	if err != nil {
		return false, err
	}
	answer, err := client.Send(ctx, shop.Request{Method: http.MethodPost, Path: "/v1/orders", Key: rand.Text(), Body: string(body)})
	if err == nil && answer.Status != http.StatusCreated && answer.Status != http.StatusServiceUnavailable {
		err = fmt.Errorf("an order got %v", answer)
	}
	return answer.Status == http.StatusCreated, err
}
