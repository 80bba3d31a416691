package httplock

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	minBackOff = 100 * time.Millisecond
	maxBackOff = 2 * time.Second

	// firstAnswerTimeout ends a wait without limit at URLs that have never answered. It
	// is long enough for a restart that is under way, and short enough to show a typo.
	firstAnswerTimeout = 5 * time.Second
)

type retryKey struct{}

// OnRetry returns a context in which [Driver.Acquire] calls notify with each
// failure after which it is going to ask again. To give up instead, have notify
// cancel the context.
func OnRetry(ctx context.Context, notify func(cause error)) context.Context {
	return context.WithValue(ctx, retryKey{}, notify)
}

// Acquire implements [lock.Driver], except that it returns [lock.ErrUnavailable] only
// when the request's wait is over: see the package comment.
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	start, backOff := time.Now(), minBackOff
	for {
		var err error
		patience := req.Wait
		if patience == lock.Forever && !d.answered.Load() {
			// Standing in line is silent, so it would not show that lockd was there.
			if err = d.greet(ctx); err != nil {
				patience = firstAnswerTimeout
			}
		}
		var grant lock.Grant
		if err == nil {
			grant, err = d.ask(ctx, req, req.Wait-time.Since(start))
		}

		left := patience - time.Since(start)
		if left <= 0 || !errors.Is(err, lock.ErrUnavailable) {
			return grant, err
		}
		if notify, ok := ctx.Value(retryKey{}).(func(error)); ok {
			notify(err)
		}
		// At random, or all the waiters of a replica would come back together.
		if !pause.For(ctx, min(left, backOff/2+rand.N(backOff/2))) {
			return lock.Grant{}, ctx.Err()
		}
		backOff = min(2*backOff, maxBackOff)
	}
}

// greet tries to get a first answer from lockd.
func (d *Driver) greet(ctx context.Context) error {
	err := d.call(ctx, request{method: http.MethodGet, path: "/healthz"})
	if errors.Is(err, lock.ErrUnavailable) || ctx.Err() != nil {
		return err
	}
	d.answered.Store(true) // even with a refusal, for a proxy may pass only the other paths
	return nil
}
