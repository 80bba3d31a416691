package lock_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

const ttl = 9 * time.Second

// A slowDriver is memlock behind a network that can be slow or stop.
type slowDriver struct {
	lock.Driver
	delay  atomic.Int64 // of every reply to Acquire and Renew
	hangs  atomic.Int64 // how many of the next calls to Renew and Release get no answer
	down   atomic.Bool  // for Acquire and List
	closes atomic.Int64
}

func (d *slowDriver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	if d.down.Load() {
		return lock.Grant{}, lock.ErrUnavailable
	}
	grant, err := d.Driver.Acquire(ctx, req)
	grant.Revoked = nil
	time.Sleep(time.Duration(d.delay.Load()))
	return grant, err
}

func (d *slowDriver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	if err := d.hang(ctx); err != nil {
		return 0, err
	}
	ttl, err := d.Driver.Renew(ctx, id)
	time.Sleep(time.Duration(d.delay.Load()))
	return ttl, err
}

func (d *slowDriver) Release(ctx context.Context, id lock.LeaseID) error {
	if err := d.hang(ctx); err != nil {
		return err
	}
	return d.Driver.Release(ctx, id)
}

func (d *slowDriver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	if d.down.Load() {
		return nil, lock.ErrUnavailable
	}
	return d.Driver.List(ctx, prefix)
}

func (d *slowDriver) Close() error {
	d.closes.Add(1)
	return nil
}

func (d *slowDriver) hang(ctx context.Context) error {
	if d.hangs.Add(-1) < 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(lock.CallTimeout):
		return lock.ErrUnavailable
	}
}

// simulate runs a test on a fake clock, and fails it if a goroutine is left.
func simulate(t *testing.T, test func(*testing.T, *lock.Locker, *slowDriver)) {
	synctest.Test(t, func(t *testing.T) {
		driver := &slowDriver{Driver: memlock.New()}
		locker := lock.New(driver, lock.Options{TTL: ttl})
		defer func() { must.OK(t, locker.Close()) }()
		test(t, locker, driver)
	})
}

func wantElapsed(t *testing.T, start time.Time, want time.Duration) {
	t.Helper()
	must.Equal(t, "the time that it took", time.Since(start), want)
}

func wantLocks(t *testing.T, driver lock.Driver, n int) {
	t.Helper()
	synctest.Wait()
	if locks, err := driver.List(t.Context(), ""); err != nil || len(locks) != n {
		t.Errorf("got %v, %v, want %d locks", locks, err, n)
	}
}

func acquire(t *testing.T, locker *lock.Locker) *lock.Lease {
	t.Helper()
	lease, err := locker.Acquire(t.Context(), "a")
	must.OK(t, err)
	return lease
}

func TestLeaseRenewsItselfUntilReleased(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		ctx, cancel := context.WithCancel(t.Context())
		lease, err := locker.Acquire(ctx, "a")
		must.OK(t, err)
		cancel()
		time.Sleep(100 * ttl)
		must.OK(t, lease.Context().Err())
		wantLocks(t, driver, 1)

		must.OK(t, lease.Release(t.Context()))
		must.Is(t, context.Cause(lease.Context()), context.Canceled)
		wantLocks(t, driver, 0)
		must.OK(t, lease.Release(t.Context()))
		must.Is(t, lease.Renew(t.Context()), lock.ErrLost)
	})
}

func TestLeaseSurvivesRenewalsThatHang(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		driver.hangs.Store(2)
		time.Sleep(2 * ttl)
		must.OK(t, lease.Release(t.Context()))
	})
}

func TestLeaseEndsATenthEarlyCountingFromTheRequest(t *testing.T) {
	for _, renewed := range []bool{false, true} {
		simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
			driver.delay.Store(int64(time.Second))
			start := time.Now()
			lease := acquire(t, locker)
			if renewed {
				start = time.Now()
				must.OK(t, lease.Renew(t.Context()))
			}
			driver.hangs.Store(100)
			<-lease.Context().Done()
			wantElapsed(t, start, ttl*9/10)
			must.Is(t, context.Cause(lease.Context()), lock.ErrLost)
			must.Is(t, lease.Release(t.Context()), lock.ErrLost)
		})
	}
}

func TestLeaseThatCouldNotBeRenewedLeavesItsHolderTimeToStop(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		driver.hangs.Store(100)
		<-lease.Context().Done()
		driver.hangs.Store(0)
		time.Sleep(ttl / 20)
		wantLocks(t, driver, 1)
		must.Is(t, lease.Release(t.Context()), lock.ErrLost)
		wantLocks(t, driver, 0)
	})
}

func TestLateRenewalDoesNotReviveALease(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		driver.delay.Store(int64(ttl))
		must.Is(t, lease.Renew(t.Context()), lock.ErrLost)
	})
}

func TestLeaseFindsOutAtItsNextRenewalThatItWasForced(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, _ *slowDriver) {
		start := time.Now()
		lease := acquire(t, locker)
		must.OK(t, locker.ForceRelease(t.Context(), "a"))
		<-lease.Context().Done()
		wantElapsed(t, start, ttl/3)
		must.Is(t, lease.Release(t.Context()), lock.ErrLost)
	})
}

func TestReleaseWithAnEndedContextStillFreesTheLock(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_ = acquire(t, locker).Release(ctx) // it may or may not have finished
		wantLocks(t, driver, 0)
	})
}

func TestReleaseReturnsOnTimeWithTheStoreDown(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		driver.hangs.Store(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		must.Is(t, lease.Release(ctx), context.DeadlineExceeded)
		must.Is(t, lease.Release(t.Context()), lock.ErrUnavailable)
	})
}
