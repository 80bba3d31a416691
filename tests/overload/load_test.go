//go:build !short

package overload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// A load is orders for one product, each sent once, and how long their answers took.
type load struct {
	b      *testing.B
	client *shop.Client

	mu         sync.Mutex
	sold, shed []time.Duration
}

func newLoad(b *testing.B, addr string) *load {
	l := &load{b: b, client: shop.NewClient(addr)}
	l.client.Transport.MaxIdleConnsPerHost = 1 << 16
	b.Cleanup(l.client.Close)
	return l
}

// arrive starts n buyers, evenly over d, however slowly they are answered.
func (l *load) arrive(n int, d time.Duration, buyer func(context.Context) error) {
	start := time.Now()
	schedule := func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
			time.Sleep(time.Until(start.Add(d * time.Duration(i+1) / time.Duration(n))))
		}
	}
	must.OK(l.b, shop.Crowd(l.b.Context(), shop.Unlimited, schedule, func(ctx context.Context, _ int) error { return buyer(ctx) }))
}

// atRate has each buyer order once.
func (l *load) atRate(perSecond float64, d time.Duration) {
	l.arrive(int(perSecond*d.Seconds()), d, func(ctx context.Context) error {
		_, err := l.order(ctx)
		return err
	})
}

// inCrowd has each buyer order again when it is answered, or when Retry-After says.
// The buyers arrive over the first second.
func (l *load) inCrowd(buyers int, d time.Duration) {
	end := time.Now().Add(d)
	l.arrive(buyers, time.Second, func(ctx context.Context) error {
		for time.Now().Before(end) {
			if sold, err := l.order(ctx); err != nil {
				return err
			} else if !sold {
				time.Sleep(time.Second)
			}
		}
		return nil
	})
}

// order fails unless the answer is a 201 or a 503.
func (l *load) order(ctx context.Context) (sold bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	start := time.Now()
	answer, err := l.client.Send(ctx, shop.Route("POST /v1/orders", `{"items":[{"product_id":"`+product+`","quantity":1}]}`))
	took := time.Since(start)

	l.mu.Lock()
	defer l.mu.Unlock()
	switch answer.Status {
	case http.StatusCreated:
		l.sold = append(l.sold, took)
	case http.StatusServiceUnavailable:
		l.shed = append(l.shed, took)
	default:
		return false, errors.Join(fmt.Errorf("an order got %v, want 201 or 503", answer), err)
	}
	return answer.Status == http.StatusCreated, nil
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*p/100]
}
