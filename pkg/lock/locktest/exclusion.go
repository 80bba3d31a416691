package locktest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// contend has two goroutines on each of three clients take what pick chooses,
// over and over. No name may have holders that conflict, or fences out of order.
func (s *suite) contend(pick func(*rand.Rand) lock.Request) {
	type record struct {
		holders, writers    int
		highest, lastWriter lock.Fence
	}
	var mu sync.Mutex
	records := map[string]record{}
	work := func(req lock.Request, fence lock.Fence) {
		writer := req.Mode != lock.Shared && req.Permits == 0
		mu.Lock()
		for _, name := range req.Names {
			r := records[name]
			crowded := r.writers > 0 || req.Mode != lock.Shared && r.holders >= max(req.Permits, 1)
			if crowded || fence <= r.lastWriter || writer && fence <= r.highest {
				s.Errorf("%+v got fence %d when %q had %+v", req, fence, name, r)
			}
			r.holders, r.highest = r.holders+1, max(r.highest, fence)
			if writer {
				r.writers, r.lastWriter = r.writers+1, fence
			}
			records[name] = r
		}
		mu.Unlock()
		time.Sleep(2 * time.Millisecond)
		mu.Lock()
		for _, name := range req.Names {
			r := records[name]
			if r.holders--; writer {
				r.writers--
			}
			records[name] = r
		}
		mu.Unlock()
	}

	lockers := []*lock.Locker{s.locker(s.client(), longTTL), s.locker(s.client(), longTTL), s.locker(s.client(), longTTL)}
	var workers sync.WaitGroup
	for i := range uint64(6) {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(1, i))
			for range 15 {
				req := pick(random)
				req.Wait = patience
				lease, err := lockers[i/2].AcquireRequest(s.Context(), req)
				if err == nil {
					work(req, lease.Fence())
					err = lease.Release(s.Context())
				}
				if err != nil {
					s.Errorf("%q: %v", req.Names, err)
					return
				}
			}
		})
	}
	workers.Wait()
}

func oneHolderAtATime(s *suite) {
	s.contend(func(*rand.Rand) lock.Request { return lock.Request{Names: []string{"hot"}} })
}

func noDeadlock(s *suite) {
	s.contend(func(random *rand.Rand) lock.Request { return lock.Request{Names: someNames(random, 5)} })
}

