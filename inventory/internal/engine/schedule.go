package engine

import (
	"context"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// Patience is how long one resource may hold up the others. A batch that has
	// waited that long for several locks withdraws, since its place in line for a
	// blocked A keeps everyone from B too. It follows recent waits between these
	// bounds, so that a line that is merely slow is not taken for a blocked one.
	minPatience = 100 * time.Millisecond
	maxPatience = time.Second

	// maxBatches leaves room to wait for every name of a lease on its own.
	maxBatches = 2 * lock.MaxNames
)

// A batch is one acquisition and one commit.
type batch struct {
	resources   []stock.Resource
	patience    time.Duration
	setAside    bool
	stopWaiting context.CancelFunc

	// Guarded by Engine.mu.
	overdue  bool // it has outlasted its patience
	admitted bool
	waited   time.Duration // to be admitted
}

// blocked reports whether the batch may be in for a long wait. One that is merely
// slow to write is not.
func (b *batch) blocked() bool { return b.setAside || b.overdue && !b.admitted }

// wait returns how long the batch may stand in line. With one lock it is in
// nobody's way, and waits for as long as any caller does.
func (b *batch) wait() time.Duration {
	if len(b.resources) == 1 {
		return lock.Forever
	}
	return b.patience
}

// linger returns how long the next batch should go on gathering after this one.
// A batch cannot add resources once it is in line, and the time that it would spend
// at the back of the line is better spent outside it.
func (b *batch) linger() time.Duration {
	if len(b.resources) == 1 {
		return 0
	}
	return min(b.waited, minPatience/4).Truncate(time.Millisecond)
}

// schedule starts the batches that are due. Batches grow by waiting for the one
// before them, the leader; a full one has no reason to. The caller holds e.mu.
func (e *Engine) schedule() {
	for e.running < maxBatches && (e.leader == nil || len(e.queue.calls) >= e.Limits.BatchMax) {
		resources, full := e.queue.plan(e.Limits.BatchMax)
		if resources == nil || !full && e.leader != nil {
			return
		}
		b := &batch{resources: resources, patience: e.patience}
		if !full {
			e.leader = b
		}
		e.start(b)
	}
}

// setAside gives the resources that blocked a batch a new one to wait in. Commands
// that need them stay queued until it is through, and the rest go on. Each time it
// is turned back it gets smaller, by halves if need be, until what is really
// blocked waits alone. Splitting it up at once would bury a slow database in
// tiny commits. The caller holds e.mu.
func (e *Engine) setAside(from *batch, blocked []stock.Resource) {
	size := len(blocked)
	if size == len(from.resources) {
		size = (size + 1) / 2
	}
	blocked = slices.DeleteFunc(blocked, func(r stock.Resource) bool { return !e.queue.wanted(r) || e.queue.claims[r] != nil })
	for resources := range slices.Chunk(blocked, size) {
		if e.running < maxBatches {
			e.start(&batch{resources: resources, patience: min(2*from.patience, maxPatience), setAside: true})
		}
	}
}

// start claims a batch's resources and runs it. The caller holds e.mu.
func (e *Engine) start(b *batch) {
	var waiting context.Context
	waiting, b.stopWaiting = context.WithCancel(context.Background())
	e.queue.claim(b)
	e.running++

	e.batches.Go(func() {
		defer b.stopWaiting()
		late := time.AfterFunc(b.patience, func() { e.outlast(b) })
		defer late.Stop()
		e.retire(b, e.run(waiting, b))
	})
}

// outlast makes a batch overdue, so that nothing waits for it but what must.
func (e *Engine) outlast(b *batch) {
	e.mu.Lock()
	defer e.mu.Unlock()
	b.overdue = true
	e.stepDown(b)
}

// stepDown starts whatever was gathering behind a batch. The caller holds e.mu.
func (e *Engine) stepDown(b *batch) {
	if e.leader == b {
		e.leader = nil
	}
	e.schedule()
}

// admitted notes how long a batch waited for its locks.
func (e *Engine) admitted(b *batch, waited time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	b.admitted, b.waited = true, waited
	e.patience = min(max(3*waited, e.patience-e.patience/4, minPatience), maxPatience)
}

// take hands a batch its calls.
func (e *Engine) take(b *batch, n int) []*call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.queue.take(b, n)
}

// retire ends a batch, and starts what was waiting for it.
func (e *Engine) retire(b *batch, left leftovers) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running--
	e.queue.unclaim(b)
	e.queue.putBack(slices.DeleteFunc(left.calls, func(c *call) bool {
		if e.closed {
			c.finish(stock.Reply{}, ErrUnavailable)
		}
		return e.closed || c.abandoned
	}))
	if left.blocked != nil {
		e.setAside(b, left.blocked)
	}
	if linger := b.linger(); linger > 0 && e.leader == b {
		time.AfterFunc(linger, func() { e.outlast(b) })
		e.schedule()
	} else {
		e.stepDown(b)
	}
}
