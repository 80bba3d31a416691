package locktest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func reader(owner string, names ...string) lock.Request {
	req := request(owner, names...)
	req.Mode = lock.Shared
	return req
}

func readersHoldTogether(s *suite) {
	one, other := s.client(), s.client()
	first := s.acquire(one, withWait(reader("first", "a"), 0))
	second := s.acquire(other, withWait(reader("second", "a"), 0))
	s.release(one, first)
	s.wantLost(one, first.ID)
	_, err := other.Renew(s.Context(), second.ID)
	s.must("renew", err)
	s.wantRefusal(one, request("writer", "a"), "second", "a")

	s.release(other, second)
	s.acquire(one, request("writer", "a"))
	s.wantRefusal(other, reader("third", "a"), "writer", "a")
}

func writerIsNotPassed(s *suite) {
	one, other := s.client(), s.client()
	early := s.acquire(one, reader("early", "a"))
	writer := s.enqueue(s.Context(), other, request("writer", "a"))
	_ = s.refused(one, withWait(reader("hurried", "a"), moment))
	late := s.enqueue(s.Context(), one, reader("late", "a"))
	later := s.enqueue(s.Context(), other, reader("later", "a"))
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.enqueue(ctx, one, request("quitter", "a"))
	last := s.enqueue(s.Context(), other, reader("last", "a"))

	s.release(one, early)
	grant := s.granted(writer).grant
	s.wantHolders(one, "a", "writer")
	s.release(other, grant)
	s.granted(late)
	s.granted(later)
	s.wantHolders(one, "a", "late", "later")
	cancel()
	s.granted(last)
}

func fencesOrderModes(s *suite) {
	clients := []lock.Driver{s.client(), s.client()}
	var earlier lock.Fence
	for _, together := range [][]lock.Request{
		{request("writer", "a")},
		{reader("reader", "a"), reader("reader", "a", "b")},
		{request("writer", "a")},
		{permit("worker", "a", 2), permit("worker", "a", 2)},
		{request("writer", "a")},
	} {
		var grants []lock.Grant
		for i, req := range together {
			grants = append(grants, s.acquire(clients[i], req))
		}
		floor := earlier
		for i, grant := range slices.Backward(grants) {
			if grant.Fence <= floor {
				s.Errorf("a %s has fence %d after %d", together[i].Owner, grant.Fence, floor)
			}
			earlier = max(earlier, grant.Fence)
			s.release(clients[i], grant)
		}
	}
}

func sharedManyNames(s *suite) {
	one, other := s.client(), s.client()
	left := s.acquire(one, reader("left", "a", "b"))
	right := s.acquire(other, withWait(reader("right", "b", "c"), 0))
	writer := s.acquire(one, request("writer", "d"))
	s.wantRefusal(other, reader("wide", "a", "d", "e"), "writer", "d")
	s.wantFree(one, "e")

	wide := s.enqueue(s.Context(), other, reader("wide", "a", "d"))
	s.release(one, left)
	s.wantHeld(one, "b")
	s.release(other, right)
	s.wantFree(one, "b", "c")
	s.release(one, writer)
	s.granted(wide)
	s.wantHeld(one, "a")
	s.wantHeld(one, "d")
}

func readersAndWritersContend(s *suite) {
	s.contend(func(random *rand.Rand) lock.Request {
		req := lock.Request{Names: someNames(random, 3)}
		if random.IntN(3) > 0 {
			req.Mode = lock.Shared
		}
		return req
	})
}

// crowds are two ways for two leases to hold the name "a" together.
var crowds = [][]lock.Request{
	{reader("ann", "a"), reader("bob", "a", "b")},
	{permit("ann", "a", 2), permit("bob", "a", 2)},
}

func forcedReleaseEndsAll(s *suite) {
	one, other := s.client(), s.client()
	for _, crowd := range crowds {
		ann, bob := s.acquire(one, crowd[0]), s.acquire(other, crowd[1])
		next := s.enqueue(s.Context(), other, request("next", "a", "b"))
		s.must("force", one.ForceRelease(s.Context(), "a"))
		s.release(other, s.granted(next).grant)
		s.wantLost(one, ann.ID)
		s.wantLost(other, bob.ID)
	}
}

// The later holder outlives the earlier, whose expiry must not free the name.
func crowdExpires(s *suite) {
	one, other := s.client(), s.client()
	for _, crowd := range crowds {
		s.acquire(one, withTTL(crowd[0], shortTTL))
		last := s.acquire(one, withTTL(crowd[1], shortTTL+time.Second))
		next := s.acquire(other, request("next", "a"))
		if lasted := time.Since(last.Start); lasted < last.TTL || lasted > last.TTL+slack {
			s.Errorf("%+v: a lease with a TTL of %v lasted %v", crowd[1], last.TTL, lasted)
		}
		s.release(other, next)
	}
}

func listingModes(s *suite) {
	one, other := s.client(), s.client()
	s.acquire(one, request("ann", "a"))
	s.enqueue(s.Context(), other, reader("bob", "a"))
	s.enqueue(s.Context(), other, permit("cy", "a", 3))
	s.acquire(one, reader("di", "b"))
	s.enqueue(s.Context(), other, request("ed", "b"))
	s.acquire(one, permit("flo", "c", 2))

	locks, err := other.List(s.Context(), "")
	s.must("list", err)
	var got []string
	for _, status := range locks {
		for _, h := range status.Holders {
			got = append(got, fmt.Sprintf("%s holds %s %d", h.Owner, h.Mode, h.Permits))
		}
		for _, w := range status.Waiters {
			got = append(got, fmt.Sprintf("%s wants %s %d", w.Owner, w.Mode, w.Permits))
		}
	}
	want := []string{
		"ann holds exclusive 0", "bob wants shared 0", "cy wants exclusive 3",
		"di holds shared 0", "ed wants exclusive 0",
		"flo holds exclusive 2",
	}
	if !slices.Equal(got, want) {
		s.Errorf("got %q, want %q", got, want)
	}
}

// wantRefusal checks that req cannot be granted now, and who and what is blamed.
func (s *suite) wantRefusal(d lock.Driver, req lock.Request, owner string, names ...string) {
	s.Helper()
	if got := s.refused(d, withWait(req, 0)); got.Owner != owner || !slices.Equal(got.Names, names) {
		s.Errorf("%s is refused with %+v, want %q held by %s", req.Owner, *got, names, owner)
	}
}

// wantHolders checks the owners that hold name, which it takes in sorted order.
func (s *suite) wantHolders(d lock.Driver, name string, want ...string) {
	s.Helper()
	s.eventually(fmt.Sprintf("%q hold %s", want, name), func() error {
		locks, err := d.List(s.Context(), name)
		var got []string
		for _, status := range locks {
			for _, h := range status.Holders {
				got = append(got, h.Owner)
			}
		}
		if slices.Sort(got); err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("the holders are %q", got)
		}
		return err
	})
}
