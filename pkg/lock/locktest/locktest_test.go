package locktest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

type acquireFunc func(context.Context, lock.Driver, lock.Request) (lock.Grant, error)

// A fault is one way to break a driver, and the cases that must notice.
type fault struct {
	caughtBy []string
	acquire  acquireFunc
	renew    error // what Renew answers without asking the store
}

func changeRequest(change func(*lock.Request)) acquireFunc {
	return func(ctx context.Context, d lock.Driver, req lock.Request) (lock.Grant, error) {
		change(&req)
		return d.Acquire(ctx, req)
	}
}

func changeGrant(change func(*lock.Grant)) acquireFunc {
	return func(ctx context.Context, d lock.Driver, req lock.Request) (lock.Grant, error) {
		grant, err := d.Acquire(ctx, req)
		change(&grant)
		return grant, err
	}
}

var faults = map[string]fault{
	"no exclusion": {
		caughtBy: []string{"OneHolderAtATimeWithRisingFences", "ManyNamesInAnyOrderDoNotDeadlock", "EndedLeaseCannotTouchTheNext", "RenewalOutlastsTheTTL"},
		acquire:  changeRequest(func(r *lock.Request) { r.Names = []string{rand.Text()} }),
	},
	"one fence for all": {
		caughtBy: []string{"OneHolderAtATimeWithRisingFences", "FencesRiseHoweverALeaseEnds", "FencesOrderExclusiveGrantsAgainstTheRest", "ListShowsHoldersAndWaitersInOrder"},
		acquire:  changeGrant(func(g *lock.Grant) { g.Fence = 1 }),
	},
	"only the first name": {
		caughtBy: []string{"ManyNamesAreAllOrNothing", "ALeaseTakesAThousandLongNames", "NamespacesAreApart", "AnyClientRenewsAndReleases"},
		acquire:  changeRequest(func(r *lock.Request) { r.Names = r.Names[:1] }),
	},
	"folded case": {
		caughtBy: []string{"EveryNameIsItsOwnLock"},
		acquire:  changeRequest(func(r *lock.Request) { r.Names = []string{strings.ToLower(r.Names[0])} }),
	},
	"overstated TTL": {
		caughtBy: []string{"UnrenewedLeaseLastsItsTTLAndIsNotRevived"},
		acquire:  changeGrant(func(g *lock.Grant) { g.TTL += time.Second }),
	},
	"early start": {
		caughtBy: []string{"TTLStartsNoEarlierThanTheCall"},
		acquire:  changeGrant(func(g *lock.Grant) { g.Start = g.Start.Add(-time.Second) }),
	},
	"everything shared": {
		caughtBy: []string{
			"ReadersHoldTogetherAndExcludeWriters", "ReadersTakeManyNames", "ContendingReadersNeverMeetAWriter", "SemaphoreIsFilledAndNoMore",
			"ContendedSemaphoreKeepsToItsSize", "SemaphoreInUseRefusesAnotherSize", "SemaphoreAndLockOnOneNameExcludeEachOther",
			"ExpiredPermitGoesToTheNext", "LockIsFreeWhenItsLastHolderExpires",
		},
		acquire: changeRequest(func(r *lock.Request) { r.Mode, r.Permits = lock.Shared, 0 }),
	},
	"late wake-up": {
		caughtBy: []string{"WaitersAreWokenNotPolling"},
		acquire: func(ctx context.Context, d lock.Driver, req lock.Request) (lock.Grant, error) {
			start := time.Now()
			grant, err := d.Acquire(ctx, req)
			if strings.HasPrefix(req.Owner, "waiter") {
				time.Sleep(250*time.Millisecond - time.Since(start)%(250*time.Millisecond))
			}
			return grant, err
		},
	},
	"swallowed errors": {
		caughtBy: []string{"EndedContextFailsEveryCall"},
		acquire: func(ctx context.Context, d lock.Driver, req lock.Request) (lock.Grant, error) {
			grant, _ := d.Acquire(ctx, req)
			return grant, nil
		},
	},
	"no renewal": {
		caughtBy: []string{"RenewalOutlastsTheTTL", "ForgedLeaseIDsAreLost", "ForcedReleaseEndsTheWholeLease", "WaiterKeepsItsPlacePastItsTTL"},
		renew:    errors.ErrUnsupported,
	},
	"no record of runs": {
		caughtBy: []string{"PeriodOutlivesItsLease", "NextRunBeginsWhenThePeriodIsOver", "RunThatOutlastsItsPeriodIsNotOverlapped"},
	},
	"a network that it ignores": {
		caughtBy: []string{"LostRepliesLeaveNothingBehind", "ClientMayStartBeforeItsStore"},
	},
}

type brokenDriver struct {
	lock.Driver
	fault
}

func (d brokenDriver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	if d.acquire == nil {
		return d.Driver.Acquire(ctx, req)
	}
	return d.acquire(ctx, d.Driver, req)
}

func (d brokenDriver) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	req.Wait = 0
	return d.Acquire(ctx, req)
}

func (d brokenDriver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	if d.renew == nil {
		return d.Driver.Renew(ctx, id)
	}
	return 0, d.renew
}

func runBroken(t *testing.T, f fault) {
	node, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(t, err)
	defer node.Close()
	var mu sync.Mutex
	stores := map[string]lock.Driver{}
	locktest.Run(t, locktest.Store{
		Addrs: []string{node.Addr().String()},
		Open: func(namespace string, _ []string) (lock.Driver, error) {
			mu.Lock()
			defer mu.Unlock()
			if stores[namespace] == nil {
				stores[namespace] = memlock.New()
			}
			return brokenDriver{stores[namespace], f}, nil
		},
		Cannot: []locktest.Ability{locktest.LoseNode},
	})
}

// A failing test cannot be undone, so each broken driver runs in a copy of this
// process.
func TestSuiteFailsBrokenDrivers(t *testing.T) {
	const variable = "LOCKTEST_FAULT"
	if f, ok := faults[os.Getenv(variable)]; ok {
		runBroken(t, f)
		return
	}
	var runs sync.WaitGroup
	for name, f := range faults {
		runs.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name()+"/"+"("+strings.Join(f.caughtBy, "|")+")")
			cmd.Env = append(os.Environ(), variable+"="+name)
			out, err := cmd.CombinedOutput()
			for _, promise := range f.caughtBy {
				if !strings.Contains(string(out), "--- FAIL: "+t.Name()+"/"+promise) {
					t.Errorf("%s did not catch %s: %v\n%s", promise, name, err, out)
				}
			}
		})
	}
	runs.Wait()
}
