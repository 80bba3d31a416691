package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine/failpoint"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// writeTimeout bounds how long a batch keeps its locks when the database is
	// too slow to fail.
	writeTimeout = 10 * time.Second

	// fewReplies go out beside the release. More would compete with it for the
	// processor, and so wait for it.
	fewReplies = 4
)

// leftovers are what a batch could not finish.
type leftovers struct {
	calls   []*call          // nothing was applied for them; queue them again
	blocked []stock.Resource // someone else has them
}

// run takes a batch from its locks to its replies.
func (e *Engine) run(waiting context.Context, b *batch) leftovers {
	asked := time.Now()
	permit, err := e.Guard.Admit(waiting, convert[string](b.resources), b.wait())
	waited := time.Since(asked)
	e.metrics.lockWait.Observe(waited.Seconds())
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		return leftovers{blocked: convert[stock.Resource](held.Names)}
	}
	if err != nil {
		if waiting.Err() == nil {
			e.fail(e.take(b, math.MaxInt), ErrUnavailable, err)
		}
		return leftovers{}
	}

	e.admitted(b, waited)
	calls := e.take(b, e.Limits.BatchMax)
	failpoint.Reach(failpoint.Acquired, b.resources)
	if len(calls) > 0 {
		e.metrics.batchSize.Observe(float64(len(calls)))
	}
	writing, cancel := context.WithTimeout(permit.Context(), writeTimeout)
	defer cancel()
	parts := e.writeApart(writing, b, permit, calls)
	lost := permit.Context().Err() != nil
	if len(calls) > fewReplies {
		e.release(permit)
	} else {
		e.batches.Go(func() { e.release(permit) })
	}
	e.took(time.Since(asked))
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
func (e *Engine) conclude(b *batch, p part, leaseLost bool, left *leftovers) {
	switch calls, err := p.calls, p.err; {
	case err == nil:
		for i, c := range calls {
			c.finish(p.replies[i], nil)
		}
	case errors.Is(err, store.ErrCommitUnknown):
		e.fail(calls, ErrOutcomeUnknown, err)
	case leaseLost:
		left.calls = append(left.calls, calls...)
	case errors.Is(err, store.ErrBusy):
		// The database does not say which row is locked, so try them apart.
		// A command that needs several would bring them together again.
		spans := func(c *call) bool { return len(c.resources) > 1 }
		e.fail(slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !spans(c) }), ErrBusy, err)
		left.calls, left.blocked = append(left.calls, slices.DeleteFunc(calls, spans)...), slices.Clone(b.resources)
	case errors.Is(err, store.ErrDuplicate):
		e.fail(calls, ErrBusy, err)
	case errors.Is(err, store.ErrConflict): // others got in first, time after time
		left.calls = append(left.calls, calls...)
	default:
		e.fail(calls, ErrUnavailable, err)
	}
}

// release does not let a slow lock store keep buyers from answers that are
// already committed. The release goes on in the background.
func (e *Engine) release(permit Permit) {
	ctx, cancel := context.WithTimeout(context.Background(), minPatience)
	defer cancel()
	if err := permit.Release(ctx); err != nil && ctx.Err() == nil {
		e.Log.Warn("lease did not end cleanly", "fence", permit.Fence(), "error", err)
	}
}

// fail tells callers of a failure, and logs it.
func (e *Engine) fail(calls []*call, kind, cause error) {
	if len(calls) > 0 && !errors.Is(cause, errOutage) {
		e.Log.Error("batch failed", "answer", kind.Error(), "commands", len(calls), "error", cause)
	}
	err := fmt.Errorf("%w: %w", kind, cause)
	for _, c := range calls {
		c.finish(stock.Reply{}, err)
	}
}

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, s := range from {
		to[i] = To(s)
	}
	return to
}
