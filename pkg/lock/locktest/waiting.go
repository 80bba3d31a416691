package locktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func arrivalOrder(s *suite) {
	clients := []lock.Driver{s.client(), s.client(), s.client()}
	holder, grant := clients[0], s.acquire(clients[0], request("holder", "a"))
	var turns []<-chan outcome
	for i, owner := range numbered("waiter", 9) {
		turns = append(turns, s.enqueue(s.Context(), clients[i%3], withWait(request(owner, "a"), lock.Forever)))
	}
	// Whoever jumped the line would keep the lock, and the next in line from it.
	for i, turn := range turns {
		s.release(holder, grant)
		s.wantHeld(holder, "a")
		holder, grant = clients[i%3], s.granted(turn).grant
	}
}

func notOvertaken(s *suite) {
	one, other := s.client(), s.client()
	a := s.acquire(one, request("holder", "a"))
	wide := s.enqueue(s.Context(), other, request("wide", "a", "b"))
	narrow := s.enqueue(s.Context(), one, request("narrow", "b"))
	s.wantFree(one, "c")

	s.release(one, a)
	s.release(other, s.granted(wide).grant)
	s.granted(narrow)
}

// A hand-over is part of the work of an uncontended acquire and release, so on
// any machine it takes about as long, unless the waiter is asleep between polls.
func wokenNotPolling(s *suite) {
	holder, waiter := s.client(), s.client()
	grant := s.acquire(holder, request("holder", "a"))
	var handOvers, cycles []time.Duration
	for i, owner := range numbered("waiter", 15) {
		turn := s.enqueue(s.Context(), waiter, request(owner, "a"))
		time.Sleep(time.Duration(i) * 7 * time.Millisecond) // to meet a poller at every phase
		start := time.Now()
		s.release(holder, grant)
		next := s.granted(turn)
		handOvers = append(handOvers, next.at.Sub(start))
		cycles = append(cycles, s.cycle(holder))
		holder, waiter, grant = waiter, holder, next.grant
	}
	s.within("the median hand-over", median(handOvers), 3*median(cycles)+20*time.Millisecond)
}

func longWait(s *suite) {
	d, locker := s.client(), s.locker(s.client(), shortTTL)
	grant := s.acquire(d, request("holder", "a"))
	first := make(chan *lock.Lease, 1)
	s.tasks.Go(func() {
		lease, err := locker.AcquireRequest(s.Context(), withTTL(request("first", "a"), shortTTL))
		if err != nil {
			s.Errorf("wait: %v", err)
		}
		first <- lease
	})
	s.awaitWaiter(d, "first")
	second := s.enqueue(s.Context(), d, request("second", "a"))

	time.Sleep(2 * shortTTL)
	s.release(d, grant)
	if lease := receive(s, "the first waiter's turn", first); lease != nil {
		s.must("renew after the wait", lease.Renew(s.Context()))
		s.must("release", lease.Release(s.Context()))
		s.granted(second)
	}
}

func refusalContent(s *suite) {
	one, other := s.client(), s.client()
	s.acquire(one, request("ann", "b"))
	s.acquire(one, request("bob", "d"))
	s.enqueue(s.Context(), one, withWait(request("cy", "a", "d"), lock.Forever))

	for _, c := range []struct {
		names []string
		want  lock.HeldError
	}{
		{[]string{"d"}, lock.HeldError{Names: []string{"d"}, Owner: "bob"}},
		{[]string{"a", "b", "c", "d"}, lock.HeldError{Names: []string{"b", "d"}, Owner: "ann"}},
		{[]string{"a", "c"}, lock.HeldError{Names: []string{"a"}, Owner: "cy"}},
	} {
		for _, wait := range []time.Duration{0, moment} {
			start := time.Now()
			got := s.refused(other, withWait(request("late", c.names...), wait))
			if !slices.Equal(got.Names, c.want.Names) || got.Owner != c.want.Owner {
				s.Errorf("%q, waiting %v: got %+v, want %+v", c.names, wait, *got, c.want)
			}
			if took := time.Since(start); took < wait || took > wait+slack {
				s.Errorf("a wait of %v took %v", wait, took)
			}
		}
	}
}

func givingUp(s *suite) {
	one, other := s.client(), s.client()
	grant := s.acquire(one, request("holder", "a"))
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	quitter := s.enqueue(ctx, other, withWait(request("quitter", "a", "b"), lock.Forever))
	behind := s.enqueue(s.Context(), one, request("behind", "b"))

	start := time.Now()
	cancel()
	quit := receive(s, "the cancelled acquire", quitter)
	s.want("cancelled acquire", quit.err, context.Canceled)
	s.within("cancelling", quit.at.Sub(start), slack)
	s.granted(behind)

	ctx, cancel = context.WithTimeout(s.Context(), moment)
	defer cancel()
	_, err := other.Acquire(ctx, request("hurried", "a"))
	s.want("acquire past its deadline", err, context.DeadlineExceeded)
	s.release(one, grant)
	s.wantFree(one, "a")
}

// The deadlines sweep across an acquisition, so some end with a write under way.
func cancelAnyMoment(s *suite) {
	d := s.client()
	span := median([]time.Duration{s.cycle(d), s.cycle(d), s.cycle(d)})
	names := numbered("n", 50)
	for i, name := range names {
		ctx, cancel := context.WithTimeout(s.Context(), span*time.Duration(i)/time.Duration(len(names)))
		grant, err := d.Acquire(ctx, request("hurried", name))
		cancel()
		if err == nil {
			s.release(d, grant)
		} else if !errors.Is(err, context.DeadlineExceeded) {
			s.Errorf("acquire: %v", err)
		}
	}
	s.wantFree(s.client(), names...)
}

func listing(s *suite) {
	one, other := s.client(), s.client()
	s.wantListed(other, "")
	start := time.Now().Truncate(time.Second)
	grant := s.acquire(one, request("ann", "p/2", "q"))
	s.enqueue(s.Context(), other, request("zoe", "p/1", "p/2"))
	s.enqueue(s.Context(), one, request("bob", "p/2"))

	locks, err := other.List(s.Context(), "p/")
	s.must("list", err)
	var got []string
	add := func(since time.Time, line string) {
		if got = append(got, line); since.Before(start) || since.After(time.Now()) {
			s.Errorf("%s since %v, and the case began at %v", line, since, start)
		}
	}
	for _, status := range locks {
		for _, h := range status.Holders {
			add(h.Since, fmt.Sprintf("%s holds %s with %d", h.Owner, status.Name, h.Fence))
		}
		for _, w := range status.Waiters {
			add(w.Since, w.Owner+" wants "+status.Name)
		}
	}
	want := []string{"zoe wants p/1", fmt.Sprint("ann holds p/2 with ", grant.Fence), "zoe wants p/2", "bob wants p/2"}
	if !slices.Equal(got, want) {
		s.Errorf("got %q, want %q", got, want)
	}
	s.wantListed(one, "", "p/1", "p/2", "q")
	s.wantListed(one, "r")
}

func (s *suite) wantListed(d lock.Driver, prefix string, want ...string) {
	s.Helper()
	locks, err := d.List(s.Context(), prefix)
	s.must("list", err)
	var got []string
	for _, status := range locks {
		got = append(got, status.Name)
	}
	if !slices.Equal(got, want) {
		s.Errorf("list %q: got %.20q, want %.20q", prefix, got, want)
	}
}
