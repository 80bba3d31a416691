package httplock

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// Watch implements [lock.Watcher]. A state is the same on every replica, so the wait
// can go on at another.
func (d *Driver) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	for start := time.Now(); ; {
		var status lock.Status
		err := d.failOver(ctx, wait-time.Since(start), func(r *replica) error {
			left := roundUp(min(max(wait-time.Since(start), 0), maxWait))
			query := url.Values{"name": {name}, "wait_ms": {fmt.Sprint(left)}}
			if after != "" {
				query.Set("after", string(after))
			}
			attempt, end := d.attempt(ctx, r, left.duration()+answerTimeout)
			defer end()
			err := failure(attempt, d.send(attempt, r, request{method: http.MethodGet, path: "/v1/lock?" + query.Encode(), answer: &status}))
			if err == nil && status.Name != name { // or another service's success would say that nobody leads
				return r.stranger(http.StatusOK)
			}
			return err
		})
		if err != nil || status.State() != after || time.Since(start) >= wait {
			return status, err
		}
	}
}
