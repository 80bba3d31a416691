package engine

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine/schedule"
)

// step gives the scheduler one event, under the mutex, and then does what it asks.
func (e *Engine) step(event func(now time.Time)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	event(time.Now())

	actions := e.scheduler.Actions()
	for _, b := range actions.Start {
		waiting, stop := context.WithCancel(context.Background())
		e.stopWaiting[b] = stop
		e.batches.Go(func() {
			defer stop()
			e.finish(b, e.run(waiting, b))
		})
	}
	for _, b := range actions.Stop {
		e.stopWaiting[b]()
	}
	if actions.Wake.Equal(e.wake) {
		return
	}
	if e.wake = actions.Wake; e.wake.IsZero() {
		e.timer.Stop()
	} else {
		e.timer.Reset(time.Until(e.wake))
	}
}

// finish tells the scheduler that a batch has ended. Once the engine is closed,
// the calls that would have been retried are refused instead.
func (e *Engine) finish(b *schedule.Batch, left leftovers) {
	e.step(func(now time.Time) {
		delete(e.stopWaiting, b)
		if e.closed {
			refuse(left.calls, ErrUnavailable)
			left.calls = nil
		}
		enter(stage{name: queueWait, began: now}, left.calls...)
		e.scheduler.Finish(now, b, left.calls, left.blocked)
	})
}
