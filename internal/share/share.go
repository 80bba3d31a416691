// Package share lets any number of callers cost a store one read at a time.
package share

import (
	"context"
	"sync"
)

// A Read is an expensive read whose callers share its results. Unlike those of
// singleflight, callers wait for a run that begins after they asked, so each sees what
// it has just written. They must not change the result.
type Read[T any] struct {
	read func() (T, error)

	mu      sync.Mutex
	running bool
	next    *run[T] // nil if nobody waits for a run to begin
}

type run[T any] struct {
	done   chan struct{}
	result T
	err    error
}

// NewRead returns a Read of a function that bounds its own time.
func NewRead[T any](read func() (T, error)) *Read[T] { return &Read[T]{read: read} }

// Get returns the result of the next run, or the error of the one that is under way:
// nobody waits twice for a store that is down.
func (r *Read[T]) Get(ctx context.Context) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	next := r.join()
	select {
	case <-next.done:
		return next.result, next.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (r *Read[T]) join() *run[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == nil {
		r.next = &run[T]{done: make(chan struct{})}
	}
	if !r.running {
		r.running = true
		go r.serve()
	}
	return r.next
}

func (r *Read[T]) serve() {
	for current := r.take(nil); current != nil; {
		current.result, current.err = r.read()
		next := r.take(current.err) // first, so that a caller who asks again is not given the same error
		close(current.done)
		current = next
	}
}

// take returns the run that callers wait for, unless there is none or failure ends it.
func (r *Read[T]) take(failure error) *run[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := r.next
	if next != nil && failure != nil {
		next.err = failure
		close(next.done)
		next = nil
	}
	r.next, r.running = nil, next != nil
	return next
}
