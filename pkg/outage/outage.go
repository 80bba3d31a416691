// Package outage tells a store that is down from one that is slow, so that
// requests need not each wait out their timeout to learn it.
package outage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/pkg/httpapi"
)

const (
	period      = 500 * time.Millisecond
	pingTimeout = 1500 * time.Millisecond

	// One failure may be this process's own pause, or an election.
	strikes = 2
)

// ErrDown means that a store has stopped answering. That has been logged.
var ErrDown = errors.New("is down")

// A Watch pings one store. It takes the store to be up until it learns otherwise.
type Watch struct {
	stop    context.CancelFunc
	stopped sync.WaitGroup

	mu sync.Mutex
	up context.Context
}

// Start watches a store, which has that name in errors, the log and the metric
// SERVICE_store_up.
func Start(service httpapi.Front, store string, ping func(context.Context) error) *Watch {
	ctx, stop := context.WithCancel(context.Background())
	w := &Watch{stop: stop}
	down := w.begin()
	promauto.With(service.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: service.Service, Name: "store_up", Help: "1 while a store answers, and 0 while it is down.", ConstLabels: prometheus.Labels{"store": store},
	}, func() float64 {
		if w.Up().Err() != nil {
			return 0
		}
		return 1
	})
	w.stopped.Go(func() {
		for {
			err := await(ctx, ping, func(failures int) bool { return failures == strikes })
			if ctx.Err() != nil {
				return
			}
			service.Log.Error("a store is down", "store", store, "error", err)
			down(fmt.Errorf("the %s %w: %w", store, ErrDown, err))

			if await(ctx, ping, func(failures int) bool { return failures == 0 }) == nil {
				down = w.begin()
				service.Log.Info("a store is back", "store", store)
			}
		}
	})
	return w
}

// Up returns a context that ends, or has ended, with the store's outage. Its cause
// matches [ErrDown].
func (w *Watch) Up() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.up
}

// Stop ends the pings.
func (w *Watch) Stop() {
	w.stop()
	w.stopped.Wait()
}

func (w *Watch) begin() (down context.CancelCauseFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.up, down = context.WithCancelCause(context.Background())
	return down
}

// await pings until the count of failures in a row is enough, and returns the last
// result.
func await(ctx context.Context, ping func(context.Context) error, enough func(failures int) bool) error {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		bounded, cancel := context.WithTimeout(ctx, pingTimeout)
		err := ping(bounded)
		cancel()
		if failures++; err == nil {
			failures = 0
		}
		if enough(failures) {
			return err
		}
	}
}
