//go:build !short

package redlock

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

const never = math.MaxInt64

// queue puts one waiter behind the holder of "a", on every node, and says when its bid ends on each.
func (s site) queue(d *Driver, bidEnds ...int64) (granted func() lock.Grant) {
	s.Helper()
	s.awaitSubscription(d)
	granted = s.await(d, request("a"))
	for node, ends := range bidEnds {
		s.setBidEnd(node, s.lastInLine(node, 2), ends)
	}
	return granted
}

// lastInLine waits until a node's line for "a" has n tickets.
func (s site) lastInLine(node, n int) (last ticket) {
	s.Helper()
	client := s.redis(node)
	must.Within(s, soon, func() error {
		line := client.HGet(s.Context(), s.namespace+":lines", "a").Val()
		if len(line) != n*entryWidth {
			return fmt.Errorf("the line is %q", line)
		}
		last = ticket(line[len(line)-ticketWidth:])
		return nil
	})
	return last
}

func (s site) setBidEnd(node int, t ticket, ends int64) {
	s.Helper()
	must.OK(s, s.redis(node).HSet(s.Context(), s.namespace+":ticket:"+string(t), "bid_ends", ends).Err())
}

// storedFence waits until a node has a lease with its own fence.
func (s site) storedFence(node int, g lock.Grant) {
	s.Helper()
	client := s.redis(node)
	must.Await(s, fmt.Sprintf("node %d to store fence %d", node, g.Fence), func() bool {
		return client.HGet(s.Context(), s.namespace+":ticket:"+string(ticketOf(g.ID)), "fence").Val() == fmt.Sprint(g.Fence)
	})
}

func TestHandOverNeedsAMajorityAndCountsItsTTLFromTheRequest(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		bidEnds []int64
		handed  bool
	}{
		"one node of one":  {[]int64{never}, true},
		"a bid that ended": {[]int64{0}, false},
		"one of two":       {[]int64{never, 0}, false},
		"one of three":     {[]int64{0, never, 0}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := sharedSite(t)
			s.addrs = s.addrs[:len(c.bidEnds)]
			d := s.driver()
			s.awaitSubscription(d)
			holder := s.acquire(d, "a")
			granted := s.queue(d, c.bidEnds...)
			released := time.Now()
			must.OK(s, d.Release(t.Context(), holder.ID))

			next := granted()
			must.Equal(t, "the TTL counts from before the release", next.Start.Before(released), c.handed)
			must.Equal(t, "the fence rose", next.Fence > holder.Fence, true)
			for node := range s.addrs {
				s.storedFence(node, next)
			}
		})
	}
}

func TestHandedFenceIsAboveEveryVotersFloor(t *testing.T) {
	t.Parallel()
	const ahead = 1<<53 - 100 // too long for Lua to print
	for name, floors := range map[string][]int64{"floors agree": {ahead, ahead}, "floors differ": {ahead - 9, ahead}} {
		t.Run(name, func(t *testing.T) {
			s := sharedSite(t)
			s.addrs = s.addrs[:2] // so that every majority has both
			d := s.driver()
			holder := s.acquire(d, "a")
			granted := s.queue(d, never, never)
			for node, floor := range floors {
				must.OK(s, s.redis(node).Set(t.Context(), s.namespace+":floor", floor, 0).Err())
			}
			must.OK(s, d.Release(t.Context(), holder.ID))

			next := granted()
			must.Equal(t, "the fence", next.Fence, ahead+1)
			s.storedFence(0, next)
			s.storedFence(1, next)
		})
	}
}

func TestHandedVoteIsGivenBackOnlyByALaterClaim(t *testing.T) {
	t.Parallel()
	s := sharedSite(t).only(0)
	d := s.driver()
	holder := s.acquire(d, "a")
	waiter := claim{ticket: ticketOf(newLeaseID(d.stamp(), d.inbox.name, kindExclusive, lock.MaxTTL)), ttl: lock.MaxTTL, fence: 7, owner: "next", names: "a"}
	_, err := d.nodes.ask(t.Context(), waiter.call(mannerQueue))
	must.OK(s, err)
	s.setBidEnd(0, waiter.ticket, never)
	must.OK(s, d.Release(t.Context(), holder.ID))

	for _, step := range []struct{ fence, holders int }{{6, 1}, {7, 1}, {8, 0}} {
		_, err = d.nodes.ask(t.Context(), call{args: []any{"yield", string(waiter.ticket), mannerQueue, step.fence}})
		must.OK(s, err)
		must.OK(s, s.wantTickets(d, step.holders, 1-step.holders))
	}
}

