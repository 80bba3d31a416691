//go:build !short

package redlock

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// try asks for one of a semaphore's permits, and does not wait.
func try(name string, permits int) lock.Request {
	req := request(name)
	req.Permits, req.Wait = permits, 0
	return req
}

func withWait(req lock.Request) lock.Request {
	req.Wait = soon
	return req
}

// without returns the site as a client sees it that cannot reach one node.
func (s site) without(node int) site {
	s.addrs = slices.Clone(s.addrs)
	s.addrs[node] = filepath.Join(s.TempDir(), "absent")
	return s
}

func TestLimitHoldsWhenEachNodeMissesAnotherGrant(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	first, second, third := s.without(2).driver(), s.without(0).driver(), s.without(1).driver()
	drivers := []*Driver{first, second}
	grants := []lock.Grant{s.grant(first, try("a", 2)), s.grant(second, try("a", 2))}

	// Both nodes that the third can reach have a permit to spare.
	must.OK(s, s.wantTickets(s.only(0).driver(), 1, 0))
	must.OK(s, s.wantTickets(s.only(2).driver(), 1, 0))
	for _, d := range []*Driver{third, s.driver()} {
		_, err := d.Acquire(t.Context(), try("a", 2))
		must.Is(t, err, lock.ErrHeld)
	}

	// Only one of its nodes has the release to tell of, whichever holder leaves.
	for i, leaver := range drivers {
		var waiting sync.WaitGroup
		waiting.Go(func() {
			grant, err := third.Acquire(t.Context(), withWait(try("a", 2)))
			if err == nil {
				err = third.Release(t.Context(), grant.ID)
			}
			must.Equal(t, fmt.Sprintf("after holder %d left", i), err, nil)
		})
		must.Within(s, soon, func() error { return s.wantTickets(third, 2, 1) })
		must.OK(s, leaver.Release(t.Context(), grants[i].ID))
		waiting.Wait()
		s.grant(leaver, withWait(try("a", 2)))
	}
}

func TestAsManyTriesWinAsThereArePermits(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	drivers := []*Driver{s.driver(), s.driver(), s.driver(), s.driver()}
	for round, permits := range slices.Repeat([]int{1, 2, 3, 40}, 3) {
		var winners atomic.Int64
		var tries sync.WaitGroup
		for i := range permits + round%3 {
			tries.Go(func() {
				if _, err := drivers[i%len(drivers)].Acquire(t.Context(), try(fmt.Sprint(round), permits)); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, lock.ErrHeld) {
					t.Error(err)
				}
			})
		}
		if tries.Wait(); winners.Load() != int64(permits) {
			t.Fatalf("%d permits had %d winners", permits, winners.Load())
		}
	}
}

func TestVoteForAnotherSlotRenewsNothing(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	id := newLeaseID(d.stamp(), d.inbox.name, kindOf(try("a", 3)), lock.MaxTTL)
	for node := range s.addrs {
		c := claim{ticket: ticketOf(id), ttl: lock.MaxTTL, fence: 1, slot: slot(node), owner: "test", names: "a"}
		_, err := s.only(node).driver().nodes.ask(t.Context(), c.call(mannerQueue))
		must.OK(s, err)
	}
	_, err := d.Renew(t.Context(), withSlot(id, 1))
	must.Is(t, err, lock.ErrLost)
}

func TestLateClaimLeavesTheSlotOfALaterOne(t *testing.T) {
	t.Parallel()
	s := sharedSite(t).only(0)
	d := s.driver()
	grant := s.grant(d, try("a", 2))
	late, err := parseLeaseID(grant.ID)
	must.OK(s, err)
	late.slot, late.fence, late.names = 1-late.slot, int64(grant.Fence-1), "a"
	_, err = d.nodes.ask(t.Context(), late.call(mannerQueue))
	must.OK(s, err)
	_, err = d.Renew(t.Context(), grant.ID)
	must.OK(s, err)
}

func TestSizeIsRefusedUnlessAMajorityAcceptsIt(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	s.grant(s.only(0).driver(), try("a", 5))
	_, err := s.without(1).driver().Acquire(t.Context(), withWait(try("a", 1)))
	must.Is(t, err, lock.ErrPermitsMismatch)
	s.grant(s.driver(), withWait(try("a", 1)))
}
