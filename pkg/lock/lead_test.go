package lock_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

var leadership = lock.Request{Names: []string{"a"}, Owner: "leader"}

func TestLeaderCampaignsAgainOnlyAfterItsWorkHasReturned(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		var fences []lock.Fence
		done := errors.New("done")
		must.Is(t, locker.Lead(t.Context(), leadership, func(ctx context.Context, fence lock.Fence) error {
			if fences = append(fences, fence); len(fences) == 2 {
				return done
			}
			driver.hangs.Store(100)
			<-ctx.Done()
			must.Is(t, context.Cause(ctx), lock.ErrLost)
			driver.hangs.Store(0)
			time.Sleep(3 * ttl)
			wantLocks(t, driver, 0)
			return ctx.Err()
		}), done)
		must.Equal(t, "the second fence is higher", fences[1] > fences[0], true)
		wantLocks(t, driver, 0)
	})
}

func TestLeaderKeepsTheLockWhileItStops(t *testing.T) {
	for _, want := range []error{context.Canceled, lock.ErrClosed} {
		simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			must.Is(t, locker.Lead(ctx, leadership, func(ctx context.Context, _ lock.Fence) error {
				if errors.Is(want, lock.ErrClosed) {
					go locker.Close()
				} else {
					cancel()
				}
				<-ctx.Done()
				time.Sleep(10 * ttl)
				wantLocks(t, driver, 1)
				return context.Cause(ctx)
			}), want)
			wantLocks(t, driver, 0)
		})
	}
}

func TestLeaderWhoseWorkPanicsGivesUpTheLock(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		defer func() {
			must.Equal(t, "the panic", recover(), "oops")
			wantLocks(t, driver, 0)
		}()
		_ = locker.Lead(t.Context(), leadership, func(context.Context, lock.Fence) error { panic("oops") })
	})
}

func TestCandidateWaitsOutAnOutageButNotABadRequest(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		nothing := func(context.Context, lock.Fence) error { return nil }
		driver.down.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		must.Is(t, locker.Lead(ctx, leadership, nothing), context.DeadlineExceeded, lock.ErrUnavailable.Error())

		time.AfterFunc(time.Minute, func() { driver.down.Store(false) })
		must.OK(t, locker.Lead(t.Context(), leadership, nothing))
		must.Is(t, locker.Lead(t.Context(), lock.Request{}, nothing), lock.ErrInvalid)
	})
}

func TestFollowerHearsOfAnOutageOnceAndThenThePresent(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, driver *slowDriver) {
		var heard []string
		go func() {
			for status, err := range locker.Follow(t.Context(), "a") {
				switch {
				case err != nil:
					heard = append(heard, err.Error())
				case len(status.Holders) == 0:
					heard = append(heard, "nobody")
				default:
					heard = append(heard, status.Holders[0].Owner)
				}
			}
		}()
		for _, step := range []func(){
			func() {},
			func() { _, err := locker.AcquireRequest(t.Context(), leadership); must.OK(t, err) },
			func() { driver.down.Store(true) },
			func() { driver.down.Store(false) },
			func() { must.OK(t, locker.ForceRelease(t.Context(), "a")) },
			func() { must.OK(t, locker.Close()) },
		} {
			step()
			time.Sleep(time.Minute)
		}
		synctest.Wait()
		must.Match(t, "what it heard", heard, []string{"nobody", "leader", lock.ErrUnavailable.Error(), "leader", "nobody", lock.ErrClosed.Error()})
	})
}

func TestOncePerRefusesWhatItCannotDo(t *testing.T) {
	simulate(t, func(t *testing.T, locker *lock.Locker, _ *slowDriver) {
		never := func(context.Context, lock.Fence) error { return errors.New("it ran") }
		for _, period := range []time.Duration{0, -time.Hour, lock.MinPeriod - 1, lock.MaxPeriod + 1} {
			must.Is(t, locker.OncePer(t.Context(), "a", period, never), lock.ErrInvalid, "between 1s and 744h")
		}
		must.Is(t, locker.OncePer(t.Context(), "a", time.Hour, never), errors.ErrUnsupported, "cannot remember")
	})
}
