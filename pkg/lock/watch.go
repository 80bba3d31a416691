package lock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	// pollPeriod is how often a driver that is no [Watcher] is asked.
	pollPeriod = 100 * time.Millisecond

	// followWait is the longest that Follow waits in one call, so that it notices
	// a connection that died in silence.
	followWait = 10 * time.Second
)

// A State stands for a lock's holders. It is the same in every process, and differs
// whenever the holders do. No lock has the empty State.
type State string

// State returns the state of the holders. Waiters do not count.
func (s Status) State() State {
	fences := make([]Fence, len(s.Holders))
	for i, h := range s.Holders {
		fences[i] = h.Fence
	}
	slices.Sort(fences)
	hash := sha256.Sum256(fmt.Append(nil, fences))
	return State(fmt.Sprintf("%x", hash[:12]))
}

// A Watcher is a [Driver] that is told when a lock's holders change.
type Watcher interface {
	// Watch returns a lock's status as soon as its State is not after, or else
	// once wait has passed. The status is no older than the call. It has the name
	// even if nobody holds or wants the lock.
	Watch(ctx context.Context, name string, after State, wait time.Duration) (Status, error)
}

// Watch calls a driver that is a [Watcher], and asks any other ten times a second.
func Watch(ctx context.Context, d Driver, name string, after State, wait time.Duration) (Status, error) {
	if watcher, ok := d.(Watcher); ok {
		return watcher.Watch(ctx, name, after, wait)
	}
	for began := time.Now(); ; {
		page, err := ListPage(ctx, d, Query{Prefix: name, Only: func(listed string) bool { return listed == name }})
		if err != nil {
			return Status{}, err
		}
		status := Status{Name: name}
		if len(page.Locks) > 0 {
			status = page.Locks[0]
		}
		left := wait - time.Since(began)
		if status.State() != after || left <= 0 {
			return status, nil
		}
		pause.For(ctx, min(left, pollPeriod))
	}
}

// Watch returns a lock's status as soon as its [Status.State] is not after, or else
// once wait has passed. So with an empty after it returns the present status at
// once. No list in the result is nil.
func (l *Locker) Watch(ctx context.Context, name string, after State, wait time.Duration) (Status, error) {
	if err := checkName(name); err != nil {
		return Status{}, err
	}
	if !l.enter() {
		return Status{}, ErrClosed
	}
	defer l.busy.Done()
	ctx, cancel := l.whileOpen(ctx)
	defer cancel()
	status, err := Watch(ctx, l.driver, name, after, wait)
	if err != nil {
		return Status{}, l.closedOr(err)
	}
	return withoutNil([]Status{status})[0], nil
}

// Follow yields a lock's present status, and then another whenever its holders
// change, also to none. It may miss a short term, but always comes to the present one.
// The sequence ends with ctx.
//
// While the store is unavailable it yields [ErrUnavailable], once, for what the
// caller last heard may then be out of date. When the store is back it yields the
// present status. Any other error is the last thing that it yields.
func (l *Locker) Follow(ctx context.Context, name string) iter.Seq2[Status, error] {
	return func(yield func(Status, error) bool) {
		var heard State
		for down := false; ; {
			status, err := l.Watch(ctx, name, heard, followWait)
			switch {
			case ctx.Err() != nil:
				return
			case errors.Is(err, ErrUnavailable):
				if !down && !yield(Status{}, err) {
					return
				}
				heard, down = "", true
				pause.For(ctx, outagePause)
			case err != nil:
				yield(Status{}, err)
				return
			case status.State() != heard:
				heard, down = status.State(), false
				if !yield(status, nil) {
					return
				}
			}
		}
	}
}