// A waiter that kept a lone vote could leave no majority for anyone, once another node is down.
func TestWaiterGivesBackALoneHandedVote(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	holder := s.acquire(d, "a")
	granted := s.queue(d, never, never, never)
	waiter := s.lastInLine(0, 2)
	must.OK(s, s.only(0).driver().Release(t.Context(), holder.ID))

	client := s.redis(0)
	must.Within(s, time.Minute, func() error {
		if line := client.HGet(t.Context(), s.namespace+":lines", "a").Val(); line != "W000"+string(waiter) {
			return fmt.Errorf("the line is %q", line)
		}
		return nil
	})
	must.OK(s, d.Release(t.Context(), holder.ID))
	must.Equal(t, "the next holder", ticketOf(granted().ID), waiter)
}

func TestOnlyVotesForTheLatestClaimAndOneFenceMakeAMajority(t *testing.T) {
	t.Parallel()
	type vote struct {
		node       int
		bid, fence int64
	}
	for name, c := range map[string]struct {
		votes []vote
		want  int64
	}{
		"two alike":        {[]vote{{0, 5, 9}, {2, 5, 9}}, 9},
		"two of three":     {[]vote{{0, 5, 9}, {1, 5, 12}, {2, 5, 9}}, 9},
		"one node twice":   {[]vote{{0, 5, 9}, {0, 5, 9}}, 0},
		"fences differ":    {[]vote{{0, 5, 9}, {1, 5, 10}, {2, 5, 11}}, 0},
		"an earlier claim": {[]vote{{0, 5, 9}, {2, 4, 9}}, 0},
	} {
		h := handedVotes{fences: make([]int64, 3), impatient: func() {}}
		h.expect(4)
		h.add(1, 4, 9)
		h.expect(5)
		for _, v := range c.votes {
			h.add(v.node, v.bid, v.fence)
		}
		got, _ := h.agreed()
		must.Equal(t, name, got, c.want)
	}
}

func TestNodeThatLagsKeepsTheFenceThatWasGranted(t *testing.T) {
	t.Parallel()
	const ahead = 1 << 52
	for name, handsOverFirst := range map[string]bool{"it hands over first": true, "it hears of the grant first": false} {
		t.Run(name, func(t *testing.T) {
			s := sharedSite(t).only(0)
			d := s.driver()
			holder := s.acquire(d, "a")
			must.OK(s, s.redis(0).Set(t.Context(), s.namespace+":floor", ahead, 0).Err())
			id := newLeaseID(d.stamp(), d.inbox.name, kindExclusive, lock.MaxTTL)
			waiter := claim{ticket: ticketOf(id), ttl: lock.MaxTTL, fence: 7, owner: "next", names: "a"}
			ask := func(manner string) {
				_, err := d.nodes.ask(t.Context(), waiter.call(manner))
				must.OK(s, err)
			}
			ask(mannerQueue)
			s.setBidEnd(0, waiter.ticket, never)
			if !handsOverFirst {
				ask(mannerGranted)
			}
			must.OK(s, d.Release(t.Context(), holder.ID))
			if !handsOverFirst {
				must.OK(s, s.wantTickets(d, 0, 1))
			}
			ask(mannerGranted)
			must.Equal(t, "the fence shown", must.Get(d.Describe(t.Context(), id)).Fence, 7)
		})
	}
}

// The node had refused the claim, so an offer of the lease may be on its way to it.
func TestOfferThatComesAfterAHandedLeasesReleaseIsRefused(t *testing.T) {
	t.Parallel()
	s := sharedSite(t).only(0)
	d := s.driver()
	holder := s.acquire(d, "a")
	granted := s.queue(d, never)
	must.OK(s, d.Release(t.Context(), holder.ID))
	next := granted()
	must.OK(s, d.Release(t.Context(), next.ID))

	offer := claim{ticket: ticketOf(next.ID), ttl: next.TTL, fence: int64(next.Fence), owner: "next", names: "a"}
	_, err := d.nodes.ask(t.Context(), offer.call(mannerGranted))
	must.OK(s, err)
	must.OK(s, s.wantTickets(d, 0, 0))
}
