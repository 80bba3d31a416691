package lock_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func grant(t *testing.T, locker *lock.Locker) lock.Grant {
	t.Helper()
	g, err := locker.Grant(t.Context(), lock.Request{Names: []string{"a"}, Wait: lock.Forever})
	want(t, err, nil)
	return g
}

func TestGrantIsRenewedOnlyWhenAsked(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, _ *slowDriver) {
		first := grant(t, locker)
		time.Sleep(ttl / 2)
		renewal := time.Now()
		if got, err := locker.Renew(t.Context(), first.ID); err != nil || got != ttl || first.TTL != ttl {
			t.Errorf("granted for %v, and renewed for %v, %v, want %v", first.TTL, got, err, ttl)
		}

		grant(t, locker)
		wantElapsed(t, renewal, ttl)
		_, err := locker.Renew(t.Context(), first.ID)
		want(t, err, lock.ErrLost)
	})
}

func TestGrantIsReleasedOnce(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		id := grant(t, locker).ID
		want(t, locker.Release(t.Context(), id), nil)
		wantLocks(t, driver, 0)
		want(t, locker.Release(t.Context(), id), lock.ErrLost)
	})
}

func TestOldGrantStartsAtItsRenewal(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		driver.delay.Store(int64(ttl / 2))
		called := time.Now()
		if waited := grant(t, locker).Start.Sub(called); waited != ttl/2 {
			t.Errorf("it starts %v after the call, want %v", waited, ttl/2)
		}
	})
}

func TestGrantOutlivesItsLockerButAWaitDoesNot(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		id := grant(t, locker).ID
		waited := make(chan error, 1)
		go func() {
			_, err := locker.Grant(t.Context(), lock.Request{Names: []string{"a", "b"}, Wait: lock.Forever})
			waited <- err
		}()
		wantLocks(t, driver, 2)

		want(t, locker.Close(), nil)
		want(t, <-waited, lock.ErrClosed)
		_, err := locker.Grant(t.Context(), lock.Request{Names: []string{"c"}})
		want(t, err, lock.ErrClosed)

		other := lock.New(driver, lock.Options{})
		defer other.Close()
		want(t, other.Release(t.Context(), id), nil)
	})
}
