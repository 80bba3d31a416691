package httplock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// answerTimeout lets a replica wait for its store, and then say so.
	answerTimeout = lock.CallTimeout + time.Second

	probeInterval = 300 * time.Millisecond
	headStart     = time.Second // of a replica's probe over those of the others
)

var errAllSilent = fmt.Errorf("%w: no replica of lockd answers", lock.ErrUnavailable)

// A replica is one of a ring.
type replica struct {
	url  string
	next *replica

	mu       sync.Mutex
	requests int             // outstanding
	alive    context.Context // ends when the prober gives up; nil while there is none
}

func (r *replica) silent() error {
	return fmt.Errorf("%w: lockd at %s does not answer", lock.ErrUnavailable, r.url)
}

// call makes a request that does not wait in line, and can be repeated.
func (d *Driver) call(ctx context.Context, req request) error {
	return d.failOver(ctx, 0, func(r *replica) error { return d.callAt(ctx, r, req) })
}

func (d *Driver) callAt(ctx context.Context, r *replica, req request) error {
	attempt, end := d.attempt(ctx, r, answerTimeout)
	defer end()
	err := failure(attempt, d.send(attempt, r, req))
	if errors.Is(err, context.DeadlineExceeded) {
		// Or renewals with short deadlines would stay with a replica that has lost its store.
		d.current.CompareAndSwap(r, r.next)
	}
	return err
}

// failOver tries replicas until one is available. It gives up when each has failed,
// or they have been failing for [lock.CallTimeout]. Attempts may stand in line until
// wait has passed.
func (d *Driver) failOver(ctx context.Context, wait time.Duration, try func(*replica) error) error {
	var failed []*replica
	start := time.Now()
	for since := start; ctx.Err() == nil; {
		r, sent := d.current.Load(), time.Now()
		for slices.Contains(failed, r) {
			r = r.next
		}
		err := try(r)
		if !errors.Is(err, lock.ErrUnavailable) || errors.Is(err, errAllSilent) {
			return err
		}
		d.current.CompareAndSwap(r, r.next)

		if sent.Sub(start) < wait && (failed == nil || time.Since(sent) > answerTimeout) {
			failed, since = nil, time.Now() // standing in line was no failure
		}
		if failed = append(failed, r); len(failed) == len(d.replicas) || time.Since(since) >= lock.CallTimeout {
			return err
		}
	}
	return ctx.Err()
}

// attempt returns the context for one request. It also ends when the time is up
// or r is found silent, and its cause is the error to return.
func (d *Driver) attempt(ctx context.Context, r *replica, timeout time.Duration) (_ context.Context, end func()) {
	attempt, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	alive, unwatch := d.watch(r)
	stopCaller := context.AfterFunc(ctx, func() { cancel(ctx.Err()) })
	stopProber := context.AfterFunc(alive, func() { cancel(context.Cause(alive)) })
	timer := time.AfterFunc(timeout, func() { cancel(r.silent()) })
	return attempt, func() {
		timer.Stop()
		stopProber()
		stopCaller()
		unwatch()
		cancel(nil)
	}
}

// failure returns err or, if the attempt was cut short, the reason.
func failure(attempt context.Context, err error) error {
	if errors.Is(err, lock.ErrUnavailable) && attempt.Err() != nil {
		return context.Cause(attempt)
	}
	return err
}

// watch has r probed until unwatch is called. All of r's requests share one prober.
func (d *Driver) watch(r *replica) (alive context.Context, unwatch func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	if r.alive == nil {
		var giveUp context.CancelCauseFunc
		r.alive, giveUp = context.WithCancelCause(context.Background())
		go func() { giveUp(d.probeWhileBusy(r)) }()
	}
	return r.alive, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests--
	}
}

func (d *Driver) probeWhileBusy(r *replica) (err error) {
	for {
		select {
		case <-d.open.Done():
			err = lock.ErrClosed
		case <-time.After(probeInterval):
		}
		if r.retireProber(err) {
			return err
		}
		if err = d.probe(r); err != nil && r.retireProber(err) {
			return err
		}
	}
}

// retireProber reports whether the prober has failed or has nothing to watch, and
// then makes room for the next.
func (r *replica) retireProber(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || r.requests == 0 {
		r.alive = nil
	}
	return r.alive == nil
}

// probe returns nil if r lives. Leaving it costs its waiters their places, so it has
// all of [lock.CallTimeout], unless another replica starts later and answers first.
func (d *Driver) probe(r *replica) error {
	ctx, cancel := context.WithTimeout(d.open, lock.CallTimeout)
	defer cancel()
	living := make(chan *replica, len(d.replicas))
	for _, rival := range d.replicas {
		delay := headStart
		if rival == r {
			delay = 0
		}
		defer time.AfterFunc(delay, func() {
			// A refusal, too, is a sign of life.
			if err := d.send(ctx, rival, request{method: http.MethodGet, path: "/healthz"}); !errors.Is(err, lock.ErrUnavailable) {
				living <- rival
			}
		}).Stop()
	}

	select {
	case first := <-living:
		if first == r {
			return nil
		}
		d.current.CompareAndSwap(r, first)
		return r.silent()
	case <-ctx.Done():
		return errAllSilent
	}
}
