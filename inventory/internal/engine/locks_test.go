package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// keeping runs a test on a simulated clock. Its turn takes and keeps a permit, and returns the fence.
func keeping(t *testing.T, test func(t *testing.T, locker *lock.Locker, turn func(names ...string) lock.Fence)) {
	synctest.Test(t, func(t *testing.T) {
		locker := newLocker(t)
		guard := Locks(locker)
		test(t, locker, func(names ...string) lock.Fence {
			permit, err := guard.Admit(t.Context(), names, lock.Forever)
			must.OK(t, err)
			if !permit.Keep() {
				must.OK(t, permit.Release(t.Context()))
			}
			return permit.Fence()
		})
	})
}

func held(t *testing.T, locker *lock.Locker) (names []string) {
	synctest.Wait()
	locks, err := locker.List(t.Context(), "")
	must.OK(t, err)
	for _, l := range locks {
		names = append(names, l.Name)
	}
	return names
}

func TestAKeptLeaseServesTheNextBatchOnThatResourceAlone(t *testing.T) {
	keeping(t, func(t *testing.T, locker *lock.Locker, turn func(...string) lock.Fence) {
		must.Equal(t, "the second batch's fence", turn("a"), turn("a"))
		turn("b")
		must.Match(t, "the locks", held(t, locker), []string{"b"})
		turn("b", "c")
		must.Empty(t, "the locks", held(t, locker))
	})
}

func TestAKeptLeaseGivesWayAtOnce(t *testing.T) {
	keeping(t, func(t *testing.T, locker *lock.Locker, turn func(...string) lock.Fence) {
		turn("a")
		asked := time.Now()
		_, err := locker.Acquire(t.Context(), "a")
		must.OK(t, err)
		must.Equal(t, "the rival's wait", time.Since(asked), 0)
	})
}

func TestALeaseIsKeptNeitherIdleNorBusyForLong(t *testing.T) {
	keeping(t, func(t *testing.T, locker *lock.Locker, turn func(...string) lock.Fence) {
		began := time.Now()
		for first := turn("a"); turn("a") == first && time.Since(began) < time.Second; {
			time.Sleep(time.Millisecond)
		}
		must.Equal(t, "how long one lease served", time.Since(began), maxKept)
		time.Sleep(maxIdle)
		must.Empty(t, "the locks", held(t, locker))
	})
}

func TestAKeptLeaseThatIsLostIsNotUsed(t *testing.T) {
	keeping(t, func(t *testing.T, locker *lock.Locker, turn func(...string) lock.Fence) {
		first := turn("a")
		must.OK(t, locker.ForceRelease(t.Context(), "a"))
		synctest.Wait()
		must.Equal(t, "the next batch has a higher fence", turn("a") > first, true)
	})
}
