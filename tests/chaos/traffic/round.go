// Package traffic runs clients against a deployment, and records what they see.
package traffic

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/check"
)

// A Workload is a kind of traffic. Each round has resources of its own, so one
// deployment serves many.
type Workload interface {
	// Start returns once the hot resource has served a call. The seed picks the
	// calls. The round runs until it is finished or ctx ends.
	Start(ctx context.Context, seed uint64) (*Round, error)
}

// A Round is running traffic.
type Round struct {
	Hot string // the name of the busiest lock, such as "product/x7-hot"
}

// AwaitSuccess waits until a call on the hot resource that began after a time has
// succeeded.
func (r *Round) AwaitSuccess(ctx context.Context, after time.Time) error {
	return errors.ErrUnsupported
}

// Finish is for when every fault is healed. It stops the traffic, settles unknown
// outcomes and reads the final state. Even with an error, it returns the calls.
func (r *Round) Finish(ctx context.Context) (*check.History, error) {
	return nil, errors.ErrUnsupported
}

// Shop is mixed traffic on the inventory.
type Shop struct {
	URL string  // of the load balancer, such as "http://127.0.0.1:8080"
	DB  *sql.DB // the inventory's database, by a link that has no faults
}

// Start implements [Workload].
func (s *Shop) Start(ctx context.Context, seed uint64) (*Round, error) {
	return nil, errors.ErrUnsupported
}

// Counter has workers take a lock, read a row, wait, and write it back plus one.
type Counter struct {
	Locker   *lock.Locker // whose TTL the leases get
	DB       *sql.DB      // any MySQL database
	Unfenced bool         // the control: write without sqlfence
}

// Start implements [Workload].
func (c *Counter) Start(ctx context.Context, seed uint64) (*Round, error) {
	return nil, errors.ErrUnsupported
}

// FreezeHolder stops the next holder between its read and its write, until thaw is
// called. Its lease is not renewed meanwhile.
func (c *Counter) FreezeHolder(ctx context.Context) (thaw func(), err error) {
	return nil, errors.ErrUnsupported
}
