//go:build !short

package redlock

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestFenceRisesAfterEveryNodeLosesItsData(t *testing.T) {
	t.Parallel()
	s, nodes := ownSite(t)
	clock := lock.Fence(time.Now().UnixMicro())
	before := s.cycle(s.driver(), "a")
	for _, node := range nodes {
		must.OK(s, node.RestartEmpty(t.Context()))
	}
	if after := s.cycle(s.driver(), "a"); before < clock || after <= before {
		t.Errorf("the clock read %d, and the fences were %d and then %d", clock, before, after)
	}
}

func TestLeaseOutlivesARollingRestartOfEmptyNodes(t *testing.T) {
	t.Parallel()
	s, nodes := ownSite(t)
	d := s.driver()
	shared := request("c")
	shared.Mode = lock.Shared
	var grants []lock.Grant
	for _, req := range []lock.Request{request("a", "b"), shared, shared, try("d", 3), try("d", 3), try("d", 3)} {
		grants = append(grants, s.grant(d, req))
	}
	before, err := d.List(t.Context(), "")
	must.OK(s, err)

	renewer := s.driver()
	alone := []*Driver{s.only(0).driver(), s.only(1).driver(), s.only(2).driver()}
	renewedEverywhere := func() (errs error) {
		for _, d := range append([]*Driver{renewer}, alone...) {
			for _, grant := range grants {
				_, err := d.Renew(t.Context(), grant.ID) // a node says no unless it has the lease's slot
				errs = errors.Join(errs, err)
			}
		}
		return errs
	}
	must.Within(s, soon, renewedEverywhere)
	for _, node := range nodes {
		must.OK(s, node.RestartEmpty(t.Context()))
		must.Within(s, soon, renewedEverywhere)
	}

	after, err := renewer.List(t.Context(), "")
	must.OK(s, err)
	must.Match(t, "the holders, against those before", after, before)
	s.grant(renewer, shared)
	_, err = renewer.Acquire(t.Context(), try("d", 3))
	must.Is(t, err, lock.ErrHeld)
}

func TestRenewalDoesNotReviveALeaseFromAMinority(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	lone := s.only(0).driver()
	grant := s.acquire(lone, "a")
	d := s.driver()
	for range 2 {
		_, err := d.Renew(t.Context(), grant.ID)
		must.Is(t, err, lock.ErrLost)
	}
	s.cycle(d, "a")
}

func TestClaimThatLandsAfterALongFreezeIsWithdrawn(t *testing.T) {
	t.Parallel()
	s, nodes := ownSite(t)
	d := s.driver()
	s.cycle(d, "a")
	for _, node := range nodes {
		must.OK(s, node.Freeze())
	}
	_, err := d.Acquire(t.Context(), request("a"))
	// The first try at withdrawing it fails meanwhile.
	for _, err := range []error{err, d.Ping(t.Context()), d.Ping(t.Context())} {
		must.Is(t, err, lock.ErrUnavailable)
	}
	for _, node := range nodes {
		must.OK(s, node.Thaw())
	}
	s.cycle(s.driver(), "a")
}

func TestPingFailsWhenMemoryIsFullButReleaseWorks(t *testing.T) {
	t.Parallel()
	s, _ := ownSite(t)
	d := s.driver()
	grant := s.acquire(d, "a")
	for node := range s.addrs {
		must.OK(s, s.redis(node).ConfigSet(t.Context(), "maxmemory", "1").Err())
	}
	must.Is(t, d.Ping(t.Context()), lock.ErrUnavailable)
	must.OK(s, d.Release(t.Context(), grant.ID))
}

// It counts goroutines, so it runs alone.
func TestFrozenNodePilesNothingUp(t *testing.T) {
	s, nodes := ownSite(t)
	d := s.driver()
	s.cycle(d, "a")
	s.awaitSubscription(d)
	before := runtime.NumGoroutine()

	must.OK(s, nodes[0].Freeze())
	most := 0
	for range 300 {
		s.cycle(d, "a")
		most = max(most, runtime.NumGoroutine())
	}
	if most > before+50 {
		t.Errorf("%d goroutines became %d", before, most)
	}

	must.OK(s, nodes[0].Thaw())
	must.Within(s, soon, func() error {
		if n := len(d.nodes[0].queue); n > 0 || d.nodes[0].silentSince.Load() != nil {
			return fmt.Errorf("the node is silent, with %d calls waiting", n)
		}
		return nil
	})
	s.cycle(s.only(0).driver(), "a")
}
