// Package upkeep does the work that no request asks for. Every replica does all of
// it, with no leader: the write path makes doing it twice harmless.
package upkeep

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

const (
	sweepPeriod  = 400 * time.Millisecond
	holdsAtOnce  = 1000 // in one command
	sweepsAtOnce = 500  // commands in the engine

	// answerLife is an hour more than the 24 that callers are promised.
	answerLife    = 25 * time.Hour
	answersAtOnce = 500
	prunePeriod   = time.Second

	stepTimeout = 10 * time.Second
)

// Start starts expiring holds and pruning old answers, until stop is called.
func Start(db *store.Store, e *engine.Engine, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { expireHolds(ctx, db, e, log) })
	running.Go(func() { pruneAnswers(ctx, db, log) })
	return func() {
		cancel()
		running.Wait()
	}
}

// expireHolds keeps one command under way for each set of resources that has holds
// due, and waits for none of them, so a blocked product delays only its own.
func expireHolds(ctx context.Context, db *store.Store, e *engine.Engine, log *slog.Logger) {
	type result struct {
		basket string
		ok     bool
	}
	var commands sync.WaitGroup
	defer commands.Wait()
	underWay, results := map[string]bool{}, make(chan result, sweepsAtOnce)
	ticker := time.NewTicker(sweepPeriod)
	defer ticker.Stop()

	for backlog := false; ; {
		select {
		case <-ctx.Done():
			return
		case r := <-results:
			// With more due than was taken on, go on at once.
			if delete(underWay, r.basket); !backlog || !r.ok || len(results) > 0 {
				continue
			}
		case <-ticker.C:
		}

		var due map[string]stock.Expire
		step(ctx, log, "looking for expired holds", func(ctx context.Context) (err error) {
			due, err = db.DueHolds(ctx, holdsAtOnce)
			return err
		})
		backlog = len(due) > sweepsAtOnce
		for basket, cmd := range due {
			if backlog = backlog || len(cmd.OrderIDs) == holdsAtOnce; underWay[basket] || len(underWay) == sweepsAtOnce {
				continue
			}
			underWay[basket] = true
			commands.Go(func() {
				ok := step(ctx, log, "expiring holds", func(ctx context.Context) error {
					_, err := e.Submit(ctx, stock.Unkeyed(cmd))
					return err
				})
				results <- result{basket, ok}
			})
		}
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

// step bounds one piece of work, and reports whether it succeeded.
func step(ctx context.Context, log *slog.Logger, name string, do func(context.Context) error) bool {
	bounded, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err := do(bounded)
	if err != nil && ctx.Err() == nil {
		log.Warn("upkeep failed, and will be tried again", "step", name, "error", err)
	}
	return err == nil
}
