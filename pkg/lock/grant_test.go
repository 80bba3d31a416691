package lock_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

func grant(t *testing.T, locker *lock.Locker) lock.Grant {
	t.Helper()
	g, err := locker.Grant(t.Context(), lock.Request{Names: []string{"a"}, Wait: lock.Forever})
	must.OK(t, err)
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
		must.Is(t, err, lock.ErrLost)
	})
}

func TestGrantIsReleasedOnce(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		id := grant(t, locker).ID
		must.OK(t, locker.Release(t.Context(), id))
		wantLocks(t, driver, 0)
		must.Is(t, locker.Release(t.Context(), id), lock.ErrLost)
	})
}

func TestOldGrantStartsAtItsRenewal(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		driver.delay.Store(int64(ttl / 2))
		called := time.Now()
		must.Equal(t, "the time from the call to its start", grant(t, locker).Start.Sub(called), ttl/2)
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

		must.OK(t, locker.Close())
		must.Is(t, <-waited, lock.ErrClosed)
		_, err := locker.Grant(t.Context(), lock.Request{Names: []string{"c"}})
		must.Is(t, err, lock.ErrClosed)

		other := lock.New(driver, lock.Options{})
		defer other.Close()
		must.OK(t, other.Release(t.Context(), id))
	})
}
