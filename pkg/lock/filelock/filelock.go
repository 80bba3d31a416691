// Package filelock keeps locks in a directory, for the processes of one user on
// one Linux or macOS host.
//
// # Limits
//
// The directory must be on a local file system, and be left to this package.
//
// A lease lives in the process that acquired it. The kernel frees its locks the
// moment that process dies, but nobody else can renew or release it, and its TTL
// does not run while the process is frozen: free those locks with ForceRelease.
// A process frozen in the instant that it takes a number makes the store
// unavailable until it resumes or dies.
//
// It suits tens of leases and waiters, not thousands. Each takes one descriptor,
// however many names it has, and an acquisition looks at them all. Waiting for
// another process's lease occupies a thread until that lease ends, even after the
// wait is given up or the Driver closed, for flock(2) cannot be interrupted.
//
// # How it works
//
// An acquisition takes the next number from a counter, which is its fence, and
// writes a ticket file under that number. It keeps the file flock-ed, so a ticket
// that anyone else can lock is dead, and to wait for a ticket is to wait for its
// flock. A ticket is granted once no earlier one keeps it from any of its names.
package filelock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

var errForeignLease = fmt.Errorf("%w: only the driver that acquired a file lock can renew or release it", errors.ErrUnsupported)

// A Driver is a [lock.Driver] over one directory.
type Driver struct {
	dir      string
	idPrefix string // tells this Driver's lease ids from another's
	line     line.Line
	leases   line.Leases

	// turn is held from reading the counter until the line has caught up with it,
	// so that tickets join in order. It is a mutex that can be waited for with a
	// context.
	turn chan struct{}

	mu      sync.Mutex
	tickets map[lock.Fence]*ticket // those in the line

	open     context.Context
	close    context.CancelFunc
	sweeping sync.WaitGroup
}

var _ lock.OnceAcquirer = (*Driver)(nil)

// New returns a Driver that shares locks with every other Driver on dir, which it
// creates if need be.
func New(dir string) (*Driver, error) {
	if dir == "" {
		return nil, errors.New("filelock: no directory given")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = withCounter(context.Background(), dir, (*counter).skipAhead)
	}
	if err != nil {
		return nil, fmt.Errorf("filelock: %w", err)
	}
	d := &Driver{
		dir:      dir,
		idPrefix: rand.Text()[:8] + ".",
		turn:     make(chan struct{}, 1),
		tickets:  map[lock.Fence]*ticket{},
	}
	d.open, d.close = context.WithCancel(context.Background())
	d.sweeping.Go(d.sweep)
	return d, nil
}

// Acquire implements [lock.Driver].
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	for {
		t := &ticket{Ticket: line.NewTicket(req)}
		if err := d.call(ctx, func(ctx context.Context) error { return d.join(ctx, t) }); err != nil {
			return lock.Grant{}, err
		}
		if req.Wait > 0 {
			d.watchAhead(t)
		}
		leave := func() { d.leave(t.Fence) }
		err := d.line.Await(ctx, t.Ticket, req.Wait)
		if err == nil {
			return d.leases.Grant(lock.LeaseID(d.idPrefix+rand.Text()), t.Ticket, req.TTL, leave), nil
		}
		leave()
		if !errors.Is(err, line.ErrGone) {
			return lock.Grant{}, err
		}
		req.Wait -= time.Since(t.Since) // its file was removed, so it queues again
	}
}

// Renew implements [lock.Driver]. For another Driver's lease it returns
// [errors.ErrUnsupported].
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	if err := d.checkLease(ctx, id); err != nil {
		return 0, err
	}
	return d.leases.Renew(id)
}

// Release implements [lock.Driver]. For another Driver's lease it returns
// [errors.ErrUnsupported].
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	if err := d.checkLease(ctx, id); err != nil {
		return err
	}
	return d.leases.Release(id)
}

// checkLease refuses another Driver's lease, and notices a forced release.
func (d *Driver) checkLease(ctx context.Context, id lock.LeaseID) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if strings.IndexByte(string(id), '.') == len(d.idPrefix)-1 && !strings.HasPrefix(string(id), d.idPrefix) {
		return errForeignLease
	}
	t := d.leases.Ticket(id)
	if t == nil {
		return lock.ErrLost
	}
	switch _, err := os.Stat(d.path(t.Fence)); {
	case errors.Is(err, os.ErrNotExist):
		d.leave(t.Fence)
	case err != nil:
		return fmt.Errorf("%w: %w", lock.ErrUnavailable, err)
	}
	return nil
}

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	if err := d.call(ctx, d.refresh); err != nil {
		return nil, err
	}
	return d.line.List(prefix), nil
}

// ForceRelease implements [lock.Driver]. Other processes notice within a quarter
// of a second.
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	return d.call(ctx, func(ctx context.Context) error {
		if err := d.refresh(ctx); err != nil {
			return err
		}
		for _, t := range d.line.Holders(name) {
			if err := os.Remove(d.path(t.Fence)); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
			d.leave(t.Fence)
		}
		return nil
	})
}

// Ping implements [lock.Driver]. It writes a file, as a ticket does, so that a full disk fails it.
func (d *Driver) Ping(ctx context.Context) error {
	return d.call(ctx, func(ctx context.Context) error {
		if err := d.refresh(ctx); err != nil {
			return err
		}
		return withCounter(ctx, d.dir, func(*counter) error {
			trial := filepath.Join(d.dir, "trial")
			defer os.Remove(trial)
			return os.WriteFile(trial, []byte{0}, 0o600)
		})
	})
}

// Close implements [lock.Driver]. It ends the Driver's leases.
func (d *Driver) Close() error {
	d.close()
	d.sweeping.Wait()
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	d.leaveAll()
	return nil
}

// call runs do in its turn, and gives its errors the form that [lock.Driver] promises.
func (d *Driver) call(ctx context.Context, do func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, lock.CallTimeout)
	defer cancel()
	err := errCounterBusy
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
		if d.open.Err() != nil {
			return lock.ErrClosed
		}
		if err = do(bounded); err == nil {
			return nil
		}
	case <-bounded.Done():
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", lock.ErrUnavailable, err))
}
