package engine

import (
	"context"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// patience is how long one resource may hold up the others. A batch that has
	// waited this long for several locks withdraws, since its place in line for a
	// blocked A keeps everyone from B too.
	patience = 100 * time.Millisecond

	// maxDoublings bounds how patience grows for commands that keep being turned
	// back: their locks may be merely slow to come round.
	maxDoublings = 3

	// maxBatches leaves room to wait for every name of a lease on its own.
	maxBatches = 2 * lock.MaxNames
)

// A batch is one acquisition and one commit.
type batch struct {
	resources   []stock.Resource
	wait        time.Duration // for the locks
	stopWaiting context.CancelFunc
	overdue     bool // it has outlasted patience; guarded by Engine.mu
}

// schedule starts the batches that are due. Batches grow by waiting for the one
// before them, the leader; a full one has no reason to. The caller holds e.mu.
func (e *Engine) schedule() {
	for e.running < maxBatches && (e.leader == nil || len(e.queue.calls) >= e.batchMax) {
		p := e.queue.plan(e.batchMax)
		if p.resources == nil || !p.full && e.leader != nil {
			return
		}
		b := &batch{resources: p.resources, wait: patience << min(p.withdrawals, maxDoublings)}
		if !p.full {
			e.leader = b
		}
		e.start(b)
	}
}

// setAside gives each blocked resource a batch of its own to wait in. Commands
// that need one stay queued until that batch is through, and the rest go on
// without them. The caller holds e.mu.
func (e *Engine) setAside(blocked []stock.Resource) {
	for _, r := range blocked {
		if e.queue.wanted(r) && e.queue.claims[r] == nil && e.running < maxBatches {
			e.start(&batch{resources: []stock.Resource{r}, overdue: true})
		}
	}
	for _, c := range e.queue.calls {
		if slices.ContainsFunc(c.resources, func(r stock.Resource) bool { return slices.Contains(blocked, r) }) {
			c.withdrawals++
		}
	}
}

// start claims a batch's resources and runs it. The caller holds e.mu.
func (e *Engine) start(b *batch) {
	if len(b.resources) == 1 {
		b.wait = lock.Forever // it is in nobody's way, and ends with its last caller
	}
	var waiting context.Context
	waiting, b.stopWaiting = context.WithCancel(context.Background())
	e.queue.claim(b)
	e.running++

	e.batches.Go(func() {
		defer b.stopWaiting()
		late := time.AfterFunc(patience, func() { e.markOverdue(b) })
		defer late.Stop()
		e.retire(b, e.run(waiting, b))
	})
}

func (e *Engine) markOverdue(b *batch) {
	e.mu.Lock()
	defer e.mu.Unlock()
	b.overdue = true
	if e.leader == b {
		e.leader = nil
	}
	e.schedule()
}

// take hands a batch its calls.
func (e *Engine) take(b *batch, n int) []*call {
	e.mu.Lock()
	defer e.mu.Unlock()
	calls := e.queue.take(b, n)
	if e.strategy.Overlap {
		e.unclaim(b)
		e.schedule()
	}
	return calls
}

// retire ends a batch, and starts what was waiting for it.
func (e *Engine) retire(b *batch, left leftovers) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running--
	e.unclaim(b)
	e.queue.putBack(slices.DeleteFunc(left.calls, func(c *call) bool {
		if e.closed {
			c.finish(stock.Reply{}, ErrUnavailable)
		}
		return e.closed || c.abandoned
	}))
	if left.blocked != nil {
		e.setAside(left.blocked)
	}
	e.schedule()
}

func (e *Engine) unclaim(b *batch) {
	e.queue.unclaim(b)
	if e.leader == b {
		e.leader = nil
	}
}
