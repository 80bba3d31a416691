package locktest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func renewal(s *suite) {
	other := s.client()
	lease, err := s.locker(s.client(), shortTTL).Acquire(s.Context(), "a", "b")
	s.must("acquire", err)
	_ = s.refused(other, withWait(request("rival", "b"), 2*lease.TTL()))
	s.must("the lease's context", context.Cause(lease.Context()))
	s.must("release", lease.Release(s.Context()))
}

func expiry(s *suite) {
	one, other := s.client(), s.client()
	s.wantFree(one, "a") // in case the driver reuses something of an earlier lease
	time.Sleep(moment)
	alone := s.acquire(one, withTTL(request("dead", "b"), lock.MinTTL))
	grant := s.acquire(one, withTTL(request("dead", "a"), shortTTL))
	s.acquire(other, request("next", "a"))
	if lasted := time.Since(grant.Start); lasted < grant.TTL || lasted > grant.TTL+slack {
		s.Errorf("a lease with a TTL of %v lasted %v", grant.TTL, lasted)
	}
	s.wantLost(one, grant.ID)
	s.wantHeld(one, "a")

	time.Sleep(time.Until(alone.Start.Add(alone.TTL + slack)))
	s.wantLost(one, alone.ID)
	s.wantListed(other, "b")
}

// A driver that reuses something of a lease just ended must start its TTL afresh.
func freshStart(s *suite) {
	one, other := s.client(), s.client()
	req := withTTL(request("dead", "a"), shortTTL)
	s.release(one, s.acquire(one, req))
	time.Sleep(moment)
	grant := s.acquire(one, req)
	s.acquire(other, request("next", "a"))
	if lasted := time.Since(grant.Start); lasted < grant.TTL {
		s.Errorf("a lease with a TTL of %v lasted %v", grant.TTL, lasted)
	}
}

func deadHolders(s *suite) {
	one, other := s.client(), s.client()
	names := numbered("n", 5)
	var ttl time.Duration
	for _, name := range names {
		ttl = s.acquire(one, withTTL(request("dead", name), shortTTL)).TTL
	}
	start := time.Now()
	s.acquire(other, request("next", names...))
	s.within("outliving the dead", time.Since(start), ttl+slack)
}

func forcedRelease(s *suite) {
	one, other := s.client(), s.client()
	s.must("force a free lock", other.ForceRelease(s.Context(), "a"))
	stuck := s.acquire(one, request("stuck", "a", "b"))
	s.acquire(one, request("bystander", "a/b"))
	first := s.enqueue(s.Context(), other, request("first", "a", "c"))
	second := s.enqueue(s.Context(), one, request("second", "a"))
	s.must("force a lock that is only waited for", other.ForceRelease(s.Context(), "c"))

	s.must("force", other.ForceRelease(s.Context(), "a"))
	grant := s.granted(first).grant
	s.wantFree(other, "b")
	if stuck.Revoked != nil {
		receive(s, "Revoked to be closed", stuck.Revoked)
	}
	s.wantLost(one, stuck.ID)
	s.wantHeld(other, "a/b")
	s.release(other, grant)
	s.granted(second)
}

func forcedReleaseTells(s *suite) {
	other := s.client()
	lease, err := s.locker(s.client(), shortTTL).Acquire(s.Context(), "a")
	s.must("acquire", err)
	s.must("force", other.ForceRelease(s.Context(), "a"))
	receive(s, "the holder to be told", lease.Context().Done())
	s.want("the context's cause", context.Cause(lease.Context()), lock.ErrLost)
	s.want("release", lease.Release(s.Context()), lock.ErrLost)
}

func contention(s *suite) {
	one, other := s.client(), s.client()
	alone := s.acquire(one, request("alone", "a", "b"))
	if tells := alone.Contended != nil; !tells && s.store.TellsContention {
		s.Fatal("a grant has no Contended")
	} else if !tells {
		return
	}
	bystander := s.acquire(one, request("bystander", "c"))
	waiting := s.enqueue(s.Context(), other, request("rival", "b"))
	receive(s, "the holder to hear of a waiter", alone.Contended)
	s.release(one, alone)
	receive(s, "a lease that waited to say so", s.granted(waiting).grant.Contended)

	select {
	case <-bystander.Contended:
		s.Error("a lease that nobody wants is contended")
	default:
	}
	s.wantHeld(other, "c")
	receive(s, "the holder to hear of a try", bystander.Contended)
}

func endedLease(s *suite) {
	d := s.client()
	for _, end := range []func(lock.Grant){
		func(grant lock.Grant) { s.release(d, grant) },
		func(lock.Grant) { s.must("force", d.ForceRelease(s.Context(), "a")) },
	} {
		old := s.acquire(d, request("same", "a"))
		end(old)
		_, err := d.Renew(s.Context(), old.ID)
		s.want("renew", err, lock.ErrLost)
		next := s.acquire(d, request("same", "a"))
		s.wantLost(d, old.ID)
		s.wantHeld(d, "a")
		s.release(d, next)
	}
}

func forgedIDs(s *suite) {
	d := s.client()
	grant := s.acquire(d, request("holder", "a"))
	id, middle := string(grant.ID), len(grant.ID)/2
	swap := "2"
	if id[middle] == '2' {
		swap = "3"
	}
	for _, forged := range []string{
		"", "a", "holder", "*", "../\x00\xff", fmt.Sprint(grant.Fence), strings.Repeat("A", 10_000),
		id[:len(id)-2], id + "22", id[:middle] + swap + id[middle+1:],
	} {
		s.wantLost(d, lock.LeaseID(forged))
	}

	locks, err := d.List(s.Context(), "")
	s.must("list", err)
	if strings.Contains(fmt.Sprint(locks), id) || len(id) < 16 {
		s.Errorf("the id %q is listed, or short enough to guess", id)
	}
	s.release(d, grant)
}

func sharedLeases(s *suite) {
	one, other := s.client(), s.client()
	grant := s.acquire(one, withTTL(request("holder", "a", "b"), shortTTL))
	s.must("close", one.Close())
	for time.Since(grant.Start) < 2*grant.TTL {
		ttl, err := other.Renew(s.Context(), grant.ID)
		if err != nil || ttl != grant.TTL {
			s.Fatalf("renew: got %v, %v, want %v", ttl, err, grant.TTL)
		}
		time.Sleep(moment)
	}
	s.wantHeld(other, "b")
	s.release(other, grant)
	s.wantListed(other, "")
}

func unsharedLeases(s *suite) {
	one, other := s.client(), s.client()
	grant := s.acquire(one, request("holder", "a"))
	_, err := other.Renew(s.Context(), grant.ID)
	s.want("renew", err, errors.ErrUnsupported)
	s.want("release", other.Release(s.Context(), grant.ID), errors.ErrUnsupported)
	s.release(one, grant)
}
