// Package engine is the inventory's one write path. Every change is a command,
// which goes through these steps in a batch with whatever else was waiting:
//
//  1. Queue. The command waits until package schedule puts it in a batch.
//  2. Guard. The batch acquires the locks of its resources.
//  3. Load. It reads the resources, their revisions, and the records that the rules need.
//  4. Decide. Package stock works out each command's answer and what must change.
//  5. Commit. One transaction writes the changes, provided that no revision has changed
//     and no resource has seen a higher fence. Otherwise the batch goes back to step 3.
//  6. Release the locks, or keep them if nobody else wants them, and reply.
//
// Two invariants hold. No reply, not even a refusal, goes out before the commit that
// makes it true. And a replica has at most one batch on a resource, so a replica that
// freezes leaves at most one open transaction in the way of that resource.
//
// The lock puts replicas in order and keeps their waiting out of the database. Safety
// comes from step 5 alone, and holds even if the lock is granted twice. A fence by itself
// would not be enough: if the holders of fences 33 and 34 both read a stock of 1 and then
// write in that order, neither fence is stale, and the unit is sold twice.
//
// The usual design takes a lock and makes a commit for each order. It was rejected because
// a product's orders then run one at a time, which limits it to a few hundred a second.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstock/lockstock/inventory/internal/engine/schedule"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

var (
	// ErrBusy means that the command's turn did not come. It was not applied.
	ErrBusy = errors.New("busy")

	// ErrUnavailable means that a store failed. The command was not applied.
	ErrUnavailable = errors.New("unavailable")

	// ErrOutcomeUnknown means that the command may have been applied, or may yet
	// be. The same request again will tell.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// Store is the part of a [*store.Store] that writes.
type Store interface {
	Load(ctx context.Context, b store.Batch) (*store.Loaded, error)
	Commit(ctx context.Context, w store.Write) error
}

// A Submitter keeps the promises of [Engine.Submit].
type Submitter interface {
	Submit(ctx context.Context, req stock.Request) (stock.Reply, error)
}

// A Writer is a whole write path: an [Engine], or something that stands in front of one.
type Writer interface {
	Submitter
	Blocked(r stock.Resource) bool // as [Engine.Blocked]
}

// Limits bound the work that an engine takes on.
type Limits struct {
	BatchMax int // commands in one commit
	QueueMax int // commands waiting
}

// Config is what an engine is made of.
type Config struct {
	Store    Store
	Guard    Guard
	Limits   Limits
	Registry prometheus.Registerer // for the metrics; it may be nil
	Log      *slog.Logger
}

// An Engine runs commands. It is safe for concurrent use.
type Engine struct {
	Config
	metrics metrics

	batches sync.WaitGroup
	retries retries

	mu          sync.Mutex
	scheduler   *schedule.Scheduler[caller]
	stopWaiting map[*schedule.Batch]context.CancelFunc // ends a running batch's wait for its locks
	timer       *time.Timer                            // ticks the scheduler
	wake        time.Time                              // what the timer is set for, or zero
	closed      bool
}

// New returns an engine that is ready for commands.
func New(c Config) *Engine {
	e := newEngine(c)
	e.metrics = newMetrics(c.Registry, e.queueDepth)
	return e
}

// Twin returns another engine with the same configuration. Its batches count in this one's
// metrics, though its queue does not.
func (e *Engine) Twin() *Engine {
	twin := newEngine(e.Config)
	twin.metrics = e.metrics
	return twin
}

func newEngine(c Config) *Engine {
	e := &Engine{
		Config:      c,
		scheduler:   schedule.New[caller](c.Limits.BatchMax, c.Limits.QueueMax),
		stopWaiting: map[*schedule.Batch]context.CancelFunc{},
	}
	e.timer = time.AfterFunc(time.Hour, func() { e.step(e.scheduler.Tick) })
	e.timer.Stop() // until the scheduler asks to be woken
	return e
}

// Submit runs a request, which must list all the resources that it needs. It returns the
// reply, or one of [ErrBusy], [ErrUnavailable] and [ErrOutcomeUnknown], by the time ctx ends.
func (e *Engine) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	var reply stock.Reply
	var failure error
	done := make(chan struct{})
	c := newCall(req, newTimeline(ctx), func(r stock.Reply, err error) {
		reply, failure = r, err
		close(done)
	})
	if t := c.Value.timeline; t != nil {
		defer t.report(ctx, req.Resources)
	}
	deadline, _ := ctx.Deadline()
	e.step(func(now time.Time) { e.enqueue(now, c, deadline) })

	select {
	case <-done:
		return reply, failure
	case <-ctx.Done():
	}
	var withdrawn bool
	e.step(func(time.Time) {
		withdrawn = e.scheduler.Cancel(c) // no batch had taken it
		if since, inLine := e.scheduler.InLineSince(c); withdrawn && inLine {
			enter(stage{name: lockWait, began: since}, c)
		}
	})
	select {
	case <-done:
		return reply, failure
	default:
		if withdrawn {
			return stock.Reply{}, ErrBusy
		}
		return stock.Reply{}, ErrOutcomeUnknown
	}
}

// enqueue answers a call that it cannot queue. The caller holds e.mu.
func (e *Engine) enqueue(now time.Time, c *call, deadline time.Time) {
	if e.closed {
		c.Value.answer(stock.Reply{}, ErrUnavailable)
	} else if !e.scheduler.Submit(now, c, deadline) {
		c.Value.answer(stock.Reply{}, ErrBusy)
	}
}

// Blocked reports whether a command that needs r may be in for a long wait.
func (e *Engine) Blocked(r stock.Resource) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.Blocked(r)
}

// Close refuses new commands and those that are still queued, and waits for the
// batches that are writing.
func (e *Engine) Close() {
	e.step(func(time.Time) {
		e.closed = true
		refuse(e.scheduler.Drain(), ErrUnavailable)
	})
	e.batches.Wait()
}

// A call is a command in the scheduler, with the caller who waits for its reply.
type call = schedule.Command[caller]

func newCall(req stock.Request, t *timeline, answer func(stock.Reply, error)) *call {
	return schedule.NewCommand(caller{request: req, timeline: t, answer: answer}, req.Resources...)
}

type caller struct {
	request  stock.Request
	timeline *timeline                // nil unless it is traced
	answer   func(stock.Reply, error) // is called once, perhaps with e.mu held
}

func refuse(calls []*call, err error) {
	for _, c := range calls {
		c.Value.answer(stock.Reply{}, err)
	}
}
