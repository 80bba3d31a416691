package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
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
	// A rush's buyers arrive evenly over rampTime, and its rate is taken after that.
	rampTime = time.Second

	retryAfter = time.Second // as a 503 asks
)

// A rush is a sale that `inventory load` cannot make: its buyers choose their baskets, and each 503 is timed.
type rush struct {
	buyers   int
	duration time.Duration
	basket   func() []shop.Item
}

type rushResults struct {
	orders float64 // a second
	shed   delays  // how long each 503 took
}

// stock creates products that will not sell out.
func (d *deployment) stock(ctx context.Context, ids ...string) error {
	client := shop.NewClient(d.replicas.Addrs()...)
	defer client.Close()
	return shop.Crowd(ctx, connections, slices.Values(ids), func(ctx context.Context, id string) error {
		return client.CreateProduct(ctx, id, 1_000_000_000)
	})
}

// serve fails unless every answer is an order or a 503.
func (d *deployment) serve(ctx context.Context, r rush) (results rushResults, _ error) {
	client := shop.NewClient(d.replicas.Addrs()...)
	client.Transport.MaxIdleConnsPerHost = r.buyers
	defer client.Close()
	opens := time.Now().Add(rampTime)
	closes := opens.Add(r.duration)

	var mu sync.Mutex
	order := func(ctx context.Context) (sold bool, _ error) {
		body, err := json.Marshal(inventoryclient.NewOrder{Items: r.basket()})
		if err != nil {
			return false, err
		}
		sent := time.Now()
		answer, err := client.Send(ctx, shop.Request{Method: http.MethodPost, Path: "/v1/orders", Key: rand.Text(), Body: string(body)})
		answered := time.Now()
		mu.Lock()
		defer mu.Unlock()
		switch {
		case answer.Status == http.StatusServiceUnavailable:
			results.shed = append(results.shed, milliseconds(answered.Sub(sent)))
		case answer.Status != http.StatusCreated:
			return false, errors.Join(fmt.Errorf("%v: an order got %v", d, answer), err)
		case answered.After(opens) && answered.Before(closes):
			results.orders += 1 / r.duration.Seconds()
		}
		return answer.Status == http.StatusCreated, nil
	}
	arrivals := make([]time.Duration, r.buyers)
	for i := range arrivals {
		arrivals[i] = rampTime * time.Duration(i) / time.Duration(r.buyers)
	}
	err := shop.Crowd(ctx, shop.Unlimited, slices.Values(arrivals), func(ctx context.Context, after time.Duration) error {
		for pause.For(ctx, after); time.Now().Before(closes); {
			if sold, err := order(ctx); err != nil {
				return err
			} else if !sold {
				pause.For(ctx, retryAfter)
			}
		}
		return nil
	})
	return results, err
}
