package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine/failpoint"
	"github.com/lockstock/lockstock/inventory/internal/engine/schedule"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

const (
	// maxAttempts bounds how often the same calls are decided under one permit.
	maxAttempts = 8

	// A unique key that a rival has just taken is seen by the next load. One that is still in
	// the way after maxDuplicates attempts is more likely to be one command's own fault.
	maxDuplicates = 3
)

// A part is calls that were written together, and what came of that.
type part struct {
	calls   []*call
	replies []stock.Reply
	err     error
}

func (p part) failed() bool { return p.err != nil }

// writeApart writes the calls, and keeps a bad one from failing the rest. If the store
// says which calls are bad, the others are written without them. If the database only
// rejects the whole batch, each half is written apart, until the bad call stands alone.
func (e *Engine) writeApart(ctx context.Context, b *schedule.Batch, permit Permit, calls []*call) []part {
	if len(calls) == 0 {
		return nil
	}
	replies, err := e.write(ctx, b, permit, calls)
	switch culprits, named := errors.AsType[*store.CulpritsError](err); {
	case errors.Is(err, store.ErrCommitUnknown): // all of them may have been applied
	case named:
		var bad, rest []*call
		for i, c := range calls {
			if _, isBad := slices.BinarySearch(culprits.Places, i); isBad {
				bad = append(bad, c)
			} else {
				rest = append(rest, c)
			}
		}
		return append(e.writeApart(ctx, b, permit, rest), part{calls: bad, err: err})
	case len(calls) > 1 && (errors.Is(err, store.ErrRejected) || errors.Is(err, store.ErrDuplicate)):
		half := len(calls) / 2
		return append(e.writeApart(ctx, b, permit, calls[:half]), e.writeApart(ctx, b, permit, calls[half:])...)
	}
	return []part{{calls, replies, err}}
}

// write decides and commits the calls, again if need be.
//
// Trying again also settles a commit that was never acknowledged, because the idempotency
// keys are the same. Either the stored answers are found, or new ones are committed and the
// old commit can no longer apply. If the retry fails too, the outcome stays unknown.
func (e *Engine) write(ctx context.Context, b *schedule.Batch, permit Permit, calls []*call) (replies []stock.Reply, err error) {
	requests := make([]stock.Request, len(calls))
	for i, c := range calls {
		requests[i] = c.Value.request
	}

	var doubt error
	var doubted []stock.Reply
	for try := range maxAttempts {
		backOff(try)
		replies, err = e.attempt(ctx, b, permit, calls, store.Batch{Requests: requests, Fence: permit.Fence(), AssumeNew: try == 0 && !e.retries.expected()})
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
		} else if !errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrDuplicate) && try >= maxDuplicates {
			break
		}
	}
	return nil, errors.Join(doubt, err)
}

// backOff sleeps for a random time, so that writers with no lock between them stop
// colliding. The first retry does not sleep, because one conflict may be all there is.
func backOff(try int) {
	if try > 1 {
		time.Sleep(rand.N(time.Millisecond << try))
	}
}

func (e *Engine) attempt(ctx context.Context, b *schedule.Batch, permit Permit, calls []*call, work store.Batch) (_ []stock.Reply, err error) {
	enter(stage{name: loading, began: time.Now(), batchSize: len(calls)}, calls...)
	defer func() { leave(err, calls...) }()
	loaded, err := e.Store.Load(ctx, work)
	if err != nil {
		return nil, err
	}
	defer loaded.Close()
	failpoint.Reach(failpoint.Loaded, b.Resources)
	replies, changes := stock.Decide(loaded.State, work.Requests)
	if changes.Empty() {
		return replies, nil
	}

	enter(stage{name: committing, began: time.Now(), batchSize: len(calls)}, calls...)
	w := store.Write{Loaded: loaded, Changes: changes, Fence: permit.Fence(), Renew: permit.Renew}
	if err := e.Store.Commit(ctx, w); err != nil {
		e.metrics.countRefused(err)
		return replies, err
	}
	if w.Outfenced() {
		e.metrics.takeovers.Inc()
		e.Log.Warn("took over from a higher fence", "stored", loaded.Fence, "fence", w.Fence)
	}
	failpoint.Reach(failpoint.Committed, b.Resources)
	return replies, nil
}
