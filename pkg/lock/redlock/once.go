package redlock

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/once"
)

// AcquireOnce implements [lock.OnceAcquirer]. Each node times the period on its own clock.
func (d *Driver) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	return once.Acquire(ctx, d, runs(d.nodes), req)
}

// runs writes a record to a majority, so any majority has a node that knows the last run.
type runs panel

func (r runs) Last(ctx context.Context, name string) (last once.Run, err error) {
	reports, err := panel(r).ask(ctx, call{args: []any{"last_run", name}})
	for i, results := range reports.yes {
		if ago := millis(results[0]); i == 0 || ago < last.Ago {
			last = once.Run{Ago: ago, Keep: millis(results[1]), Owner: results[2]}
		}
	}
	return last, err
}

func (r runs) Begin(ctx context.Context, name, owner string, keep time.Duration) error {
	_, err := panel(r).ask(ctx, call{args: []any{"begin_run", name, keep.Milliseconds(), owner}})
	return err
}
