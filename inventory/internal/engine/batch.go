package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine/failpoint"
	"github.com/lockstock/lockstock/inventory/internal/engine/schedule"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// writeTimeout bounds how long a batch keeps its locks when the database is
	// too slow to fail.
	writeTimeout = 10 * time.Second

	// releaseTimeout bounds how long committed answers wait for a slow lock store to
	// release the locks. After that the release goes on in the background.
	releaseTimeout = 100 * time.Millisecond

	// A batch with at most fewReplies commands answers them while it releases its locks,
	// which saves the callers a round trip. A larger one releases first, because waking
	// many callers would take the processor from the release and delay the next holder.
	fewReplies = 4
)

// leftovers are what a batch could not finish.
type leftovers struct {
	calls   []*call          // nothing was applied for them; queue them again
	blocked []stock.Resource // someone else has them
}

// run takes a batch from its locks to its replies.
func (e *Engine) run(waiting context.Context, b *schedule.Batch) leftovers {
	asked := time.Now()
	permit, err := e.Guard.Admit(waiting, convert[string](b.Resources), b.Wait)
	waited := time.Since(asked)
	e.metrics.lockWait.Observe(waited.Seconds())
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		e.step(func(now time.Time) { e.noteLongWait(b, asked, now) })
		return leftovers{blocked: convert[stock.Resource](held.Names)}
	}
	var calls []*call
	if err != nil {
		if waiting.Err() == nil { // the guard failed, rather than being told to stop
			e.step(func(time.Time) { calls = e.scheduler.Fail(b) })
			enter(stage{name: lockWait, began: asked, failed: true}, calls...)
			e.fail(calls, ErrUnavailable, err)
		}
		return leftovers{}
	}

	e.step(func(now time.Time) {
		calls = e.scheduler.Admit(now, b)
		enter(stage{name: lockWait, began: asked, fence: permit.Fence()}, calls...)
		e.noteLongWait(b, asked, now)
	})
	failpoint.Reach(failpoint.Acquired, b.Resources)
	if len(calls) > 0 {
		e.metrics.batchSize.Observe(float64(len(calls)))
	}
	writing, cancel := context.WithTimeout(permit.Context(), writeTimeout)
	defer cancel()
	parts := e.writeApart(writing, b, permit, calls)
	lost := permit.Context().Err() != nil
	switch {
	case !slices.ContainsFunc(parts, part.failed) && permit.Keep():
	case len(calls) > fewReplies:
		e.release(permit)
	default:
		e.batches.Go(func() { e.release(permit) })
	}
	e.metrics.lockHold.Observe((time.Since(asked) - waited).Seconds())
	if lost {
		e.metrics.lostLeases.Inc()
	}

	var left leftovers
	for _, p := range parts {
		e.conclude(b, p, lost, &left)
	}
	return left
}

// conclude answers a part's calls, or adds them to what is left over.
func (e *Engine) conclude(b *schedule.Batch, p part, leaseLost bool, left *leftovers) {
	switch calls, err := p.calls, p.err; {
	case err == nil:
		for i, c := range calls {
			c.Value.answer(p.replies[i], nil)
		}
	case errors.Is(err, store.ErrCommitUnknown):
		e.fail(calls, ErrOutcomeUnknown, err)
	case errors.Is(err, store.ErrNotRefused): // no failure, but a guess that was wrong
		refuse(calls, err)
	case leaseLost:
		left.calls = append(left.calls, calls...)
	case errors.Is(err, store.ErrBusy):
		// The database does not say which row is locked, so all the resources are reported
		// as blocked, and the scheduler tries them apart. A command that needs several
		// would bring them together again, so it is refused.
		spans := func(c *call) bool { return len(c.Value.request.Resources) > 1 }
		e.fail(slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !spans(c) }), ErrBusy, err)
		left.calls, left.blocked = append(left.calls, slices.DeleteFunc(calls, spans)...), slices.Clone(b.Resources)
	case errors.Is(err, store.ErrDuplicate):
		e.fail(calls, ErrBusy, err)
	case errors.Is(err, store.ErrConflict): // every attempt lost to another writer
		left.calls = append(left.calls, calls...)
	default:
		e.fail(calls, ErrUnavailable, err)
	}
}

func (e *Engine) release(permit Permit) {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	if err := permit.Release(ctx); err != nil && ctx.Err() == nil {
		e.Log.Warn("lease did not end cleanly", "fence", permit.Fence(), "error", err)
	}
}

// fail tells callers of a failure, and logs it.
func (e *Engine) fail(calls []*call, kind, cause error) {
	if len(calls) > 0 && !errors.Is(cause, errOutage) {
		withTraceID(e.Log, calls).Error("batch failed", "answer", kind.Error(), "commands", len(calls), "error", cause)
	}
	refuse(calls, fmt.Errorf("%w: %w", kind, cause))
}

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, s := range from {
		to[i] = To(s)
	}
	return to
}
