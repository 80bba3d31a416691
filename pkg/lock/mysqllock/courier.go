package mysqllock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	// maxBatch is in bytes. A larger call goes alone.
	maxBatch = 256 << 10

	// The pause after a failure grows by retryStep each time, from nothing.
	retryStep = 25 * time.Millisecond
	maxRetry  = 250 * time.Millisecond
)

var errNoAnswer = fmt.Errorf("no answer within %v", lock.CallTimeout)

// A courier is the one goroutine that talks to the database. On each trip it takes along all
// the calls that have gathered and brings back the news, so callers share commits and polls.
type courier struct {
	address  string // for errors
	store    *store
	audience *audience

	wake    chan struct{}
	abort   context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex
	queue   []*call
	closing bool
	failure error // of the last trip
}

// A call is one caller's part of a batch.
type call struct {
	batch
	done chan receipt

	// The courier's mutex guards these.
	until    time.Time // after which it is not sent
	attempts int
}

func startCourier(address string, s *store, a *audience) *courier {
	ctx, abort := context.WithCancel(context.Background())
	c := &courier{address: address, store: s, audience: a, wake: make(chan struct{}, 1), abort: abort, stopped: make(chan struct{})}
	go c.run(ctx)
	return c
}

// send waits for the receipt of a batch. It also says how often that was sent, for an
// attempt that failed may still have been applied.
func (c *courier) send(ctx context.Context, b batch) (r receipt, attempts int, err error) {
	if err := ctx.Err(); err != nil {
		return r, 0, err
	}
	sent := c.post(b, lock.CallTimeout)
	r, err = c.await(ctx, sent)

	c.mu.Lock()
	defer c.mu.Unlock()
	sent.until = time.Time{}
	return r, sent.attempts, err
}

// post has a batch sent, again and again for up to patience, whether or not anyone awaits it.
func (c *courier) post(b batch, patience time.Duration) *call {
	posted := &call{batch: b, done: make(chan receipt, 1), until: time.Now().Add(patience)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing {
		c.queue = append(c.queue, posted)
		c.rouse()
	}
	return posted
}

func (c *courier) await(ctx context.Context, posted *call) (receipt, error) {
	select {
	case r := <-posted.done:
		return r, nil
	case <-ctx.Done():
		return receipt{}, c.explain(ctx.Err())
	case <-c.stopped:
		return receipt{}, lock.ErrClosed
	case <-time.After(lock.CallTimeout):
		return receipt{}, c.unavailable()
	}
}

// rouse has the courier think again about when to leave.
func (c *courier) rouse() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// explain adds to a caller's deadline what the call was being tried again for, such as a wrong password.
func (c *courier) explain(ended error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil || !errors.Is(ended, context.DeadlineExceeded) {
		return ended
	}
	return fmt.Errorf("%w: mysql at %s: %w", ended, c.address, c.failure)
}

func (c *courier) unavailable() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	cause := c.failure
	if cause == nil || errors.Is(cause, context.DeadlineExceeded) { // which is not the caller's deadline
		cause = errNoAnswer
	}
	return fmt.Errorf("%w: mysql at %s: %w", lock.ErrUnavailable, c.address, cause)
}

// close first lets the calls that are posted go out, for up to [lock.CallTimeout].
func (c *courier) close() {
	c.mu.Lock()
	c.closing = true
	c.rouse()
	c.mu.Unlock()
	defer time.AfterFunc(lock.CallTimeout, c.abort).Stop()
	<-c.stopped
	c.abort()
}

func (c *courier) run(ctx context.Context) {
	defer close(c.stopped)
	defer c.audience.dismiss(lock.ErrClosed)
	var failures int
	var failingSince time.Time
	for ctx.Err() == nil && c.rest() {
		if failures == 0 {
			failingSince = time.Now()
		}
		if c.trip(ctx) == nil {
			failures = 0
			continue
		}
		// One failure may be a dead connection, or this process's own pause.
		if failures > 0 && time.Since(failingSince) >= lock.CallTimeout {
			c.audience.dismiss(c.unavailable())
		}
		pause.For(ctx, min(time.Duration(failures)*retryStep, maxRetry))
		failures++
	}
}

// rest waits for a reason to make a trip, and returns false if there will be none.
func (c *courier) rest() bool {
	for began := time.Now(); ; {
		c.mu.Lock()
		c.dropAbandoned()
		called, closing := len(c.queue) > 0, c.closing
		c.mu.Unlock()
		if called || closing {
			return called
		}

		var due <-chan time.Time
		if at, attended := c.audience.nextPoll(began); attended {
			due = time.After(time.Until(at))
		} else if !c.store.tidyAt.IsZero() {
			due = time.After(time.Until(c.store.tidyAt))
		}
		select {
		case <-c.wake:
		case <-due:
			return true
		}
	}
}

func (c *courier) trip(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lock.CallTimeout)
	defer cancel()
	began := time.Now()
	if !began.Before(c.store.tidyAt) {
		c.store.tidyAt = time.Time{} // every trip tidies
	}

	var calls []*call
	waiters := c.audience.dueForRenewal()
	r, err := c.store.deliver(ctx, func() (b batch) {
		calls, b = c.take()
		for _, w := range waiters {
			b.renew = append(b.renew, w.digest)
		}
		return b
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure = err; err != nil {
		c.queue = append(calls, c.queue...)
		return err
	}
	c.audience.renewed(waiters, began, r)
	for _, answered := range calls {
		answered.done <- r
	}
	return nil
}

// take removes the first calls from the queue, as many as can go together.
func (c *courier) take() (calls []*call, b batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropAbandoned()
	// Of two who release one lease, only the first may hear that it was still held.
	taken := func(d digest) bool { return slices.Contains(b.release, d) }
	size := 0
	for _, next := range c.queue {
		if size += next.size(); len(calls) > 0 && (size > maxBatch || slices.ContainsFunc(next.release, taken)) {
			break
		}
		next.attempts++
		calls = append(calls, next)
		b.add(next.batch)
	}
	c.queue = slices.Delete(c.queue, 0, len(calls))
	return calls, b
}

func (c *courier) dropAbandoned() {
	now := time.Now()
	c.queue = slices.DeleteFunc(c.queue, func(queued *call) bool { return now.After(queued.until) })
}
