//go:build !short

package redlock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/must"
)

func TestConformance(t *testing.T) {
	// One for each key, and for each entry of a hash or sorted set.
	const size = `local n = 0
		for _, key in ipairs(redis.call('KEYS', ARGV[1] .. ':*')) do
			local count = ({hash = 'HLEN', zset = 'ZCARD'})[redis.call('TYPE', key).ok]
			n = n + (count and redis.call(count, key) or 1)
		end
		return n`
	s := sharedSite(t)
	clients := []*redis.Client{s.redis(0), s.redis(1), s.redis(2)}
	locktest.Run(t, locktest.Store{
		TellsContention: true,

		Addrs: Addrs,
		Open: func(namespace string, addrs []string) (lock.Driver, error) {
			return New(options(addrs), namespace)
		},
		Size: func(namespace string) (total int, _ error) {
			for _, client := range clients {
				n, err := client.Eval(t.Context(), size, nil, namespace).Int()
				if err != nil {
					return 0, err
				}
				total += n
			}
			return total, nil
		},
	})
}

func TestFenceRisesPastAClockThatWasAhead(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	s.addrs = s.addrs[:2]     // so that every majority has both
	const ahead = 1<<53 - 100 // too long for Lua to print
	must.OK(s, s.redis(0).Set(t.Context(), s.namespace+":floor", ahead, 0).Err())
	d := s.driver()
	first := s.acquire(d, "a")
	locks, err := d.List(t.Context(), "a")
	must.OK(s, err)
	if listed := locks[0].Holders[0].Fence; first.Fence != ahead+1 || listed != first.Fence {
		t.Errorf("got fence %d, listed as %d, want %d", first.Fence, listed, ahead+1)
	}
	must.OK(s, d.Release(t.Context(), first.ID))

	// Each node alone has learnt it, even the one that was behind.
	for node := range s.addrs {
		must.Equal(t, fmt.Sprint("the fence from node ", node), s.cycle(s.only(node).driver(), "a"), ahead+2)
	}
}

