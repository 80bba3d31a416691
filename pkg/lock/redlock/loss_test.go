//go:build !short

package redlock

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// briefTTL is for leases that a test lets expire.
const briefTTL = 2 * time.Second

// lose deletes the keys that match a pattern from every node, as an eviction would.
func (s site) lose(pattern string) {
	s.Helper()
	for node := range s.addrs {
		client := s.redis(node)
		keys, err := client.Keys(s.Context(), s.namespace+":"+pattern).Result()
		must.OK(s, err)
		for _, key := range keys {
			must.OK(s, client.Del(s.Context(), key).Err())
		}
	}
}

// eachLoss runs a test for each of a namespace's keys. It has one node, since a
// majority would hide a node that went wrong.
func eachLoss(t *testing.T, test func(s site, lose func())) {
	t.Parallel()
	for _, pattern := range []string{"ticket:*", "lines", "deadlines", "floor"} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			s := sharedSite(t).only(0)
			must.OK(s, s.driver().Ping(t.Context())) // which writes the floor
			test(s, func() { s.lose(pattern) })
		})
	}
}

// impatient asks again several times a second while it waits.
func impatient(req lock.Request) lock.Request {
	req.TTL, req.Wait = briefTTL, soon
	return req
}

// await queues a request, and returns a function that waits for its grant.
func (s site) await(d *Driver, req lock.Request) func() lock.Grant {
	var grant lock.Grant
	done := make(chan error, 1)
	go func() {
		var err error
		grant, err = d.Acquire(s.Context(), req)
		done <- err
	}()
	return func() lock.Grant {
		s.Helper()
		must.OK(s, <-done)
		return grant
	}
}

func (s site) wantOnlyTheFloor() {
	s.Helper()
	for node := range s.addrs {
		client := s.redis(node)
		must.Within(s, soon, func() error {
			left, err := client.Keys(s.Context(), s.namespace+":[^fe]*").Result() // marks of ended tickets expire
			if len(left) > 0 {
				return fmt.Errorf("node %d still has %q", node, left)
			}
			return err
		})
	}
}

func TestLostKeyNeitherBlocksALockNorGrantsItEarly(t *testing.T) {
	eachLoss(t, func(s site, lose func()) {
		d := s.driver()
		dead := s.grant(d, impatient(request("a", "b")))
		lose()
		for _, name := range []string{"a", "b"} {
			next := s.grant(d, impatient(request(name)))
			if held := time.Since(dead.Start); held < dead.TTL || next.Fence <= dead.Fence {
				s.Errorf("%s passed from fence %d to %d after %v of a TTL of %v", name, dead.Fence, next.Fence, held, dead.TTL)
			}
			must.OK(s, d.Release(s.Context(), next.ID))
		}
		s.wantOnlyTheFloor()
	})
}

func TestLockWithALostKeyIsListedAndCanBeForced(t *testing.T) {
	eachLoss(t, func(s site, lose func()) {
		d := s.driver()
		holder := s.acquire(d, "a", "b")
		s.acquire(d, "other")
		granted := s.await(d, impatient(request("a")))
		must.Within(s, soon, func() error { return s.wantTickets(d, 3, 1) })
		lose()

		must.OK(s, s.wantTickets(d, 3, 1))
		must.OK(s, d.ForceRelease(s.Context(), "a"))
		granted()
		s.grant(d, try("b", 0))
		_, err := d.Renew(s.Context(), holder.ID)
		must.Is(s, err, lock.ErrLost)
		_, err = d.Acquire(s.Context(), try("other", 0))
		must.Is(s, err, lock.ErrHeld)
	})
}

func TestWaitersKeepTheirOrderThroughALostKey(t *testing.T) {
	eachLoss(t, func(s site, lose func()) {
		d := s.driver()
		holder := s.acquire(d, "a")
		var waiters []func() lock.Grant
		for i := range 3 {
			waiters = append(waiters, s.await(d, impatient(request("a"))))
			must.Within(s, soon, func() error { return s.wantTickets(d, 1, i+1) })
		}
		lose()

		if err := d.Release(s.Context(), holder.ID); !errors.Is(err, lock.ErrLost) {
			must.OK(s, err)
		}
		for _, granted := range waiters {
			must.OK(s, d.Release(s.Context(), granted().ID)) // which fails if a later one held it for a TTL first
		}
		s.wantOnlyTheFloor()
	})
}

func TestLostKeyDoesNotShrinkASemaphoreOrShutOutReaders(t *testing.T) {
	eachLoss(t, func(s site, lose func()) {
		d := s.driver()
		reader := request("shared")
		reader.Mode = lock.Shared
		s.grant(d, reader)
		writer := claim{ticket: ticketOf(newLeaseID(d.stamp(), d.inbox.name, kindExclusive, briefTTL)), ttl: briefTTL, fence: 1, owner: "dead", names: "shared"}
		_, err := d.nodes.ask(s.Context(), writer.call(mannerQueue))
		must.OK(s, err)
		s.grant(d, try("permits", 3))
		for range 2 {
			s.grant(d, impatient(try("permits", 3)))
		}
		lose()

		s.grant(d, impatient(reader))
		patient := try("permits", 3)
		for range 2 {
			must.Within(s, soon, func() error {
				_, err := d.Acquire(s.Context(), patient)
				return err
			})
		}
		_, err = d.Acquire(s.Context(), patient)
		must.Is(s, err, lock.ErrHeld)
	})
}

func TestListClearsWhatALostKeyLeftOfUnusedNames(t *testing.T) {
	eachLoss(t, func(s site, lose func()) {
		d := s.driver()
		s.grant(d, impatient(request("a", "b")))
		lose()
		must.Within(s, soon, func() error { return s.wantTickets(d, 0, 0) })
		s.wantOnlyTheFloor()
	})
}

func TestRenewalPutsBackWhatOneNodeLost(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"ticket:*", "lines", "deadlines"} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			s := sharedSite(t)
			d, alone := s.driver(), s.only(0).driver()
			grant := s.acquire(d, "a", "b")
			must.Within(s, soon, func() error { return s.wantTickets(alone, 2, 0) })
			s.only(0).lose(pattern)

			must.Within(s, soon, func() error {
				_, err := d.Renew(t.Context(), grant.ID)
				must.OK(s, err)
				_, err = alone.Renew(t.Context(), grant.ID)
				return err
			})
			must.OK(s, s.wantTickets(alone, 2, 0))
			must.OK(s, d.Release(t.Context(), grant.ID))
			s.wantOnlyTheFloor()
		})
	}
}

// The release's script starts a new hash of lines, and so hides that one was lost.
func TestHolderWhoseLineIsGoneIsToldAtItsRenewal(t *testing.T) {
	t.Parallel()
	s := sharedSite(t).only(0)
	d := s.driver()
	first := s.acquire(d, "a")
	s.acquire(d, "other")
	must.OK(s, s.redis(0).HDel(t.Context(), s.namespace+":lines", "a").Err())

	second := s.acquire(d, "a")
	_, err := d.Renew(t.Context(), first.ID)
	must.Is(t, err, lock.ErrLost)
	_, err = d.Renew(t.Context(), second.ID)
	must.OK(s, err)
}
