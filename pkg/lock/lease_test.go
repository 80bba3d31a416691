package lock_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
)

const ttl = 9 * time.Second

// A slowDriver is memlock behind a network that can be slow or stop.
type slowDriver struct {
	lock.Driver
	delay  atomic.Int64 // of every reply to Acquire and Renew
	hangs  atomic.Int64 // how many of the next calls to Renew and Release get no answer
	closes atomic.Int64
}

func (d *slowDriver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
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
		defer func() { want(t, locker.Close(), nil) }()
		test(t, locker, driver)
	})
}

func want(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func wantElapsed(t *testing.T, start time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(start); got != want {
		t.Errorf("it took %v, want %v", got, want)
	}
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
	want(t, err, nil)
	return lease
}

func TestLeaseRenewsItselfUntilReleased(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		ctx, cancel := context.WithCancel(t.Context())
		lease, err := locker.Acquire(ctx, "a")
		want(t, err, nil)
		cancel()
		time.Sleep(100 * ttl)
		want(t, lease.Context().Err(), nil)
		wantLocks(t, driver, 1)

		want(t, lease.Release(t.Context()), nil)
		want(t, context.Cause(lease.Context()), context.Canceled)
		wantLocks(t, driver, 0)
		want(t, lease.Release(t.Context()), nil)
		want(t, lease.Renew(t.Context()), lock.ErrLost)
	})
}

func TestLeaseSurvivesRenewalsThatHang(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		driver.hangs.Store(2)
		time.Sleep(2 * ttl)
		want(t, lease.Release(t.Context()), nil)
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
				want(t, lease.Renew(t.Context()), nil)
			}
			driver.hangs.Store(100)
			<-lease.Context().Done()
			wantElapsed(t, start, ttl*9/10)
			want(t, context.Cause(lease.Context()), lock.ErrLost)
			want(t, lease.Release(t.Context()), lock.ErrLost)
		})
	}
}

func TestLateRenewalDoesNotReviveALease(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		driver.delay.Store(int64(ttl))
		want(t, lease.Renew(t.Context()), lock.ErrLost)
	})
}

func TestLeaseFindsOutAtItsNextRenewalThatItWasForced(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, _ *slowDriver) {
		start := time.Now()
		lease := acquire(t, locker)
		want(t, locker.ForceRelease(t.Context(), "a"), nil)
		<-lease.Context().Done()
		wantElapsed(t, start, ttl/3)
		want(t, lease.Release(t.Context()), lock.ErrLost)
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
		want(t, lease.Release(ctx), context.DeadlineExceeded)
		want(t, lease.Release(t.Context()), lock.ErrUnavailable)
	})
}
