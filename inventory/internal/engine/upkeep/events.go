package upkeep

import (
	"context"
	"log/slog"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/pause"
)

// keepEvents prunes the old events. It also numbers the new ones, so that they do not pile up
// while nobody reads the feed.
func keepEvents(ctx context.Context, db *store.Store, keep time.Duration, log *slog.Logger) {
	for rest := prunePeriod; ctx.Err() == nil; {
		pause.For(ctx, rest)
		var more bool
		step(ctx, log, "numbering and pruning events", func(ctx context.Context) (err error) {
			if _, err = db.NumberEvents(ctx); err == nil {
				more, err = db.PruneEvents(ctx, keep)
			}
			return err
		})
		if rest = prunePeriod; more {
			rest /= 10
		}
	}
}