func TestListTakesAPrefixAsText(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	s.acquire(d, "a", "a]", "a*", "a?", "a[a]", `a\`, "a%", "aa")
	for _, prefix := range []string{"a]", "a*", "a?", "a[", `a\`, "a%"} {
		if locks, err := d.List(t.Context(), prefix); err != nil || len(locks) != 1 || !strings.HasPrefix(locks[0].Name, prefix) {
			t.Errorf("%s: got %v and %v, want the one name that begins so", prefix, locks, err)
		}
	}
}

func TestOneOfManyTriesWins(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	drivers := []*Driver{s.driver(), s.driver(), s.driver(), s.driver()}
	for round := range 100 {
		req := request(fmt.Sprint(round))
		req.Wait = 0
		var winners atomic.Int32
		var tries sync.WaitGroup
		for _, d := range drivers {
			tries.Go(func() {
				if _, err := d.Acquire(t.Context(), req); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, lock.ErrHeld) {
					t.Error(err)
				}
			})
		}
		if tries.Wait(); winners.Load() != 1 {
			t.Fatalf("round %d had %d winners", round, winners.Load())
		}
	}
}

func TestOnlyTheNextWaiterIsWokenAndNoNewsHasALeaseID(t *testing.T) {
	t.Parallel()
	s := sharedSite(t).only(0)
	d, client := s.driver(), s.redis(0)
	holder := s.acquire(d, "a")
	s.acquire(d, "b")

	ctx, cancel := context.WithCancel(t.Context())
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer cancel()
	granted := make(chan lock.Grant, 3)
	for i, names := range [][]string{{"a"}, {"a"}, {"a", "b"}} {
		waiting.Go(func() {
			if grant, err := d.Acquire(ctx, request(names...)); err == nil {
				granted <- grant
			}
		})
		must.Within(s, soon, func() error { return s.wantTickets(d, 2, i+len(names)) })
	}

	sub := client.PSubscribe(ctx, s.namespace+"*")
	defer sub.Close()
	_, err := sub.Receive(ctx)
	must.OK(s, err)
	var want []string
	for range 2 {
		must.OK(s, d.Release(ctx, holder.ID))
		holder = <-granted
		want = append(want, string(ticketOf(holder.ID)))
	}
	must.OK(s, d.Release(ctx, holder.ID)) // the last waiter still lacks b
	must.OK(s, client.Publish(ctx, s.namespace, "end").Err())

	secret := string(holder.ID[strings.LastIndex(string(holder.ID), "-")+1:])
	for _, want := range append(want, "end") {
		got, err := sub.ReceiveMessage(ctx)
		must.OK(s, err)
		if !strings.Contains(got.Payload, want) || strings.Contains(got.String(), secret) {
			t.Fatalf("got %v, want news of %q", got, want)
		}
	}
}

func TestClaimThatItsReleaseOvertookIsTurnedAway(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	id := newLeaseID(d.stamp(), d.inbox.name, kindExclusive, lock.MaxTTL)
	must.Is(t, d.Release(t.Context(), id), lock.ErrLost)
	late := claim{ticket: ticketOf(id), ttl: lock.MaxTTL, fence: 1, owner: "late", names: "a"}
	_, err := d.nodes.ask(t.Context(), late.call(mannerQueue))
	must.OK(s, err)
	must.OK(s, s.wantTickets(d, 0, 0))
}

func TestLateYieldLeavesALaterVote(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	grant := s.acquire(d, "a")
	_, err := d.nodes.ask(t.Context(), call{args: []any{"yield", string(ticketOf(grant.ID)), mannerQueue, int64(grant.Fence - 1)}})
	must.OK(s, err)
	must.OK(s, s.wantTickets(d, 1, 0))
}

func TestWaiterThatIsForcedOutByMistakeKeepsItsPlace(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	holder := s.acquire(d, "a")
	granted := make(chan lock.Grant, 1)
	go func() {
		grant, _ := d.Acquire(t.Context(), request("a")) // an error leaves it empty
		granted <- grant
	}()
	must.Within(s, soon, func() error { return s.wantTickets(d, 1, 1) })
	reports, err := d.nodes.ask(t.Context(), readLines([]string{"a"}, 0))
	must.OK(s, err)
	waiter := reports.sightings(0)[1].ticket

	_, err = d.nodes.ask(t.Context(), finish(waiter, newsRevoked))
	must.OK(s, err)
	must.OK(s, d.Release(t.Context(), holder.ID))
	if grant := <-granted; !strings.HasPrefix(string(grant.ID), string(waiter[:stampWidth])) {
		t.Errorf("got grant %+v, want one with the stamp of %s", grant, waiter)
	}
}

func TestDriverForgetsLeasesThatEndElsewhere(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d, other := s.driver(), s.driver()
	s.awaitSubscription(d)
	must.OK(s, other.Release(t.Context(), s.acquire(d, "released").ID))
	s.acquire(d, "forced")
	must.OK(s, other.ForceRelease(t.Context(), "forced"))
	req := request("expired")
	req.TTL = 500 * time.Millisecond
	_, err := d.Acquire(t.Context(), req)
	must.OK(s, err)

	must.Within(s, soon, func() error {
		d.inbox.mu.Lock()
		defer d.inbox.mu.Unlock()
		if n := len(d.inbox.followers); n > 0 {
			return fmt.Errorf("it still follows %d tickets", n)
		}
		return nil
	})
}

func TestLeaseRenewedElsewhereStillHearsOfForce(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d, other := s.driver(), s.driver()
	req := request("a")
	req.TTL = 2 * time.Second
	grant, err := d.Acquire(t.Context(), req)
	must.OK(s, err)
	for ; time.Since(grant.Start) < req.TTL*3/2; time.Sleep(req.TTL / 10) {
		_, err := other.Renew(t.Context(), grant.ID)
		must.OK(s, err)
	}
	must.OK(s, other.ForceRelease(t.Context(), "a"))
	select {
	case <-grant.Revoked:
	case <-time.After(soon):
		t.Error("the holder was not told")
	}
}

func (s site) awaitSubscription(d *Driver) {
	s.Helper()
	channel := s.namespace + ":inbox:" + d.inbox.name
	for node := range s.addrs {
		client := s.redis(node)
		must.Within(s, soon, func() error {
			counts, err := client.PubSubNumSub(s.Context(), channel).Result()
			if err == nil && counts[channel] != 1 {
				return fmt.Errorf("node %d has %d subscribers", node, counts[channel])
			}
			return err
		})
	}
}
