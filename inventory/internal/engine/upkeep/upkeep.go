// Package upkeep does the work that no request asks for. Every replica does all of
// it, with no leader: the write path makes doing it twice harmless.
package upkeep

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

const (
	// answerLife is an hour more than the 24 that callers are promised.
	answerLife    = 25 * time.Hour
	answersAtOnce = 500
	prunePeriod   = time.Second

	stepTimeout = 10 * time.Second
)

// Start starts expiring holds and pruning old answers and events, until stop is called.
func Start(db *store.Store, e engine.Writer, eventsKeep time.Duration, metrics prometheus.Registerer, log *slog.Logger) (stop func()) {
	lag := promauto.With(metrics).NewGauge(prometheus.GaugeOpts{
		Name: "inventory_expiry_lag_seconds", Help: "How long the oldest hold that still keeps its units has been due, at the last sweep.",
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { expireHolds(ctx, db, e, lag, log) })
	running.Go(func() { pruneAnswers(ctx, db, log) })
	running.Go(func() { keepEvents(ctx, db, eventsKeep, log) })
	return func() {
		cancel()
		running.Wait()
	}
}

// pruneAnswers walks round the answers, faster while many of them are old.
func pruneAnswers(ctx context.Context, db *store.Store, log *slog.Logger) {
	var cursor stock.Digest
	rand.Read(cursor[:]) // so that replicas, and restarts, do not all take the same ones
	for pause := prunePeriod; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		var pruned int
		step(ctx, log, "pruning old answers", func(ctx context.Context) (err error) {
			pruned, cursor, err = db.PruneAnswers(ctx, answerLife, cursor, answersAtOnce)
			return err
		})
		if pause = prunePeriod; pruned > answersAtOnce/10 {
			pause /= 50
		}
	}
}

// step bounds one piece of work, and logs its failure.
func step(ctx context.Context, log *slog.Logger, name string, do func(context.Context) error) {
	bounded, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if err := do(bounded); err != nil && ctx.Err() == nil {
		log.Warn("upkeep failed, and will be tried again", "step", name, "error", err)
	}
}
