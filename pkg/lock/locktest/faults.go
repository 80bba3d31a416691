package locktest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func holderToldFirst(s *suite) {
	other := s.client()
	d, net := s.relayedClient()
	lease, err := s.locker(d, shortTTL).Acquire(s.Context(), "a")
	s.must("acquire", err)
	time.Sleep(lease.TTL() / 2) // past a renewal

	net.set(frozen)
	s.acquire(other, request("next", "a"))
	s.want("the first holder's context", context.Cause(lease.Context()), lock.ErrLost)
	net.set(up)
	s.want("release", lease.Release(s.Context()), lock.ErrLost)
	s.wantHeld(other, "a")
}

func deadWaiters(s *suite) {
	living := s.client()
	dying, net := s.relayedClient()
	grant := s.acquire(living, request("holder", "a"))
	for _, owner := range numbered("dead", 5) {
		s.enqueue(s.Context(), dying, withTTL(request(owner, "a"), shortTTL))
	}
	last := s.enqueue(s.Context(), living, request("living", "a"))

	net.set(down)
	start := time.Now()
	s.release(living, grant)
	s.within("outliving the dead", s.granted(last).at.Sub(start), shortTTL+slack)
}

func lostReplies(s *suite) {
	other := s.client()
	d, net := s.relayedClient()
	for _, fault := range []condition{mute, frozen} {
		s.wantFree(d, "a")
		net.set(fault)
		ctx, cancel := context.WithTimeout(s.Context(), moment)
		_, err := d.Acquire(ctx, request("unlucky", "a"))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			s.Fatalf("acquire: got %v, want the context's error", err)
		}

		net.set(up)
		s.ready(d) // by now, what was held up has arrived
		s.wantFree(other, "a")
	}
}

func storeFails(fault condition) func(*suite) {
	return func(s *suite) {
		d, net := s.relayedClient()
		grant := s.acquire(d, request("holder", "a"))
		waiter := s.enqueue(s.Context(), d, withWait(withTTL(request("waiter", "a"), shortTTL), lock.Forever))
		net.set(fault)

		var callers sync.WaitGroup
		for name, call := range calls(d, grant.ID) {
			callers.Go(func() {
				start := time.Now()
				s.want(name, call(s.Context()), lock.ErrUnavailable)
				s.within(name, time.Since(start), lock.CallTimeout+slack)
			})
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(s.Context(), moment)
				defer cancel()
				start := time.Now()
				// A store that is down may be found out before the deadline.
				if err := call(ctx); fault == frozen || err == nil {
					s.want(name+" with a deadline", err, context.DeadlineExceeded)
				}
				s.within(name+" with a deadline", time.Since(start), lock.CallTimeout*3/4)
			})
		}
		callers.Wait()
		s.want("waiting", receive(s, "the waiter to give up", waiter).err, lock.ErrUnavailable)

		net.set(up)
		s.wantFree(s.ready(d), "b")
	}
}

func startsFirst(s *suite) {
	net := s.network()
	net.set(down)
	d := s.open(s.namespace, net.addrs())
	s.want("ping", d.Ping(s.Context()), lock.ErrUnavailable)
	net.set(up)
	s.wantFree(s.ready(d), "a")
}

// A client may take a moment to notice the fault, once, and no call may fail.
// After that it is timed against a client that sees all three nodes.
func nodeFails(fault condition) func(*suite) {
	return func(s *suite) {
		waiter, limit := request("waiter", "a"), slack
		if slices.Contains(s.store.Cannot, RecoverGrant) {
			// The grant can go to the request that the node took with it.
			waiter, limit = withTTL(waiter, shortTTL), shortTTL+slack
		}
		healthy, _ := s.relayedClient()
		for round := range len(s.store.Addrs) + 1 {
			d, net := s.relayedClient()
			grant := s.acquire(healthy, request("holder", "a"))
			turn := s.enqueue(s.Context(), d, waiter)

			// Each node in turn could miss a client that talks to only one.
			node := net.busiest()
			if round < len(net) {
				node = net[round]
			}
			node.set(fault)
			start := time.Now()
			s.release(healthy, grant)
			s.release(d, s.granted(turn).grant)
			s.within("the first hand-over", time.Since(start), limit)

			var with, without time.Duration
			for range 15 {
				with, without = with+s.cycle(healthy), without+s.cycle(d)
			}
			s.within("15 grants without the node", without, 3*with+500*time.Millisecond)
			node.set(up)
		}
	}
}
