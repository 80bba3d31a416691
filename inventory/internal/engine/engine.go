// Package engine is the inventory's one write path. Every change is a command
// that goes through these steps, in a batch with whatever else was waiting:
//
//  1. Queue. Commands wait in arrival order, in a bounded queue.
//  2. Guard. A batch claims the resources of some of them and acquires their
//     locks. Only then does it take commands off the queue, so it also gets those
//     that arrived meanwhile, and a wait that fails has nothing to put back.
//  3. Load the resources, with their revisions, and what hangs on them.
//  4. Decide, in package stock.
//  5. Commit in one transaction, if no revision has changed and no resource has
//     seen a higher fence. Otherwise go back to step 3.
//  6. Release and reply.
//
// Two invariants hold. No reply, not even a refusal, precedes the commit that
// makes it true. And a replica has at most one batch on a resource, so a replica
// that freezes leaves at most one transaction in the way of it.
//
// The lock gives order and keeps the waiting out of the database. Safety comes
// from step 5 alone, and holds when the lock is granted twice. A fence by itself
// would not do: holders 33 and 34 both read a stock of 1, then write in that
// order, and neither fence is stale.
//
// The usual design, a lock and a commit for each order, was rejected: both are
// serial for a product, and they cap it at a few hundred orders a second.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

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

	mu       sync.Mutex
	queue    queue
	running  int    // batches
	leader   *batch // while it runs, commands gather for the next
	patience time.Duration
	pace     time.Duration // of recent batches, from asking for locks to releasing them
	closed   bool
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
	return &Engine{Config: c, queue: newQueue(c.Limits.QueueMax), patience: minPatience}
}

// Submit runs a request whose resources are complete. It returns its reply or, no
// later than ctx ends, one of [ErrBusy], [ErrUnavailable] and [ErrOutcomeUnknown].
func (e *Engine) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	c := newCall(req, req.Resources...)
	if err := e.enqueue(ctx, c); err != nil {
		return stock.Reply{}, err
	}
	select {
	case <-c.done:
		return c.reply, c.err
	case <-ctx.Done():
		return stock.Reply{}, e.abandon(c)
	}
}

// Blocked reports whether a command that needs r may be in for a long wait.
func (e *Engine) Blocked(r stock.Resource) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.queue.blocked(r)
}

// Close refuses new commands and those that are still queued, and waits for the
// batches that are writing.
func (e *Engine) Close() {
	e.mu.Lock()
	e.closed = true
	for len(e.queue.calls) > 0 {
		c := e.queue.calls[0]
		e.queue.remove(c)
		c.finish(stock.Reply{}, ErrUnavailable)
	}
	e.mu.Unlock()
	e.batches.Wait()
}

func (e *Engine) enqueue(ctx context.Context, c *call) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return ErrUnavailable
	}
	if e.tooLate(ctx, c) || !e.queue.push(c) {
		return ErrBusy
	}
	if e.queue.unclaimed(c) {
		e.schedule()
	}
	return nil
}

// tooLate reports whether the batches ahead of a call would use up half of its
// time. A refusal now serves its caller better than one after the wait. The caller
// holds e.mu.
func (e *Engine) tooLate(ctx context.Context, c *call) bool {
	deadline, ok := ctx.Deadline()
	ahead := e.queue.ahead(c) / e.Limits.BatchMax
	return ok && ahead > 0 && time.Duration(ahead)*e.pace > time.Until(deadline)/2
}

// took notes how long a batch took.
func (e *Engine) took(d time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pace += (d - e.pace) / 4
}

// abandon returns what can be said of a call whose caller will wait no longer.
func (e *Engine) abandon(c *call) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	c.abandoned = true
	if e.queue.remove(c) {
		return ErrBusy
	}
	return ErrOutcomeUnknown
}

// A call is a request and its caller's wait for the reply.
type call struct {
	stock.Request
	resources []stock.Resource
	basket    string // the resources, as one key
	abandoned bool   // guarded by Engine.mu

	done  chan struct{}
	reply stock.Reply
	err   error
}

func newCall(req stock.Request, resources ...stock.Resource) *call {
	basket := strings.Join(convert[string](resources), "\n")
	return &call{Request: req, resources: resources, basket: basket, done: make(chan struct{})}
}

func (c *call) finish(reply stock.Reply, err error) {
	c.reply, c.err = reply, err
	close(c.done)
}
