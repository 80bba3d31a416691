package lock_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestInvalidRequestIsRefusedWithItsCause(t *testing.T) {
	locker := lock.New(memlock.New(), lock.Options{})
	tooMany := make([]string, lock.MaxNames+1)
	for i := range tooMany {
		tooMany[i] = fmt.Sprint(i)
	}
	a := []string{"a"}
	for cause, req := range map[string]lock.Request{
		"not 0":             {},
		"not 1001":          {Names: tooMany},
		`name "" is empty`:  {Names: []string{"a", ""}},
		"257 characters":    {Names: []string{strings.Repeat("é", 257)}},
		"owner has the":     {Names: a, Owner: "two\nlines"},
		"TTL 99ms":          {Names: a, TTL: 99 * time.Millisecond},
		"TTL 2h":            {Names: a, TTL: 2 * time.Hour},
		`mode "read"`:       {Names: a, Mode: "read"},
		"permits, not -1":   {Names: a, Permits: -1},
		"permits, not 1001": {Names: a, Permits: lock.MaxPermits + 1},
		"has one name":      {Names: []string{"a", "b"}, Permits: 2},
		"no shared mode":    {Names: a, Mode: lock.Shared, Permits: 2},
		"wait -1s":          {Names: a, Wait: -time.Second},
	} {
		if _, err := locker.AcquireRequest(t.Context(), req); !errors.Is(err, lock.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want ErrInvalid with %q", err, cause)
		}
		_, err := locker.Grant(t.Context(), req)
		must.Is(t, err, lock.ErrInvalid)
	}
	must.Is(t, locker.ForceRelease(t.Context(), ""), lock.ErrInvalid)
}

func TestRequestGetsDefaultsAndMayRepeatNames(t *testing.T) {
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()
	names := []string{"b", "a", "b"}
	lease, err := locker.TryAcquire(t.Context(), names...)
	must.OK(t, err)
	must.Match(t, "the caller's names", names, []string{"b", "a", "b"})
	locks, err := locker.List(t.Context(), "b")
	must.OK(t, err)
	holders := locks[0].Holders
	if lease.TTL() != lock.DefaultTTL || len(holders) != 1 || !strings.HasSuffix(holders[0].Owner, fmt.Sprint(":", os.Getpid())) {
		t.Errorf("got TTL %v and holders %v", lease.TTL(), holders)
	}
}

func TestSemaphoreMayHaveAnySizeInRangeAndRepeatItsName(t *testing.T) {
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()
	for _, permits := range []int{1, lock.MaxPermits} {
		name := fmt.Sprint(permits)
		_, err := locker.AcquireRequest(t.Context(), lock.Request{Names: []string{name, name}, Permits: permits})
		must.OK(t, err)
	}
}

func TestOldGrantIsRenewedBeforeItIsHandedOver(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		driver.delay.Store(int64(ttl / 2))
		renewal := time.Now().Add(ttl / 2)
		lease := acquire(t, locker)
		driver.hangs.Store(100)
		<-lease.Context().Done()
		wantElapsed(t, renewal, ttl*9/10)
	})
}

func TestGrantThatArrivesTooLateIsNeverUsable(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		driver.delay.Store(int64(ttl * 95 / 100))
		must.Is(t, context.Cause(acquire(t, locker).Context()), lock.ErrLost)
	})
}

func TestAcquireReturnsOnTimeWhenAnOldGrantCannotBeRenewed(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		driver.delay.Store(int64(ttl / 2))
		driver.hangs.Store(100)
		start, limit := time.Now(), ttl/2+time.Second
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		_, err := locker.Acquire(ctx, "a")
		must.Is(t, err, context.DeadlineExceeded)
		wantElapsed(t, start, limit)
	})
}

func TestOldGrantThatCannotBeRenewedIsReleased(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		driver.delay.Store(int64(ttl / 2))
		driver.hangs.Store(1)
		_, err := locker.Acquire(t.Context(), "a")
		must.Is(t, err, lock.ErrUnavailable)
		wantLocks(t, driver, 0)
	})
}

func TestCloseEndsWaitsAndReleasesLeases(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		lease := acquire(t, locker)
		_, err := driver.Acquire(t.Context(), lock.Request{Names: []string{"other's"}, TTL: ttl})
		must.OK(t, err)
		waited := make(chan error, 1)
		go func() {
			_, err := locker.Acquire(t.Context(), "b", "other's")
			waited <- err
		}()
		wantLocks(t, driver, 3)

		must.OK(t, locker.Close())
		must.Is(t, <-waited, lock.ErrClosed)
		must.Is(t, context.Cause(lease.Context()), lock.ErrClosed)
		wantLocks(t, driver, 1)

		_, err = locker.TryAcquire(t.Context(), "a")
		must.Is(t, err, lock.ErrClosed)
		must.OK(t, locker.Close())
		synctest.Wait()
		must.Equal(t, "times that the driver was closed", driver.closes.Load(), 1)
	})
}