// someNames picks one to three of n names, in any order.
func someNames(random *rand.Rand, n int) []string {
	names := numbered("n", n)
	random.Shuffle(n, func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names[:1+random.IntN(3)]
}

func fencesRise(s *suite) {
	var last lock.Fence
	next := func(after string, req lock.Request) (lock.Driver, lock.Grant) {
		d := s.client() // a new one remembers nothing
		grant := s.acquire(d, req)
		if grant.Fence <= last {
			s.Errorf("after %s, fence %d follows %d", after, grant.Fence, last)
		}
		last = grant.Fence
		return d, grant
	}
	d, grant := next("nothing", request("first", "a"))
	s.release(d, grant)
	s.must("close", d.Close())
	next("a release and a restart", withTTL(request("second", "a", "b"), lock.MinTTL))
	d, _ = next("an expiry", request("third", "a"))
	s.must("force", d.ForceRelease(s.Context(), "a"))
	next("a forced release", request("fourth", "0", "a"))
}

func allOrNothing(s *suite) {
	one, other := s.client(), s.client()
	middle := s.acquire(one, request("holder", "b"))
	for _, wait := range []time.Duration{0, moment} {
		_ = s.refused(other, withWait(request("wide", "a", "b", "c"), wait))
		s.wantFree(one, "a", "c")
	}

	s.release(one, middle)
	all := s.acquire(other, request("wide", "a", "b", "c"))
	for _, name := range []string{"a", "b", "c"} {
		s.wantHeld(one, name)
	}
	s.release(other, all)
	s.wantFree(one, "a", "b", "c")
}

func awkwardNames(s *suite) {
	long := strings.Repeat("𝄞", lock.MaxNameLength-1)
	names := []string{
		"a", "A", "a/", "a/b", "a//b", "/a", "../a", "a%2Fb", "a b", "a+b", "a:b", "a,b", "{a}", "a*", "[a]",
		`a\b`, `"a'`, "\u00e9", "e\u0301", "库存", long + "x", long + "y",
	}
	one, other := s.client(), s.client()
	for _, name := range names {
		s.acquire(one, withWait(request(name, name), 0))
	}
	for _, name := range names {
		held := s.refused(other, withWait(request("prober", name), 0))
		if !slices.Equal(held.Names, []string{name}) || held.Owner != name {
			s.Errorf("%q is refused with %+v", name, *held)
		}
	}
	s.wantListed(other, "", slices.Sorted(slices.Values(names))...)
	s.wantListed(other, "a*", "a*")
	s.wantListed(other, "a/", "a/", "a//b", "a/b")
}

func thousandNames(s *suite) {
	names := numbered(strings.Repeat("𝄞", lock.MaxNameLength-4), lock.MaxNames)
	one, other := s.client(), s.client()
	grant := s.acquire(one, request("wide", names...))
	s.wantHeld(other, names[0])
	s.wantHeld(other, names[len(names)-1])
	_, err := one.Renew(s.Context(), grant.ID)
	s.must("renew", err)
	s.release(one, grant)
	s.wantFree(other, names...)
}

func namespacesApart(s *suite) {
	var clients []lock.Driver
	for _, suffix := range []string{"", "x", "/x", ":x", "*"} {
		d := s.ready(s.open(s.namespace+suffix, s.store.Addrs))
		s.acquire(d, withWait(request("holder", "a", "x/a", "x:a"), 0))
		clients = append(clients, d)
	}
	for _, d := range clients {
		s.wantListed(d, "", "a", "x/a", "x:a")
		s.must("force", d.ForceRelease(s.Context(), "a"))
		s.wantListed(d, "")
	}
}

func storageIsBounded(s *suite) {
	d := s.client()
	blocker := s.acquire(d, request("holder", "busy"))
	const rounds = 10
	for i := range rounds {
		fresh := func(kind string) []string { return numbered(fmt.Sprint(kind, i, "/"), 20) }
		s.wantFree(d, fresh("released")...)
		s.acquire(d, withTTL(request("dead", fresh("expired")...), time.Second))
		s.acquire(d, request("stuck", fresh("forced")...))
		s.must("force", d.ForceRelease(s.Context(), fresh("forced")[0]))
		_ = s.refused(d, withWait(request("late", append(fresh("refused"), "busy")...), time.Millisecond))
	}
	s.release(d, blocker)

	s.eventually("the store has shrunk", func() error {
		size, err := s.store.Size(s.namespace)
		if err == nil && size >= rounds {
			return fmt.Errorf("its size is %d with no lock held", size)
		}
		return err
	})
	s.acquire(d, request("holder", "a"))
	if size, err := s.store.Size(s.namespace); size == 0 || err != nil {
		s.Errorf("Size does not see a held lock: %d, %v", size, err)
	}
}

// calls returns every method of d that takes a context.
func calls(d lock.Driver, id lock.LeaseID) map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"Acquire": func(ctx context.Context) error {
			_, err := d.Acquire(ctx, withWait(request("caller", "free"), lock.Forever))
			return err
		},
		"Renew":        func(ctx context.Context) error { _, err := d.Renew(ctx, id); return err },
		"Release":      func(ctx context.Context) error { return d.Release(ctx, id) },
		"List":         func(ctx context.Context) error { _, err := d.List(ctx, ""); return err },
		"ForceRelease": func(ctx context.Context) error { return d.ForceRelease(ctx, "other") },
		"Watch":        func(ctx context.Context) error { _, err := lock.Watch(ctx, d, "a", "", 0); return err },
		"Ping":         d.Ping,
	}
}

func endedContext(s *suite) {
	d := s.client()
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	for name, call := range calls(d, s.acquire(d, request("holder", "a")).ID) {
		s.want(name, call(ctx), context.Canceled)
	}
	s.wantFree(d, "free")
}
