// Package memlock keeps locks in memory, for tests and for programs that run as
// one process.
//
// # Limits
//
// It excludes only those who share the same [Driver]. Fences start from the wall
// clock in microseconds, so they rise across restarts only if that clock does.
package memlock

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

// A Driver is a [lock.Driver] that is its own store. Several Lockers may share one.
type Driver struct {
	line   line.Line
	leases line.Leases

	mu   sync.Mutex // makes tickets join in the order of their numbers
	last lock.Fence
}

// New returns a Driver in which no lock is held.
func New() *Driver {
	return &Driver{last: lock.Fence(time.Now().UnixMicro())}
}

// Acquire implements [lock.Driver].
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	if err := ctx.Err(); err != nil {
		return lock.Grant{}, err
	}
	for {
		t := d.join(req)
		leave := func() { d.line.Leave(t) }
		err := d.line.Await(ctx, t, req.Wait)
		if err == nil {
			grant := d.leases.Grant(lock.LeaseID(rand.Text()), t, req.TTL, leave)
			grant.Contended = t.Contended()
			return grant, nil
		}
		leave()
		if !errors.Is(err, line.ErrGone) {
			return lock.Grant{}, err
		}
		req.Wait -= time.Since(t.Since) // it was released by force the moment it was granted
	}
}

func (d *Driver) join(req lock.Request) *line.Ticket {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.last++
	t := line.NewTicket(req)
	t.Fence = d.last
	d.line.Join(t)
	return t
}

// Renew implements [lock.Driver].
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return d.leases.Renew(id)
}

// Release implements [lock.Driver].
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return d.leases.Release(id)
}

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return d.line.List(prefix), nil
}

// ForceRelease implements [lock.Driver].
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	d.line.Leave(d.line.Holders(name)...)
	return nil
}

// Ping implements [lock.Driver].
func (d *Driver) Ping(ctx context.Context) error { return ctx.Err() }

// Close does nothing, so the Driver goes on serving any other Locker.
func (d *Driver) Close() error { return nil }
