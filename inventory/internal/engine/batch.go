package engine

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/failpoint"
	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/outage"
)

const (
	// maxAttempts bounds how often a batch is decided under one permit.
	maxAttempts = 8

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
	permit, err := e.strategy.Admit(waiting, convert[string](b.resources), b.wait())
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
	calls := e.take(b, e.batchMax)
	failpoint.Reach(failpoint.Acquired, b.resources)
	replies, err := e.write(b, permit, calls)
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

	switch {
	case err == nil:
		for i, c := range calls {
			c.finish(replies[i], nil)
		}
	case errors.Is(err, store.ErrCommitUnknown):
		e.fail(calls, ErrOutcomeUnknown, err)
	case lost:
		return leftovers{calls: calls}
	case errors.Is(err, store.ErrBusy):
		// The database does not say which row is locked, so try them apart.
		// A command that needs several would bring them together again.
		spans := func(c *call) bool { return len(c.resources) > 1 }
		e.fail(slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !spans(c) }), ErrBusy, err)
		return leftovers{calls: slices.DeleteFunc(calls, spans), blocked: slices.Clone(b.resources)}
	case errors.Is(err, store.ErrDuplicate):
		e.fail(calls, ErrBusy, err)
	case errors.Is(err, store.ErrConflict): // others got in first, time after time
		return leftovers{calls: calls}
	default:
		e.fail(calls, ErrUnavailable, err)
	}
	return leftovers{}
}

// write decides and commits the calls, again if need be.
//
// Running them again under the same keys also settles a commit that was not
// acknowledged: either their answers are found, or new ones are committed and the
// old commit can no longer apply. If that fails too, the doubt remains.
func (e *Engine) write(b *batch, permit guard.Permit, calls []*call) (replies []stock.Reply, err error) {
	if len(calls) == 0 {
		return nil, nil
	}
	e.metrics.batchSize.Observe(float64(len(calls)))
	requests := make([]stock.Request, len(calls))
	for i, c := range calls {
		requests[i] = c.Request
	}
	ctx, cancel := context.WithTimeout(permit.Context(), writeTimeout)
	defer cancel()

	var doubt error
	var doubted []stock.Reply
	for try := range maxAttempts {
		backOff(try)
		replies, err = e.attempt(ctx, b, permit, store.Batch{Requests: requests, Check: e.strategy.Check, AssumeNew: try == 0 && !e.retries.expected()})
		if err != nil || slices.ContainsFunc(replies, func(r stock.Reply) bool { return r.Replayed }) {
			e.retries.expect()
		}
		for i := range min(len(doubted), len(replies)) { // an answer of this batch's own is no replay
			replies[i].Replayed = replies[i].Replayed && doubted[i].Replayed
		}
		if err == nil {
			return replies, nil
		}
		if errors.Is(err, store.ErrCommitUnknown) {
			doubt, doubted = err, replies
		} else if !errors.Is(err, store.ErrConflict) {
			break
		}
	}
	return nil, errors.Join(doubt, err)
}

// backOff lets writers that no lock keeps apart fall out of step. The first
// conflict is not waited on: it may be the only one.
func backOff(try int) {
	if try > 1 {
		time.Sleep(rand.N(time.Millisecond << try))
	}
}

func (e *Engine) attempt(ctx context.Context, b *batch, permit guard.Permit, work store.Batch) ([]stock.Reply, error) {
	loaded, err := e.store.Load(ctx, work)
	if err != nil {
		return nil, err
	}
	defer loaded.Close()
	failpoint.Reach(failpoint.Loaded, b.resources)
	replies, changes := stock.Decide(loaded.State, work.Requests)
	if changes.Empty() {
		return replies, nil
	}

	w := store.Write{Loaded: loaded, Changes: changes, Fence: permit.Fence(), Renew: permit.Renew}
	if err := e.store.Commit(ctx, w); err != nil {
		e.metrics.countRefused(err)
		return replies, err
	}
	if w.Outfenced() {
		e.metrics.takeovers.Inc()
		e.log.Warn("took over from a higher fence", "stored", loaded.Fence, "fence", w.Fence)
	}
	failpoint.Reach(failpoint.Committed, b.resources)
	return replies, nil
}

// release does not let a slow lock store keep buyers from answers that are
// already committed. The release goes on in the background.
func (e *Engine) release(permit guard.Permit) {
	ctx, cancel := context.WithTimeout(context.Background(), minPatience)
	defer cancel()
	if err := permit.Release(ctx); err != nil && ctx.Err() == nil {
		e.log.Warn("lease did not end cleanly", "fence", permit.Fence(), "error", err)
	}
}

// fail tells callers the kind of failure, and the log its cause.
func (e *Engine) fail(calls []*call, kind, cause error) {
	if len(calls) > 0 && !errors.Is(cause, outage.ErrDown) {
		e.log.Error("batch failed", "answer", kind.Error(), "commands", len(calls), "error", cause)
	}
	for _, c := range calls {
		c.finish(stock.Reply{}, kind)
	}
}

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, s := range from {
		to[i] = To(s)
	}
	return to
}
