// Package webhook posts the feed's events to the endpoints in the configuration, in order and
// at least once.
//
// An endpoint is a reader of the feed whose cursor is a row of the database. That row is also
// its lease, since some strategies have no lock store. Every replica that is configured with the
// endpoint watches the row, and whichever finds the lease ended takes it and sends. Endpoints
// have a goroutine, a row and connections each, and none holds anything of the database's while it
// waits for an answer.
package webhook

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

// grace is how long a replica that stops waits for the answers to what it has sent.
const grace = 2 * time.Second

// Start sends to the endpoints until stop is called, which hands them over to the other replicas.
func Start(endpoints []*Endpoint, db *store.Store, events *feed.Feed, metrics prometheus.Registerer, log *slog.Logger) (stop func()) {
	if len(endpoints) == 0 {
		return func() {}
	}
	ctx, abort := context.WithCancel(context.Background())
	serving, finish := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, e := range endpoints {
		s := &sender{Endpoint: e, db: db, feed: events, log: log.With("webhook", e.name, "origin", e.origin)}
		running.Go(func() { s.run(ctx, serving) })
	}
	lags := &collector{endpoints: endpoints}
	metrics.MustRegister(lags)
	running.Go(func() { lags.follow(serving, db) })

	return func() {
		finish()
		defer time.AfterFunc(grace, abort).Stop()
		running.Wait()
		abort()
	}
}
