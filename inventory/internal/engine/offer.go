package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Offer is [Engine.Submit] for requests that have somewhere else to go, and it does not wait.
// One that no batch takes in time gets [ErrBusy], and any other its batch's outcome.
//
// It calls answer once for each, with its place in the list. That must neither block nor use the engine.
func (e *Engine) Offer(requests []stock.Request, patience time.Duration, answer func(int, stock.Reply, error)) {
	var unanswered atomic.Int64
	unanswered.Store(int64(len(requests)))
	calls := make([]*call, len(requests))
	var impatient *time.Timer
	for i, req := range requests {
		calls[i] = newCall(req, nil, func(reply stock.Reply, err error) {
			if unanswered.Add(-1) == 0 {
				impatient.Stop()
			}
			answer(i, reply, err)
		})
	}
	e.step(func(now time.Time) {
		impatient = time.AfterFunc(patience, func() {
			e.step(func(time.Time) {
				refuse(slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !e.scheduler.Withdraw(c) }), ErrBusy)
				if unanswered.Load() > 0 { // a batch has them, and may give them back
					impatient.Reset(patience)
				}
			})
		})
		for _, c := range calls {
			e.enqueue(now, c, now.Add(patience))
		}
	})
}
